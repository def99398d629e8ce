noinst_LTLIBRARIES += probes-core/libreader.la
probes_core_libreader_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libreader_la_LIBADD = $(GLIB_LIBS) $(COMPRESSION_LIBS)
probes_core_libreader_la_SOURCES = \
	%D%/blocks.c \
	%D%/blocks.h \
	%D%/bundle.c \
	%D%/bundle.h \
	%D%/columns.c \
	%D%/columns.h \
	%D%/cpu_timeline.c \
	%D%/cpu_timeline.h \
	%D%/cursors.c \
	%D%/cursors.h \
	%D%/decompress.c \
	%D%/decompress.h \
	%D%/event.c \
	%D%/event.h \
	%D%/facts.c \
	%D%/facts.h \
	%D%/layouts.c \
	%D%/layouts.h \
	%D%/loss.c \
	%D%/loss.h \
	%D%/ordered_reader.c \
	%D%/ordered_reader.h \
	%D%/packet.c \
	%D%/packet.h \
	%D%/payload.c \
	%D%/payload.h \
	%D%/raw_event.h \
	%D%/survey.c \
	%D%/survey.h \
	%D%/symbols.c \
	%D%/symbols.h \
	%D%/trace_reader.c \
	%D%/trace_reader.h \
	%D%/track_point.c \
	%D%/track_point.h \
	%D%/wire.h
