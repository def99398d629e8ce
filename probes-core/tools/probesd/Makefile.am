bin_PROGRAMS += probesd
probesd_CPPFLAGS = $(CORE_CPPFLAGS)
probesd_LDFLAGS = -Wl,--export-dynamic-symbol=pthread_create
probesd_LDADD = probes-core/libtraced.la probes-core/libdaemon.la probes-core/libcore.la \
	probes-core/libreader.la probes-core/libhelpers.la schemas/libschemas.la
probesd_SOURCES = \
	%D%/check_plugin.c \
	%D%/check_plugin.h \
	%D%/main.c \
	%D%/record.c \
	%D%/record.h \
	%D%/serve.c \
	%D%/serve.h \
	probes-core/tools/common/thread_stacks.c
