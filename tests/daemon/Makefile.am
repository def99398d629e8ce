check_PROGRAMS += tests/daemon/daemon
TESTS += tests/daemon/daemon
tests_daemon_daemon_CPPFLAGS = $(SUPPORT_CPPFLAGS) -I$(srcdir)/ftrace-plugin \
	-DEXAMPLES_FROM_BINDIR='"$(call from_bindir,$(exampledir))"' \
	-DPKGCONFIG_FROM_BINDIR='"$(call from_bindir,$(pkgconfigdir))"' \
	-DINCLUDE_FROM_BINDIR='"$(call from_bindir,$(includedir))"'
tests_daemon_daemon_LDADD = probes-core/libclient.la $(SUPPORT_LIBS) ftrace-plugin/libftrace.la
tests_daemon_daemon_SOURCES = \
	tests/daemon/access_test.c \
	tests/daemon/bare_client.c \
	tests/daemon/bare_client.h \
	tests/daemon/command_test.c \
	tests/daemon/fixture.c \
	tests/daemon/fixture.h \
	tests/daemon/kernel_test.c \
	tests/daemon/library_test.c \
	tests/daemon/robustness_test.c \
	tests/daemon/service_test.c \
	tests/daemon/suite.c \
	tests/daemon/trace_test.c \
	tests/live/machine.c \
	tests/live/recording.c

check_LTLIBRARIES += tests/daemon/hello.la
tests_daemon_hello_la_SOURCES = plugins/examples/hello.c
tests_daemon_hello_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_daemon_hello_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)

# Never used: it holds the example to the project's own warnings.
check_LTLIBRARIES += tests/daemon/libchecked.la
tests_daemon_libchecked_la_SOURCES = probes-core/client/examples/prefetch.c

# Each of the two checks that tracefs is left as it was found, so they must not run together.
# Through a variable, or automake would drop its own rule for the log.
DAEMON_LOG = tests/daemon/daemon.log
$(DAEMON_LOG): | $(if $(filter tests/live/live,$(TESTS)),tests/live/live.log)

include tests/faults/Makefile.am
include tests/soak/Makefile.am
