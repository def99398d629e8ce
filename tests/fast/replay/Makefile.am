IMPORT_TESTS = tests/fast/replay/test_bad_files tests/fast/replay/test_conversion
check_PROGRAMS += $(IMPORT_TESTS)
TESTS += $(IMPORT_TESTS)

check_LTLIBRARIES += tests/fast/replay/libsamples.la
tests_fast_replay_libsamples_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_replay_libsamples_la_SOURCES = \
	tests/fast/replay/report.c \
	tests/fast/replay/report.h \
	tests/fast/replay/samples.c \
	tests/fast/replay/samples.h

tests_fast_replay_test_bad_files_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_replay_test_bad_files_LDADD = tests/fast/replay/libsamples.la $(SUPPORT_LIBS)
tests_fast_replay_test_conversion_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_replay_test_conversion_LDADD = tests/fast/replay/libsamples.la $(SUPPORT_LIBS)
