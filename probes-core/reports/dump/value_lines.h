/* Turns stack samples and polls into lines of named values. */
#ifndef PROBESD_REPORTS_DUMP_VALUE_LINES_H
#define PROBESD_REPORTS_DUMP_VALUE_LINES_H

#include "reader/record.h"

struct value_line {
    const char *type; /* "sample" or "stats" */
    const char *group;
    const char *name;
    bool is_on_request; /* too detailed to be shown unless it is named */
    int32_t cpu;        /* negative if it has none */
    int32_t thread;     /* TRACE_UNKNOWN_PID if it has none */
    uint64_t duration;  /* or NO_TIME */
    const struct trace_field *fields;
    size_t field_count;
    const struct trace_stack *stack; /* may be NULL */
};

typedef void value_line_fn(void *data, const struct value_line *line);

void sample_to_lines(const struct stack_sample *sample, value_line_fn *show, void *data);
void stats_to_lines(const Pftrace__Packet *packet, value_line_fn *show, void *data);

#endif
