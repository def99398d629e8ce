DOCS_TESTS = tests/live/docs/test_examples.py tests/live/docs/test_flags.py
TESTS += $(DOCS_TESTS)
EXTRA_DIST += $(DOCS_TESTS) tests/live/docs/pages.py tests/live/docs/scenes
AM_TESTS_ENVIRONMENT += export PYTHONDONTWRITEBYTECODE=1;

# Those two check that tracefs is left as it was found, so this must not run beside them.
EXAMPLES_LOG = tests/live/docs/test_examples.py.log
$(EXAMPLES_LOG): | $(addsuffix .log,$(filter tests/live/ftrace/live tests/live/daemon/daemon,$(TESTS)))
