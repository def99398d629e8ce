DOCS_TESTS = tests/live/docs/test_examples.py tests/live/docs/test_flags.py
TESTS += $(DOCS_TESTS)
EXTRA_DIST += $(DOCS_TESTS) tests/live/docs/pages.py tests/live/docs/scenes
