/* The loop over a page's records. The usual cases have tight loops of their own, which keep their
 * state in registers and hand any other record to add_record. */
#include "encode/message.h"

enum {
    USUAL_BUNDLE_ROOM = 16 * 1024,
};

static enum outcome describe_and_put(struct encoder *encoder, const struct plan *plan,
                                     const struct record *record)
{
    const uint16_t id = load16(record->bytes);

    if (!encoder->bundle || (!encoder->is_described[id] && !bundle_describe(encoder, plan)))
        return NO_ROOM;
    encoder->is_described[id] = true;
    encoder->ready[id] = plan->role == ROLE_PLAIN ? plan : NULL;
    return message_put(encoder, plan, record);
}

static void put_message(struct encoder *encoder, const struct plan *plan,
                        const struct record *record)
{
    static const size_t rooms[] = {USUAL_BUNDLE_ROOM, PROBESD_MAX_PACKET_SIZE};
    enum outcome outcome = describe_and_put(encoder, plan, record);

    encoder->last_time = record->time - 1;
    for (size_t i = 0;
         outcome == NO_ROOM && i < G_N_ELEMENTS(rooms) && bundle_reopen(encoder, rooms[i]); i++)
        outcome = describe_and_put(encoder, plan, record);
    if (outcome != WRITTEN && plan != &encoder->table->exact_switch)
        encoder_count_loss(encoder, outcome == NO_ROOM ? LOST_IN_OUTPUT : LOST_AS_UNDECODABLE, 1);
}

static void finish_compaction(struct encoder *encoder, enum compaction compaction,
                              const struct plan *plan, const struct record *record)
{
    if (compaction == NOT_COMPACTED) {
        put_message(encoder, plan, record);
    } else if (compaction == COMPACTED_TO_THE_BRIM) {
        encoder->last_time = record->time;
        bundle_close(encoder);
    }
}

/* Where a filter, a loss or the kernel itself left out a switch, Perfetto takes a whole message as
 * an error and never ends the open slice. So it gets a row, and other readers the exact message
 * too. */
static void add_switch(struct encoder *encoder, const struct plan *plan,
                       const struct record *record)
{
    struct compact_sched *compact = encoder->compact;
    const uint64_t previous = previous_task(compact, record);
    const bool follows_on = (uint32_t)previous == (uint32_t)compact->running_task;
    const enum compaction compaction = compact_sched_add_switch(
        compact, record, follows_on ? previous == compact->running_task : compact->has_switched,
        PORTABLE);

    compact->has_switched = true;
    finish_compaction(encoder, compaction, plan, record);
    if (!follows_on && compaction != NOT_COMPACTED)
        put_message(encoder, &encoder->table->exact_switch, record);
}

/* Takes any record at all. */
NEVER_INLINE void add_record(struct encoder *encoder, const struct record *record)
{
    const struct table *table = encoder->table;
    const uint16_t id = load16(record->bytes);
    const struct plan *plan = id < table->id_count ? table->plans[id] : NULL;

    if (!plan || record->length < plan->least_length) {
        encoder->lost[LOST_AS_UNDECODABLE] += plan || table->counts_unknown;
        return;
    }

    if (plan->role == ROLE_SWITCH || plan->role == ROLE_WAKING)
        *(plan->role == ROLE_SWITCH ? &encoder->compact->switch_likeness
                                    : &encoder->compact->waking_likeness) = likeness_of(record);
    if (plan->role == ROLE_SWITCH)
        add_switch(encoder, plan, record);
    else if (plan->role == ROLE_WAKING)
        finish_compaction(encoder, compact_sched_add_waking(encoder->compact, record, PORTABLE),
                          plan, record);
    else if (plan->role != ROLE_FILTERED_MARKER || !message_is_filtered_out(table, plan, record))
        put_message(encoder, plan, record);
}

ALWAYS_INLINE void take_sched_events(struct encoder *encoder, struct page *shared,
                                     enum instructions instructions)
{
    struct compact_sched *const compact = encoder->compact;
    struct page page = *shared;
    struct record record;

    for (;; page_pass(&page, &record)) {
        enum compaction compaction;

        __builtin_prefetch(page.at + PREFETCH_DISTANCE);
        if (page_peek_alike(&page, &compact->switch_likeness, &record)) {
            if (UNLIKELY(previous_task(compact, &record) != compact->running_task))
                break;
            compaction = compact_sched_add_switch(compact, &record, true, instructions);
        } else if (page_peek_alike(&page, &compact->waking_likeness, &record)) {
            compaction = compact_sched_add_waking(compact, &record, instructions);
        } else {
            break;
        }
        if (UNLIKELY(compaction != COMPACTED))
            finish_compaction(encoder, compaction, encoder->table->plans[load16(record.bytes)],
                              &(struct record){record.bytes, record.length, record.time});
    }
    shared->at = page.at;
    shared->time = page.time;
}

NEVER_INLINE void take_sched_portably(struct encoder *encoder, struct page *page)
{
    take_sched_events(encoder, page, PORTABLE);
}

NEVER_INLINE void take_sched_with_bmi2(struct encoder *encoder, struct page *page)
{
    take_sched_events(encoder, page, WITH_BMI2);
}

/* Takes one record or more, and returns false at the end of the page. */
static bool take_some(struct encoder *encoder, struct page *page)
{
    const bool has_bmi2 = encoder->setup.instructions == WITH_BMI2;
    const uint8_t *const start = page->at;
    struct record record;

    (has_bmi2 ? take_sched_with_bmi2 : take_sched_portably)(encoder, page);
    (has_bmi2 ? messages_put_with_bmi2 : messages_put_portably)(encoder, page);
    if (LIKELY(page->at != start))
        return true;
    if (!page_next(page, &record))
        return false;
    add_record(encoder, &record);
    return true;
}

void encoder_add_page(struct encoder *encoder, const struct page *whole)
{
    const uint64_t begin = atomic_load(&encoder->setup.window->begin);
    const uint64_t end = atomic_load(&encoder->setup.window->end);
    struct page page = *whole;
    struct record record;

    if (encoder->setup.watcher)
        watcher_scan(encoder->setup.watcher, page, begin);
    if (encoder->setup.only_watches)
        return;
    encoder->is_blocked = false;
    /* Only the pages at the edges of a session need each time checked. */
    if (page.time >= begin && end == UINT64_MAX)
        while (take_some(encoder, &page))
            continue;
    while (page_next(&page, &record))
        if (record.time >= begin && record.time <= end)
            add_record(encoder, &record);
    if (page.time)
        encoder->last_time = encoder->time = page.time;
    if (UNLIKELY(page.is_damaged))
        encoder_add_damage(encoder);
}
