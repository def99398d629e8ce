check_PROGRAMS += tests/slow/bench/load

check_PROGRAMS += tests/slow/bench/count-events
tests_slow_bench_count_events_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_slow_bench_count_events_LDADD = $(READING_LIBS)

check_PROGRAMS += tests/slow/bench/read-only
tests_slow_bench_read_only_SOURCES = tests/slow/bench/read_only.c

check_PROGRAMS += tests/slow/bench/daemon-latency
tests_slow_bench_daemon_latency_SOURCES = tests/slow/bench/daemon_latency.c
tests_slow_bench_daemon_latency_CPPFLAGS = $(CORE_CPPFLAGS)
tests_slow_bench_daemon_latency_LDADD = probes-core/libclient.la probes-core/libcore.la probes-core/libhelpers.la

check_PROGRAMS += tests/slow/bench/stream-packets
tests_slow_bench_stream_packets_SOURCES = tests/slow/bench/stream_packets.c
tests_slow_bench_stream_packets_LDADD = probes-core/libclient.la probes-core/libcore.la probes-core/libhelpers.la

check_LTLIBRARIES += tests/slow/bench/counter.la
tests_slow_bench_counter_la_SOURCES = tests/slow/bench/counter_plugin.c
tests_slow_bench_counter_la_LDFLAGS = $(PLUGIN_LDFLAGS) -rpath $(plugindir)

EXTRA_DIST += tests/slow/bench/bench tests/slow/bench/daemon.py tests/slow/bench/events.py tests/slow/bench/features.py \
	tests/slow/bench/answers.py tests/slow/bench/flags.py tests/slow/bench/imports.py tests/slow/bench/mixes.py \
	tests/slow/bench/plugins.py tests/slow/bench/producers.py tests/slow/bench/profiles.py tests/slow/bench/tracers.py \
	tests/slow/bench/workloads.py

# In namespaces of its own, so that tracefs need not be mounted and no load is on the network.
# BENCH holds the arguments.
.PHONY: bench
bench: stage tests/slow/bench/daemon-latency tests/slow/bench/stream-packets \
		tests/slow/bench/load tests/slow/bench/count-events tests/slow/bench/read-only tests/slow/bench/counter.la
	BENCH_PLUGIN_DIR='$(abs_builddir)/tests/slow/bench/.libs' \
	PATH='$(STAGE)$(bindir):$(abs_builddir)/tests/slow/bench':"$$PATH" unshare --mount --net \
		python3 -B $(srcdir)/tests/slow/bench/bench $(BENCH)
