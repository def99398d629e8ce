# For the core and the bundled plugins, each of which links a copy.
noinst_LTLIBRARIES += probes-core/libhelpers.la
probes_core_libhelpers_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libhelpers_la_LIBADD = $(GLIB_LIBS)
probes_core_libhelpers_la_SOURCES = \
	%D%/cgroup.c \
	%D%/cgroup.h \
	%D%/clock.c \
	%D%/clock.h \
	%D%/cpus.c \
	%D%/cpus.h \
	%D%/descriptor_limit.h \
	%D%/error.h \
	%D%/files.c \
	%D%/files.h \
	%D%/frame.h \
	%D%/hints.h \
	%D%/lock.h \
	%D%/message_init.h \
	%D%/nearest.c \
	%D%/nearest.h \
	%D%/payload_packet.h \
	%D%/perf_buffer.c \
	%D%/perf_buffer.h \
	%D%/pid_namespace.c \
	%D%/pid_namespace.h \
	%D%/probe_name.h \
	%D%/put_packet.h \
	%D%/recording_thread.h \
	%D%/sort.h \
	%D%/text_file.c \
	%D%/text_file.h \
	%D%/tracefs.c \
	%D%/tracefs.h \
	%D%/varint.h

# For the core alone.
probes_core_libcore_la_SOURCES += \
	%D%/log.c \
	%D%/log.h \
	%D%/mailbox.c \
	%D%/mailbox.h \
	%D%/status_line.c \
	%D%/status_line.h \
	%D%/trust.c \
	%D%/trust.h \
	%D%/units.c \
	%D%/units.h
