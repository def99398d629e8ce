noinst_LTLIBRARIES += probes-core/libreading.la
probes_core_libreading_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/probes-core $(COMPRESSION_CFLAGS)
probes_core_libreading_la_LIBADD = $(GLIB_LIBS) $(COMPRESSION_LIBS)
probes_core_libreading_la_SOURCES = \
	probes-core/reading/cpu_timeline.c \
	probes-core/reading/cpu_timeline.h \
	probes-core/reading/decompress.c \
	probes-core/reading/decompress.h \
	probes-core/reading/event.c \
	probes-core/reading/event.h \
	probes-core/reading/layouts.c \
	probes-core/reading/layouts.h \
	probes-core/reading/loss.c \
	probes-core/reading/loss.h \
	probes-core/reading/payload.c \
	probes-core/reading/payload.h \
	probes-core/reading/trace_reader.c \
	probes-core/reading/trace_reader.h
