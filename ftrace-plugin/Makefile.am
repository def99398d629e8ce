FTRACE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/ftrace-plugin -I$(srcdir)/plugins $(LIBELF_CFLAGS)

plugin_LTLIBRARIES += ftrace-plugin/ftrace.la
ftrace_plugin_ftrace_la_SOURCES = ftrace-plugin/plugin.c
ftrace_plugin_ftrace_la_CPPFLAGS = $(FTRACE_CPPFLAGS)
ftrace_plugin_ftrace_la_LDFLAGS = $(PLUGIN_LDFLAGS)
ftrace_plugin_ftrace_la_LIBADD = ftrace-plugin/libftrace.la schemas/libschemas.la

# All but the entry point, so that the tests can reach inside.
noinst_LTLIBRARIES += ftrace-plugin/libftrace.la
ftrace_plugin_libftrace_la_CPPFLAGS = $(FTRACE_CPPFLAGS)
ftrace_plugin_libftrace_la_LIBADD = $(GLIB_LIBS) $(LIBELF_LIBS)
ftrace_plugin_libftrace_la_SOURCES = \
	ftrace-plugin/controller/elf_symbol.c \
	ftrace-plugin/controller/elf_symbol.h \
	ftrace-plugin/controller/interference.c \
	ftrace-plugin/controller/interference.h \
	ftrace-plugin/controller/live.c \
	ftrace-plugin/controller/live.h \
	ftrace-plugin/controller/options.c \
	ftrace-plugin/controller/options.h \
	ftrace-plugin/controller/probes.c \
	ftrace-plugin/controller/probes.h \
	ftrace-plugin/controller/replay.c \
	ftrace-plugin/controller/replay.h \
	ftrace-plugin/controller/replay_facts.c \
	ftrace-plugin/controller/replay_facts.h \
	ftrace-plugin/controller/request.c \
	ftrace-plugin/controller/request.h \
	ftrace-plugin/controller/restrictions.c \
	ftrace-plugin/controller/restrictions.h \
	ftrace-plugin/controller/ring.c \
	ftrace-plugin/controller/ring.h \
	ftrace-plugin/controller/ring_spec.c \
	ftrace-plugin/controller/ring_spec.h \
	ftrace-plugin/controller/selection.c \
	ftrace-plugin/controller/selection.h \
	ftrace-plugin/controller/settings.c \
	ftrace-plugin/controller/settings.h \
	ftrace-plugin/controller/sink.c \
	ftrace-plugin/controller/sink.h \
	ftrace-plugin/controller/stats_packet.c \
	ftrace-plugin/controller/stats_packet.h \
	ftrace-plugin/controller/syscalls.c \
	ftrace-plugin/controller/syscalls.h \
	ftrace-plugin/controller/translation.c \
	ftrace-plugin/controller/translation.h \
	ftrace-plugin/controller/trigger_rules.c \
	ftrace-plugin/controller/trigger_rules.h \
	ftrace-plugin/decode/compact_sched.c \
	ftrace-plugin/decode/compact_sched.h \
	ftrace-plugin/decode/encoder.c \
	ftrace-plugin/decode/encoder.h \
	ftrace-plugin/decode/encoder_state.h \
	ftrace-plugin/decode/marker.c \
	ftrace-plugin/decode/marker.h \
	ftrace-plugin/decode/message.c \
	ftrace-plugin/decode/message.h \
	ftrace-plugin/decode/page.c \
	ftrace-plugin/decode/page.h \
	ftrace-plugin/decode/printk.c \
	ftrace-plugin/decode/printk.h \
	ftrace-plugin/decode/render.c \
	ftrace-plugin/decode/render.h \
	ftrace-plugin/decode/sightings.c \
	ftrace-plugin/decode/sightings.h \
	ftrace-plugin/decode/text_cache.c \
	ftrace-plugin/decode/text_cache.h \
	ftrace-plugin/decode/values.h \
	ftrace-plugin/decode/walk.c \
	ftrace-plugin/decode/watcher.c \
	ftrace-plugin/decode/watcher.h \
	ftrace-plugin/failure.h \
	ftrace-plugin/formats/addresses.c \
	ftrace-plugin/formats/addresses.h \
	ftrace-plugin/formats/format.c \
	ftrace-plugin/formats/format.h \
	ftrace-plugin/formats/meaning.c \
	ftrace-plugin/formats/meaning.h \
	ftrace-plugin/formats/plan.c \
	ftrace-plugin/formats/plan.h \
	ftrace-plugin/formats/print_format.c \
	ftrace-plugin/formats/print_format.h \
	ftrace-plugin/formats/symbols.c \
	ftrace-plugin/formats/symbols.h \
	ftrace-plugin/formats/table.c \
	ftrace-plugin/formats/table.h \
	ftrace-plugin/formats/typed_events.c \
	ftrace-plugin/formats/typed_events.h \
	ftrace-plugin/readers/cpu_reader.c \
	ftrace-plugin/readers/cpu_reader.h \
	ftrace-plugin/readers/flush_machine.c \
	ftrace-plugin/readers/flush_machine.h \
	ftrace-plugin/readers/placement.c \
	ftrace-plugin/readers/placement.h \
	ftrace-plugin/readers/raw_pipe.c \
	ftrace-plugin/readers/raw_pipe.h \
	ftrace-plugin/readers/receipt.h \
	ftrace-plugin/readers/replay_reader.c \
	ftrace-plugin/readers/replay_reader.h \
	ftrace-plugin/readers/trace_clock.c \
	ftrace-plugin/readers/trace_clock.h \
	ftrace-plugin/tracefs/catalog.c \
	ftrace-plugin/tracefs/catalog.h \
	ftrace-plugin/tracefs/claim.c \
	ftrace-plugin/tracefs/claim.h \
	ftrace-plugin/tracefs/cpu_stats.c \
	ftrace-plugin/tracefs/cpu_stats.h \
	ftrace-plugin/tracefs/cpus.c \
	ftrace-plugin/tracefs/cpus.h \
	ftrace-plugin/tracefs/dynamic_events.c \
	ftrace-plugin/tracefs/dynamic_events.h \
	ftrace-plugin/tracefs/files.c \
	ftrace-plugin/tracefs/files.h \
	ftrace-plugin/tracefs/instance.c \
	ftrace-plugin/tracefs/instance.h \
	ftrace-plugin/tracefs/journal.c \
	ftrace-plugin/tracefs/journal.h \
	ftrace-plugin/tracefs/leftovers.c \
	ftrace-plugin/tracefs/leftovers.h \
	ftrace-plugin/tracefs/lookout.c \
	ftrace-plugin/tracefs/lookout.h \
	ftrace-plugin/tracefs/mount.c \
	ftrace-plugin/tracefs/mount.h

include ftrace-plugin/import/Makefile.am
