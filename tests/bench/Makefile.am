check_PROGRAMS += tests/bench/load

check_PROGRAMS += tests/bench/count-events
tests_bench_count_events_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_bench_count_events_LDADD = $(READING_LIBS)

check_PROGRAMS += tests/bench/read-only
tests_bench_read_only_SOURCES = tests/bench/read_only.c

check_PROGRAMS += tests/bench/daemon-latency
tests_bench_daemon_latency_SOURCES = tests/bench/daemon_latency.c
tests_bench_daemon_latency_CPPFLAGS = $(CORE_CPPFLAGS)
tests_bench_daemon_latency_LDADD = probes-core/libclient.la probes-core/libcore.la

check_PROGRAMS += tests/bench/stream-packets
tests_bench_stream_packets_SOURCES = tests/bench/stream_packets.c
tests_bench_stream_packets_LDADD = probes-core/libclient.la probes-core/libcore.la

check_LTLIBRARIES += tests/bench/counter.la
tests_bench_counter_la_SOURCES = tests/bench/counter_plugin.c
tests_bench_counter_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath $(plugindir)

EXTRA_DIST += tests/bench/bench tests/bench/daemon.py tests/bench/events.py tests/bench/features.py \
	tests/bench/imports.py tests/bench/plugins.py tests/bench/producers.py tests/bench/tracers.py

# In a mount namespace of its own, so that tracefs need not be mounted. BENCH holds the arguments.
.PHONY: bench
bench: stage tests/bench/daemon-latency tests/bench/stream-packets \
		tests/bench/load tests/bench/count-events tests/bench/read-only tests/bench/counter.la
	BENCH_PLUGIN_DIR='$(abs_builddir)/tests/bench/.libs' \
	PATH='$(STAGE)$(bindir):$(abs_builddir)/tests/bench':"$$PATH" unshare --mount \
		python3 -B $(srcdir)/tests/bench/bench $(BENCH)
