noinst_LTLIBRARIES += probes-core/libtraced.la
probes_core_libtraced_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libtraced_la_LIBADD = schemas/libtraced_schema.la $(GLIB_LIBS)
probes_core_libtraced_la_SOURCES = \
	probes-core/traced/address.c \
	probes-core/traced/address.h \
	probes-core/traced/courier.c \
	probes-core/traced/courier.h \
	probes-core/traced/link.c \
	probes-core/traced/link.h \
	probes-core/traced/producer.c \
	probes-core/traced/producer.h \
	probes-core/traced/shared_memory.c \
	probes-core/traced/shared_memory.h \
	probes-core/traced/source_config.c \
	probes-core/traced/source_config.h \
	probes-core/traced/tenant.c \
	probes-core/traced/tenant.h

noinst_LTLIBRARIES += schemas/libtraced_schema.la
nodist_schemas_libtraced_schema_la_SOURCES = schemas/traced.pb-c.c schemas/traced.pb-c.h
schemas_libtraced_schema_la_CFLAGS = -fvisibility=hidden
schemas_libtraced_schema_la_LIBADD = $(PROTOBUF_C_LIBS)
BUILT_SOURCES += $(nodist_schemas_libtraced_schema_la_SOURCES)
EXTRA_DIST += schemas/traced.proto

probesd_SOURCES += \
	probes-core/commands/join_traced.c \
	probes-core/commands/join_traced.h \
	probes-core/commands/service_loop.c \
	probes-core/commands/service_loop.h
