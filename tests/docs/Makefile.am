DOCS_TESTS = tests/docs/test_examples.py tests/docs/test_flags.py
TESTS += $(DOCS_TESTS)
EXTRA_DIST += $(DOCS_TESTS) tests/docs/pages.py tests/docs/scenes
AM_TESTS_ENVIRONMENT += export PYTHONDONTWRITEBYTECODE=1;

# Those two check that tracefs is left as it was found, so this must not run beside them.
EXAMPLES_LOG = tests/docs/test_examples.py.log
$(EXAMPLES_LOG): | $(addsuffix .log,$(filter tests/live/live tests/daemon/daemon,$(TESTS)))
