/* Brings times to the boot clock as Perfetto does: by the last pair of readings that is not later
 * than the time, or else by the first. */
#ifndef PROBESD_READER_CLOCKS_H
#define PROBESD_READER_CLOCKS_H

#include <glib.h>
#include <stdint.h>

/* Perfetto's numbers. */
enum {
    CLOCK_ID_MONOTONIC_RAW = 5,
    CLOCK_ID_BOOT = 6,
    CLOCK_ID_SEQUENCE = 64, /* those from here up mean something else in each sequence */
};

/* NULL stands for the boot clock. */
struct clock_readings;

/* Unref it. */
GHashTable *clock_table_new(void);
struct clock_readings *clock_table_find(GHashTable *table, uint32_t id, uint32_t sequence);
void clock_add_reading(struct clock_readings *clock, uint64_t time, uint64_t boot_time);

/* The times from `start` to `start + length` are converted by adding `shift`. */
struct clock_span {
    uint64_t start;
    uint64_t length;
    uint64_t shift;
    uint64_t later_from; /* no time after the span is converted to less than this */
};

struct clock_span clock_span_at(struct clock_readings *clock, uint64_t time);
uint64_t clock_convert(struct clock_readings *clock, uint64_t time);
/* The least that `time` or a later one is converted to, as a clock may be set back. */
uint64_t clock_earliest_from(struct clock_readings *clock, uint64_t time);

#endif
