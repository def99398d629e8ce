bin_PROGRAMS += probesd
probesd_CPPFLAGS = $(CORE_CPPFLAGS)
probesd_LDADD = probes-core/libtraced.la probes-core/libdaemon.la probes-core/libcore.la \
	probes-core/libreader.la probes-core/libhelpers.la schemas/libschemas.la
probesd_SOURCES = \
	%D%/check_plugin.c \
	%D%/check_plugin.h \
	%D%/join_traced.c \
	%D%/join_traced.h \
	%D%/main.c \
	%D%/serve.c \
	%D%/serve.h \
	%D%/service_loop.c \
	%D%/service_loop.h
