TESTS += %D%/test_report.py
EXTRA_DIST += %D%/test_report.py
