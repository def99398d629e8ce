TESTS += %D%/test_includes.py
EXTRA_DIST += %D%/test_includes.py
