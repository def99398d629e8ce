/* Judges a converted trace by `trace-cmd report`. */
#ifndef PROBESD_TESTS_REPORT_H
#define PROBESD_TESTS_REPORT_H

#include "support/test.h"

struct reported_event {
    char *instance; /* empty for the top level */
    char *thread;
    int32_t pid;
    uint32_t cpu;
    uint64_t time;
    char *name;
    char *fields;
};

/* The events that trace-cmd finds in a file, with their raw fields. */
GPtrArray *report_events(const char *path);

/* Fails the test unless the trace has exactly the file's events, or those of one instance, each
 * with the same time, CPU, pid, name and fields. */
void assert_matches_report(const Trace *trace, const char *path, const char *instance);

#endif
