TESTS += tests/fast/limits/test_limits.py
EXTRA_DIST += tests/fast/limits/test_limits.py
