REPORT_TESTS = %D%/test_kinds.py %D%/test_table.py %D%/test_thread_model.py %D%/test_why.py
TESTS += $(REPORT_TESTS)
EXTRA_DIST += $(REPORT_TESTS) %D%/schedules.py %D%/stacks.py
EXTRA_DIST += tests/fixtures/record-format-2.sh
