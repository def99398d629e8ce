TESTS += %D%/test_reports.py
EXTRA_DIST += %D%/planted.py %D%/test_reports.py
