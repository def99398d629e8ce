check_PROGRAMS += tests/live/daemon/daemon
TESTS += tests/live/daemon/daemon
tests_live_daemon_daemon_CPPFLAGS = $(SUPPORT_CPPFLAGS) -iquote $(srcdir)/ftrace-plugin \
	-DEXAMPLES_FROM_BINDIR='"$(call from_bindir,$(exampledir))"' \
	-DPKGCONFIG_FROM_BINDIR='"$(call from_bindir,$(pkgconfigdir))"' \
	-DINCLUDE_FROM_BINDIR='"$(call from_bindir,$(includedir))"'
tests_live_daemon_daemon_LDADD = probes-core/libclient.la $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_live_daemon_daemon_SOURCES = \
	tests/live/daemon/access_test.c \
	tests/live/daemon/bare_client.c \
	tests/live/daemon/bare_client.h \
	tests/live/daemon/command_test.c \
	tests/live/daemon/fixture.c \
	tests/live/daemon/fixture.h \
	tests/live/daemon/kernel_test.c \
	tests/live/daemon/library_test.c \
	tests/live/daemon/robustness_test.c \
	tests/live/daemon/service_test.c \
	tests/live/daemon/suite.c \
	tests/live/daemon/trace_test.c \
	tests/live/ftrace/machine.c \
	tests/live/ftrace/recording.c

check_LTLIBRARIES += tests/live/daemon/hello.la
tests_live_daemon_hello_la_SOURCES = plugins/examples/hello.c
tests_live_daemon_hello_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_live_daemon_hello_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)

# Never used: it holds the example to the project's own warnings.
check_LTLIBRARIES += tests/live/daemon/libchecked.la
tests_live_daemon_libchecked_la_SOURCES = probes-core/client/examples/prefetch.c

include tests/live/faults/Makefile.am
include tests/slow/soak/Makefile.am
