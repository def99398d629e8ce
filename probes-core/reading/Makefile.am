noinst_LTLIBRARIES += probes-core/libreading.la
probes_core_libreading_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/probes-core $(COMPRESSION_CFLAGS)
probes_core_libreading_la_LIBADD = $(GLIB_LIBS) $(COMPRESSION_LIBS)
probes_core_libreading_la_SOURCES = \
	probes-core/reading/blocks.c \
	probes-core/reading/blocks.h \
	probes-core/reading/bundle.c \
	probes-core/reading/bundle.h \
	probes-core/reading/columns.c \
	probes-core/reading/columns.h \
	probes-core/reading/cpu_timeline.c \
	probes-core/reading/cpu_timeline.h \
	probes-core/reading/cursors.c \
	probes-core/reading/cursors.h \
	probes-core/reading/decompress.c \
	probes-core/reading/decompress.h \
	probes-core/reading/event.c \
	probes-core/reading/event.h \
	probes-core/reading/facts.c \
	probes-core/reading/facts.h \
	probes-core/reading/layouts.c \
	probes-core/reading/layouts.h \
	probes-core/reading/loss.c \
	probes-core/reading/loss.h \
	probes-core/reading/ordered_reader.c \
	probes-core/reading/ordered_reader.h \
	probes-core/reading/packet.c \
	probes-core/reading/packet.h \
	probes-core/reading/payload.c \
	probes-core/reading/payload.h \
	probes-core/reading/raw_event.h \
	probes-core/reading/survey.c \
	probes-core/reading/survey.h \
	probes-core/reading/symbols.c \
	probes-core/reading/symbols.h \
	probes-core/reading/trace_reader.c \
	probes-core/reading/trace_reader.h \
	probes-core/reading/track_point.c \
	probes-core/reading/track_point.h \
	probes-core/reading/wire.h
