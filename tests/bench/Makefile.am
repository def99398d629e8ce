check_PROGRAMS += tests/bench/load

check_PROGRAMS += tests/bench/count-events
tests_bench_count_events_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_bench_count_events_LDADD = $(READING_LIBS)
