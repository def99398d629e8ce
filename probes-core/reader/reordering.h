/* Sorts one CPU's events where their clock is set back, so that some overtake those before them. */
#ifndef PROBESD_READER_REORDERING_H
#define PROBESD_READER_REORDERING_H

#include "reader/clocks.h"
#include "reader/record.h"

struct reordering;

struct reordering *reordering_new(struct clock_readings *clock);
void reordering_free(struct reordering *reordering);

/* Returns false if the event can be given at once. Otherwise it keeps a copy. */
bool reordering_hold(struct reordering *reordering, const struct kernel_event *event);
/* Gives the earliest that no later event can overtake, or with `is_forced` the earliest of all; or
 * NULL. It lasts until the next call. */
const struct kernel_event *reordering_take(struct reordering *reordering, bool is_forced);

#endif
