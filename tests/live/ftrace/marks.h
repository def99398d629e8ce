/* Markers of the form "seq CPU NUMBER", as tests/slow/bench/load writes them. */
#ifndef PROBESD_TESTS_LIVE_MARKS_H
#define PROBESD_TESTS_LIVE_MARKS_H

#include "live/ftrace/recording.h"

#include <sched.h>

#define MARKER TRACEFS "/trace_marker"
#define ONLY_MARKERS "'ftrace_events': ['ftrace/print']"

struct mark_tally {
    uint64_t kept;
    uint64_t next[CPU_SETSIZE]; /* one more than each CPU's latest number */
};

/* How many marks each CPU writes in a test of volume. */
uint64_t many_marks(void);

int marker_open(const char *path);
/* The mark is padded to `size` bytes. The caller is on `cpu`. */
void write_mark(int marker, int cpu, uint64_t number, int size);

/* `data` is a tally. Fails the test if a mark is doubled, out of order or on another CPU. */
void tally_event(const struct trace_event *event, void *data);
void tally_trace(const Trace *trace, struct mark_tally *tally);
/* Asserts that every usable CPU has its `count` marks. */
void assert_all_marks(const Trace *trace, uint64_t count);

/* Asserts that OUTPUT and stderr account for every mark. Returns how many were lost. */
uint64_t assert_balance(const Run *run, uint64_t written);

/* The sum over the CPUs, from the messages of a verbose session. */
uint64_t count_streamed_pages(const char *messages);
/* The sum of the numbers that the first group of `pattern` matches. */
uint64_t sum_matches(const char *text, const char *pattern);

#endif
