PERF_TESTS = \
	tests/fast/reports/test_flame.py \
	%D%/test_off_cpu.py \
	%D%/test_profile.py \
	%D%/test_sessions.py
TESTS += $(PERF_TESTS)
EXTRA_DIST += $(PERF_TESTS) %D%/planted.c %D%/profile_case.py
