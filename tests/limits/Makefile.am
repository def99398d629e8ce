TESTS += tests/limits/test_limits.py
EXTRA_DIST += tests/limits/test_limits.py
