/* What a person at a terminal is told of a recording: a live line, and then where the trace is.
 * Neither goes to a pipe or a file. */
#ifndef PROBESD_TOOLS_COMMON_PROGRESS_H
#define PROBESD_TOOLS_COMMON_PROGRESS_H

#include "output/trace_file.h"

#include <stdint.h>

struct progress_counts {
    uint64_t events;
    uint64_t bytes;
    uint64_t lost;
    bool is_waiting; /* for somebody to start it */
};

/* Returns false if it cannot tell now. */
typedef bool progress_fn(void *data, struct progress_counts *counts);

struct progress;

/* Shows the line from the event loop, until it is freed. Returns NULL without a terminal. */
struct progress *progress_new(const struct trace_file *file, bool has_command, progress_fn *count,
                              void *data);
void progress_free(struct progress *progress);

/* Prints the path on standard output, for scripts too. `name` is beside `file`. */
void announce_snapshot(const struct trace_file *file, const char *name, bool is_triggered);
void announce_trace(const struct trace_file *file, uint64_t bytes);
/* `last_name` is that of the newest file beside `file`, or "" if there is none. */
void announce_series(const struct trace_file *file, const char *last_name);

#endif
