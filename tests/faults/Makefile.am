check_PROGRAMS += tests/faults/faults
TESTS += tests/faults/faults
tests_faults_faults_CPPFLAGS = $(SUPPORT_CPPFLAGS) -I$(srcdir)/ftrace-plugin
tests_faults_faults_LDADD = probes-core/libclient.la $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_faults_faults_SOURCES = \
	tests/daemon/bare_client.c \
	tests/daemon/fixture.c \
	tests/faults/allocation_test.c \
	tests/faults/client_test.c \
	tests/faults/disk_test.c \
	tests/faults/faults.c \
	tests/faults/faults.h \
	tests/faults/field_test.c \
	tests/faults/member_test.c \
	tests/faults/pipe_test.c \
	tests/faults/plugin_test.c \
	tests/faults/safety_test.c \
	tests/faults/secrecy_test.c \
	tests/live/machine.c \
	tests/live/marks.c \
	tests/live/recording.c

check_LTLIBRARIES += tests/faults/failing_allocator.la tests/faults/misbehaving.la
tests_faults_failing_allocator_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_faults_misbehaving_la_SOURCES = tests/plugins/misbehaving.c
tests_faults_misbehaving_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_faults_misbehaving_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)

# It compares tracefs too, so it follows the others that record.
FAULTS_LOG = tests/faults/faults.log
$(FAULTS_LOG): | $(addsuffix .log,$(filter tests/live/live tests/daemon/daemon tests/docs/test_examples.py,$(TESTS)))
