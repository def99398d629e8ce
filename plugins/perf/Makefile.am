plugin_LTLIBRARIES += plugins/perf.la
plugins_perf_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_perf_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_perf_la_LIBADD = probes-core/libhelpers.la
plugins_perf_la_SOURCES = \
	%D%/blocks.c \
	%D%/blocks.h \
	%D%/collector.c \
	%D%/collector.h \
	%D%/decode.c \
	%D%/decode.h \
	%D%/encoder.c \
	%D%/encoder.h \
	%D%/events.c \
	%D%/events.h \
	%D%/options.c \
	%D%/options.h \
	%D%/packets.c \
	%D%/packets.h \
	%D%/plugin.c \
	%D%/rate_limit.c \
	%D%/rate_limit.h \
	%D%/record.h \
	%D%/ring_buffer.c \
	%D%/ring_buffer.h \
	%D%/sampling.c \
	%D%/sampling.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/sleeper.c \
	%D%/sleeper.h \
	%D%/tasks.c \
	%D%/tasks.h \
	%D%/tracepoint.c \
	%D%/tracepoint.h
