/* Context switches, where they need more than a row of the columns.
 *
 * Perfetto takes each switch's next thread to run until the CPU's next switch, and a whole message
 * that starts from another thread as an error. So wherever a filter, a loss or the kernel itself
 * left a switch out, Perfetto gets rows that show only what is known, and other readers the exact
 * message too. */
#ifndef PROBESD_FTRACE_ENCODE_SWITCHES_H
#define PROBESD_FTRACE_ENCODE_SWITCHES_H

#include "encode/encoder_state.h"

void switch_put(struct encoder *encoder, const struct event_layout *layout,
                const struct record *record);

/* Under a filter of threads: whether a switch needs nothing but its row. */
static inline bool switch_is_between_followed(const struct encoder *encoder,
                                              const struct record *record)
{
    const struct sched_layout *sched = &encoder->compact->layout;
    const uint32_t next = load32(record->bytes + sched->next_task);

    return encoder->followed[next % CACHED_FILTER_ANSWERS] == next &&
           !(load32(record->bytes + sched->prev_state.offset) & DEAD_STATES);
}

#endif
