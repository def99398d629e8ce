noinst_LTLIBRARIES += probes-core/libprotocol.la
probes_core_libprotocol_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libprotocol_la_LIBADD = schemas/libcontrol_schema.la $(GLIB_LIBS)
probes_core_libprotocol_la_SOURCES = \
	%D%/wire.c \
	%D%/wire.h

noinst_LTLIBRARIES += schemas/libcontrol_schema.la
nodist_schemas_libcontrol_schema_la_SOURCES = schemas/control.pb-c.c schemas/control.pb-c.h
schemas_libcontrol_schema_la_CFLAGS = -fvisibility=hidden
schemas_libcontrol_schema_la_LIBADD = $(PROTOBUF_C_LIBS)
BUILT_SOURCES += $(nodist_schemas_libcontrol_schema_la_SOURCES)
EXTRA_DIST += schemas/control.proto
