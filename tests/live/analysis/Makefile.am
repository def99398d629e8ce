LIVE_ANALYSIS_TESTS = %D%/test_agreement.py %D%/test_diff.py %D%/test_top.py %D%/test_why.py
TESTS += $(LIVE_ANALYSIS_TESTS)
EXTRA_DIST += $(LIVE_ANALYSIS_TESTS) %D%/recording_case.py %D%/programs

# Never used: the tests build these themselves. It holds them to the project's own warnings.
check_LTLIBRARIES += %D%/libchecked.la
%C%_libchecked_la_SOURCES = \
	%D%/programs/faults.c \
	%D%/programs/fsync.c \
	%D%/programs/hog.c \
	%D%/programs/inversion.c \
	%D%/programs/lock.c \
	%D%/programs/peer.c \
	%D%/programs/pipes.c \
	%D%/programs/quota.c \
	%D%/programs/slow_call.c \
	%D%/programs/steady.c
