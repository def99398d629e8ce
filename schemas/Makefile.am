noinst_LTLIBRARIES += schemas/libschemas.la
schemas_libschemas_la_SOURCES = schemas/frame.h schemas/hints.h schemas/put_packet.h \
	schemas/trace_fields.h schemas/varint.h
nodist_schemas_libschemas_la_SOURCES = schemas/trace.pb-c.c schemas/trace.pb-c.h
schemas_libschemas_la_CFLAGS = -fvisibility=hidden
schemas_libschemas_la_LIBADD = $(PROTOBUF_C_LIBS)

BUILT_SOURCES += $(nodist_schemas_libschemas_la_SOURCES) schemas/ftrace-events.inc \
	schemas/ftrace-event-names.inc
EXTRA_DIST += schemas/trace.proto schemas/ftrace-events.txt \
	schemas/meminfo-counters.inc schemas/vmstat-counters.inc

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

dist_preset_DATA = \
	schemas/presets/io.json \
	schemas/presets/irq.json \
	schemas/presets/memory.json \
	schemas/presets/pagecache.json \
	schemas/presets/power.json \
	schemas/presets/sched.json \
	schemas/presets/stall.json \
	schemas/presets/syscalls.json
