pkginclude_HEADERS = \
	probes-core/include/probesd/host.h \
	probes-core/include/probesd/metatrace.h \
	probes-core/include/probesd/options.h \
	probes-core/include/probesd/plugin.h \
	probes-core/include/probesd/topics.h \
	probes-core/include/probesd/writer.h

from_bindir = $(shell realpath -m -s --relative-to='$(bindir)' '$(1)')

CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/probes-core $(JANSSON_CFLAGS) $(COMPRESSION_CFLAGS) \
	-DBINDIR='"$(bindir)"' \
	-DPLUGINS_FROM_BINDIR='"$(call from_bindir,$(plugindir))"' \
	-DPRESETS_FROM_BINDIR='"$(call from_bindir,$(presetdir))"'

noinst_LTLIBRARIES += probes-core/libcore.la
probes_core_libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libcore_la_LIBADD = $(GLIB_LIBS) $(JANSSON_LIBS) $(COMPRESSION_LIBS) -ldl -lm
probes_core_libcore_la_SOURCES = \
	probes-core/base/clock.h \
	probes-core/base/descriptor_limit.h \
	probes-core/base/error.c \
	probes-core/base/error.h \
	probes-core/base/log.c \
	probes-core/base/log.h \
	probes-core/base/mailbox.c \
	probes-core/base/mailbox.h \
	probes-core/base/nearest.c \
	probes-core/base/nearest.h \
	probes-core/base/sort.h \
	probes-core/base/status_line.c \
	probes-core/base/status_line.h \
	probes-core/base/trust.c \
	probes-core/base/trust.h \
	probes-core/commands/check_plugin.c \
	probes-core/commands/check_plugin.h \
	probes-core/commands/flag.c \
	probes-core/commands/flag.h \
	probes-core/commands/ftrace_flags.c \
	probes-core/commands/ftrace_flags.h \
	probes-core/commands/install_paths.c \
	probes-core/commands/install_paths.h \
	probes-core/commands/progress.c \
	probes-core/commands/progress.h \
	probes-core/commands/record.c \
	probes-core/commands/record.h \
	probes-core/commands/session_flags.c \
	probes-core/commands/session_flags.h \
	probes-core/commands/signals.c \
	probes-core/commands/signals.h \
	probes-core/commands/traced_command.c \
	probes-core/commands/traced_command.h \
	probes-core/host/aftermath.c \
	probes-core/host/aftermath.h \
	probes-core/host/barrier.c \
	probes-core/host/barrier.h \
	probes-core/host/delivery.c \
	probes-core/host/delivery.h \
	probes-core/host/guard.c \
	probes-core/host/guard.h \
	probes-core/host/host_table.c \
	probes-core/host/host_table.h \
	probes-core/host/losses.c \
	probes-core/host/losses.h \
	probes-core/host/plan.c \
	probes-core/host/plan.h \
	probes-core/host/registry.c \
	probes-core/host/registry.h \
	probes-core/host/service_packets.c \
	probes-core/host/service_packets.h \
	probes-core/host/session.c \
	probes-core/host/session.h \
	probes-core/host/session_state.h \
	probes-core/host/snapshot.c \
	probes-core/host/snapshot.h \
	probes-core/host/source.c \
	probes-core/host/source.h \
	probes-core/host/topics.c \
	probes-core/host/topics.h \
	probes-core/host/triggers.c \
	probes-core/host/triggers.h \
	probes-core/host/watch.c \
	probes-core/host/watch.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = probes-core/probesd-plugin.pc

bin_PROGRAMS += probesd
probesd_SOURCES = \
	probes-core/commands/probesd.c \
	probes-core/commands/serve.c \
	probes-core/commands/serve.h
probesd_CPPFLAGS = $(CORE_CPPFLAGS)
probesd_LDADD = probes-core/libtraced.la probes-core/libdaemon.la \
	probes-core/libcore.la probes-core/libreading.la schemas/libschemas.la

bin_PROGRAMS += probesctl
probesctl_SOURCES = \
	probes-core/commands/probesctl.c \
	probes-core/commands/remote_record.c \
	probes-core/commands/remote_record.h
probesctl_CPPFLAGS = $(CORE_CPPFLAGS)
probesctl_LDADD = probes-core/libclient.la probes-core/libcore.la

include probes-core/analysis/Makefile.am
include probes-core/client/Makefile.am
include probes-core/config/Makefile.am
include probes-core/control/Makefile.am
include probes-core/daemon/Makefile.am
include probes-core/output/Makefile.am
include probes-core/reading/Makefile.am
include probes-core/traced/Makefile.am
