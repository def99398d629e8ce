TRACE_PROTOS = schemas/event_type.proto schemas/ftrace.proto schemas/interned.proto schemas/samples.proto \
	schemas/scope.proto schemas/system.proto schemas/trace.proto schemas/tracks.proto

noinst_LTLIBRARIES += schemas/libschemas.la
nodist_schemas_libschemas_la_SOURCES = $(TRACE_PROTOS:.proto=.pb-c.c) $(TRACE_PROTOS:.proto=.pb-c.h)
schemas_libschemas_la_CFLAGS = -fvisibility=hidden
schemas_libschemas_la_LIBADD = $(PROTOBUF_C_LIBS)

BUILT_SOURCES += $(nodist_schemas_libschemas_la_SOURCES) schemas/trace_fields.h \
	schemas/ftrace-events.inc schemas/ftrace-event-names.inc
EXTRA_DIST += $(TRACE_PROTOS) schemas/constants.awk schemas/ftrace-events.txt \
	schemas/meminfo-counters.inc schemas/vmstat-counters.inc

schemas/trace_fields.h: schemas/constants.awk $(TRACE_PROTOS)
	$(AM_V_GEN)$(MKDIR_P) schemas && LC_ALL=C $(AWK) -f $^ >$@

schemas/%.pb-c.c schemas/%.pb-c.h: schemas/%.proto
	$(AM_V_GEN)$(MKDIR_P) schemas && $(PROTOC_C) -I$(<D) --c_out=schemas $<

schemas/ftrace-events.inc: schemas/ftrace-events.txt
	$(AM_V_GEN)$(MKDIR_P) schemas && sed '/^#/d; s/.*/"&",/' $< | LC_ALL=C sort >$@

schemas/ftrace-event-names.inc: schemas/ftrace-events.txt
	$(AM_V_GEN)$(MKDIR_P) schemas && sed '/^#/d; s/ .*//; s/.*/"&",/' $< >$@

BUILT_SOURCES += schemas/syscall-names.inc
schemas/syscall-names.inc:
	$(AM_V_GEN)$(MKDIR_P) schemas && $(CC) -E -dM -include sys/syscall.h - </dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | LC_ALL=C sort >$@

# The output of probesd --print-schema, with the bundled plugins.
dist_pkgdata_DATA = schemas/session.schema.json

dist_preset_DATA = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/schemas/presets/*.json))
