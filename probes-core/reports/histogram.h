/* Counts in bins of which each is twice as wide as the one before. */
#ifndef PROBESD_REPORTS_HISTOGRAM_H
#define PROBESD_REPORTS_HISTOGRAM_H

#include "reports/cells.h"

#include <jansson.h>

enum {
    HISTOGRAM_BINS = 65,
    FIRST_BIN_NS = 1000,
};

/* It starts zeroed, but for its unit. The first bin is below 1 us, or below 1 of another unit. */
struct histogram {
    enum unit unit;
    uint64_t counts[HISTOGRAM_BINS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    const uint64_t steps = histogram->unit == UNIT_DURATION ? value / FIRST_BIN_NS : value;

    histogram->counts[steps ? 64 - __builtin_clzll(steps) : 0]++;
}

/* The bins that are not empty, each with "from", "below" and "count". */
json_t *histogram_as_json(const struct histogram *histogram);
void histogram_add_as_text(const json_t *bins, enum unit unit, GString *text);

#endif
