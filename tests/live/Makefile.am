check_PROGRAMS += tests/live/live
TESTS += tests/live/live
tests_live_live_CPPFLAGS = $(SUPPORT_CPPFLAGS) -I$(srcdir)/ftrace-plugin
tests_live_live_LDADD = $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_live_live_SOURCES = \
	tests/live/borrowing_test.c \
	tests/live/coexistence_test.c \
	tests/live/cpu_test.c \
	tests/live/event_test.c \
	tests/live/fault_test.c \
	tests/live/filter_test.c \
	tests/live/flush_test.c \
	tests/live/format_test.c \
	tests/live/graph_test.c \
	tests/live/in_process.c \
	tests/live/in_process.h \
	tests/live/interceptor.c \
	tests/live/interceptor.h \
	tests/live/interference_test.c \
	tests/live/leftover_test.c \
	tests/live/loss_test.c \
	tests/live/machine.c \
	tests/live/machine.h \
	tests/live/marker_test.c \
	tests/live/marks.c \
	tests/live/marks.h \
	tests/live/mount_test.c \
	tests/live/probe_test.c \
	tests/live/recorder_test.c \
	tests/live/recording.c \
	tests/live/recording.h \
	tests/live/sharing_test.c \
	tests/live/suite.c \
	tests/live/suite.h \
	tests/live/thread_test.c
