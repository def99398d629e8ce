noinst_LTLIBRARIES += probes-core/libtraced.la
probes_core_libtraced_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libtraced_la_LIBADD = schemas/libtraced_schema.la $(GLIB_LIBS)
probes_core_libtraced_la_SOURCES = \
	%D%/address.c \
	%D%/address.h \
	%D%/link.c \
	%D%/link.h \
	%D%/producer.c \
	%D%/producer.h \
	%D%/shared_memory.c \
	%D%/shared_memory.h \
	%D%/shared_memory_writer.c \
	%D%/shared_memory_writer.h \
	%D%/source_config.c \
	%D%/source_config.h \
	%D%/traced_session.c \
	%D%/traced_session.h

noinst_LTLIBRARIES += schemas/libtraced_schema.la
nodist_schemas_libtraced_schema_la_SOURCES = schemas/traced.pb-c.c schemas/traced.pb-c.h
schemas_libtraced_schema_la_CFLAGS = -fvisibility=hidden
schemas_libtraced_schema_la_LIBADD = $(PROTOBUF_C_LIBS)
BUILT_SOURCES += $(nodist_schemas_libtraced_schema_la_SOURCES)
EXTRA_DIST += schemas/traced.proto
