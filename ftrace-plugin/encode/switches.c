#include "encode/switches.h"

#include "encode/message.h"
#include "trace_fields.h"

/* Perfetto has no state for "unknown", and this one claims the least. */
#define SLEEPING_STATE 1

/* The kernel records a switch if either of its threads is followed. The other one's next switch may
 * be missing, so nothing shows how long it ran. */
static bool is_stranger(struct encoder *encoder, uint32_t previous, uint32_t next)
{
    const struct encoder_setup *setup = &encoder->setup;
    const size_t slot = next % CACHED_FILTER_ANSWERS;

    if (!setup->is_stranger || next == 0 || encoder->followed[slot] == next)
        return false;
    if (previous != 0 && (encoder->strangers[slot] == next ||
                          setup->is_stranger(setup->filter_data, (int32_t)next))) {
        encoder->strangers[slot] = next;
        return true;
    }
    encoder->followed[slot] = next;
    return false;
}

static enum compaction add_unknown_row(struct encoder *encoder, uint64_t time, uint64_t state)
{
    static const uint8_t name[THREAD_NAME_SIZE] = "swapper";
    const struct row row = {time, name, (uint64_t)COMPACT_SCHED_UNKNOWN_THREAD_PRIO << 32, state};

    return is_small(&row) ? add_row(encoder->compact, &encoder->compact->switches, &row, PORTABLE)
                          : NOT_COMPACTED;
}

/* Ends the slice of a thread whose switch-out is missing, at the last row that shows it running. */
static void end_open_slice(struct encoder *encoder, uint64_t next_switch)
{
    const uint64_t time = compact_sched_last_time(encoder->compact) + 1;

    if (time >= next_switch)
        return;
    encoder->compact->filler_rows++;
    if (add_unknown_row(encoder, time, SLEEPING_STATE) == COMPACTED_AND_FULL)
        bundle_close(encoder);
}

void switch_put(struct encoder *encoder, const struct event_layout *layout,
                const struct record *record)
{
    struct compact_sched *compact = encoder->compact;
    const struct sched_layout *sched = &compact->layout;
    const uint64_t running = compact->running_task;
    const uint64_t previous = previous_task(compact, record);
    const uint64_t state = read_integer(&sched->prev_state, record->bytes);
    const bool follows_on = running != NO_TASK && (uint32_t)previous == (uint32_t)running;
    const bool hides_next =
        is_stranger(encoder, (uint32_t)previous, load32(record->bytes + sched->next_task));
    enum compaction compaction;

    if (!follows_on && running != NO_TASK && (uint32_t)running != 0)
        end_open_slice(encoder, record->time);
    if (hides_next) {
        compaction = add_unknown_row(encoder, record->time, state);
        compact->running_task = NO_TASK;
    } else {
        /* A row cannot tell of a change of priority, and Perfetto makes no slice of a first row. */
        compaction = compact_sched_add_switch(
            compact, record, follows_on ? previous == running : compact->has_switched, PORTABLE);
    }
    compact->has_switched = true;
    compact->last_time = record->time;
    compaction_finish(encoder, compaction, layout, record);
    if (compaction != NOT_COMPACTED && (!follows_on || hides_next || layout->next))
        message_add(encoder, &encoder->table->exact_switch, record);
    if (encoder->setup.is_stranger && encoder->table->notes_tasks && state & DEAD_STATES)
        note_task_end(&encoder->seen, on_host_clock(encoder, record->time), (int32_t)previous);
}
