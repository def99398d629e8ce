check_PROGRAMS += tests/live/ftrace/live
TESTS += tests/live/ftrace/live
tests_live_ftrace_live_CPPFLAGS = $(SUPPORT_CPPFLAGS) -iquote $(srcdir)/ftrace-plugin
tests_live_ftrace_live_LDADD = $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_live_ftrace_live_SOURCES = \
	tests/live/ftrace/borrowing_test.c \
	tests/live/ftrace/cgroup_test.c \
	tests/live/ftrace/coexistence_test.c \
	tests/live/ftrace/cpu_test.c \
	tests/live/ftrace/event_test.c \
	tests/live/ftrace/fault_test.c \
	tests/live/ftrace/filter_test.c \
	tests/live/ftrace/flush_test.c \
	tests/live/ftrace/format_test.c \
	tests/live/ftrace/graph_test.c \
	tests/live/ftrace/in_process.c \
	tests/live/ftrace/in_process.h \
	tests/live/ftrace/interceptor.c \
	tests/live/ftrace/interceptor.h \
	tests/live/ftrace/interference_test.c \
	tests/live/ftrace/leftover_test.c \
	tests/live/ftrace/loss_test.c \
	tests/live/ftrace/machine.c \
	tests/live/ftrace/machine.h \
	tests/live/ftrace/marker_test.c \
	tests/live/ftrace/marks.c \
	tests/live/ftrace/marks.h \
	tests/live/ftrace/mount_test.c \
	tests/live/ftrace/probe_test.c \
	tests/live/ftrace/namespace_test.c \
	tests/live/ftrace/recorder_test.c \
	tests/live/ftrace/recording.c \
	tests/live/ftrace/recording.h \
	tests/live/ftrace/sharing_test.c \
	tests/live/ftrace/suite.c \
	tests/live/ftrace/suite.h \
	tests/live/ftrace/syscall_test.c \
	tests/live/ftrace/thread_test.c
