check_PROGRAMS += tests/live/faults/faults
TESTS += tests/live/faults/faults tests/live/faults/test_everything.py
EXTRA_DIST += tests/live/faults/test_everything.py
tests_live_faults_faults_CPPFLAGS = $(SUPPORT_CPPFLAGS) -iquote $(srcdir)/ftrace-plugin
tests_live_faults_faults_LDADD = probes-core/libclient.la $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_live_faults_faults_SOURCES = \
	tests/live/daemon/bare_client.c \
	tests/live/daemon/fixture.c \
	tests/live/faults/allocation_test.c \
	tests/live/faults/client_test.c \
	tests/live/faults/disk_test.c \
	tests/live/faults/faults.c \
	tests/live/faults/faults.h \
	tests/live/faults/field_test.c \
	tests/live/faults/member_test.c \
	tests/live/faults/pipe_test.c \
	tests/live/faults/plugin_test.c \
	tests/live/faults/safety_test.c \
	tests/live/faults/secrecy_test.c \
	tests/live/ftrace/machine.c \
	tests/live/ftrace/marks.c \
	tests/live/ftrace/recording.c

check_LTLIBRARIES += tests/live/faults/failing_allocator.la tests/live/faults/misbehaving.la
tests_live_faults_failing_allocator_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_live_faults_misbehaving_la_SOURCES = tests/fast/plugins/misbehaving.c
tests_live_faults_misbehaving_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_live_faults_misbehaving_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
