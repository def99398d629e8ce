/* Numbers and threads as text. */
#ifndef PROBESD_REPORTS_CELLS_H
#define PROBESD_REPORTS_CELLS_H

#include "model/threads.h"
#include "reports/escape.h"

enum unit {
    UNIT_COUNT,
    UNIT_DURATION, /* nanoseconds */
    UNIT_BYTES,
    UNIT_TIME,    /* nanoseconds since boot */
    UNIT_PERCENT, /* a real number */
    /* The rest are aligned to the left. */
    UNIT_TEXT,
    UNIT_TREE,   /* text, indented by the row's "depth" */
    UNIT_THREAD, /* what json_of_thread gives; with a NULL key, the row's own members */
};

/* Small enough to return, and so to use among the arguments of a printf. */
struct cell {
    char text[ESCAPE_GROWTH * THREAD_NAME_ROOM + 16];
};

/* For the units up to UNIT_TIME. */
struct cell number_cell(uint64_t value, enum unit unit);
/* "name-12", safe to show. */
struct cell thread_cell(const struct thread_identity *thread);

static inline struct cell duration_cell(uint64_t nanoseconds)
{
    return number_cell(nanoseconds, UNIT_DURATION);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* "_ns", "_bytes" or "": what ends the JSON key of a value in that unit. */
const char *unit_suffix(enum unit unit);

/* For valid UTF-8: the columns that it takes, and how many of its bytes fit in some. */
size_t text_width(const char *text);
size_t text_size_within(const char *text, size_t width);

/* A path as the last word of a command that is shown, quoted for the shell. */
char *show_as_operand(const char *path);

#endif
