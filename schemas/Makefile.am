TRACE_PROTOS = schemas/event_type.proto schemas/ftrace.proto schemas/interned.proto schemas/samples.proto \
	schemas/scope.proto schemas/system.proto schemas/trace.proto schemas/tracks.proto

noinst_LTLIBRARIES += schemas/libschemas.la
schemas_libschemas_la_SOURCES = probes-core/lib/syscall_table.c probes-core/lib/syscall_table.h \
	probes-core/lib/typed_events.c probes-core/lib/typed_events.h
nodist_schemas_libschemas_la_SOURCES = $(TRACE_PROTOS:.proto=.pb-c.c) $(TRACE_PROTOS:.proto=.pb-c.h)
schemas_libschemas_la_CFLAGS = -fvisibility=hidden
schemas_libschemas_la_LIBADD = $(PROTOBUF_C_LIBS)

BUILT_SOURCES += $(nodist_schemas_libschemas_la_SOURCES) schemas/trace_fields.h \
	schemas/typed-events.inc schemas/syscalls.inc
EXTRA_DIST += $(TRACE_PROTOS) schemas/constants.awk schemas/typed_events.awk schemas/ftrace-events.txt schemas/syscalls.txt \
	schemas/stable-enums.inc schemas/meminfo-counters.inc schemas/vmstat-counters.inc

schemas/trace_fields.h: schemas/constants.awk $(TRACE_PROTOS)
	$(AM_V_GEN)$(MKDIR_P) schemas && LC_ALL=C $(AWK) -f $^ >$@

schemas/%.pb-c.c schemas/%.pb-c.h: schemas/%.proto
	$(AM_V_GEN)$(MKDIR_P) schemas && $(PROTOC_C) -I$(<D) --c_out=schemas $<

schemas/typed-events.inc: schemas/typed_events.awk schemas/ftrace-events.txt
	$(AM_V_GEN)$(MKDIR_P) schemas && LC_ALL=C $(AWK) -f $^ | LC_ALL=C sort >$@

schemas/syscalls.inc: schemas/syscalls.txt
	$(AM_V_GEN)$(MKDIR_P) schemas && \
		sed '/^#/d; s/$$/ -/; s/-/NO_SYSCALL/g; s/ /, /g; s/\([^,]*\), \(.*\)/{"\1", {\2}},/' $< >$@

# The output of probesd --print-schema, with the bundled plugins.
dist_pkgdata_DATA = schemas/session.schema.json

dist_preset_DATA = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/schemas/presets/*.json))
