#include "reader/merge.h"

enum {
    /* Beyond this, a block of track events is read again rather than kept while it waits. */
    COMFORTABLE_SIZE = 64 << 20,
};

static void note_start(struct merge *merge, const struct cursor *cursor)
{
    struct trace_facts *facts = &merge->index->facts;

    if (merge->has_begun)
        return;
    if (cursor->start != NO_TIME)
        facts->first_time = MIN(facts->first_time, clock_convert(cursor->clock, cursor->start));
    if (cursor->cpu == NO_CPU || merge->has_seen_cpu[cursor->cpu])
        return;
    merge->has_seen_cpu[cursor->cpu] = true;
    if (cursor->first_previous_end)
        facts->all_cpus_from =
            MAX(facts->all_cpus_from, clock_convert(cursor->clock, cursor->first_previous_end));
}

static uint64_t earliest_time(const struct cursor *cursor)
{
    const uint64_t start = cursor->starts_with_loss || cursor->start == NO_TIME
                               ? cursor->first_previous_end
                               : cursor->start;

    /* One that was read before may have a gap to tell of, at any time. */
    return cursor->timeline || !start ? 0 : clock_earliest_from(cursor->clock, start);
}

static void take_scheduled(struct merge *merge)
{
    GPtrArray *scheduled = merge->index->scheduled;

    for (guint i = 0; i < scheduled->len; i++) {
        struct cursor *cursor = scheduled->pdata[i];

        note_start(merge, cursor);
        heap_push(&merge->waiting, (struct heap_entry){earliest_time(cursor), cursor});
    }
    g_ptr_array_set_size(scheduled, 0);
}

bool merge_read_more(struct merge *merge, bool waits)
{
    struct trace_index *index = merge->index;

    if (!trace_index_read(index, waits, &merge->context.error) ||
        index->complete_until == merge->context.timelines.complete_until)
        return false;
    merge->was_complete_until = merge->context.timelines.complete_until;
    merge->context.timelines.complete_until = index->complete_until;
    take_scheduled(merge);
    return true;
}

void merge_init(struct merge *merge, struct trace_index *index)
{
    *merge = (struct merge){.index = index,
                            .context = {.timelines.types = index->types, .clocks = index->clocks}};
    heap_init(&merge->open);
    heap_init(&merge->waiting);
}

void merge_clear(struct merge *merge)
{
    trace_index_close(merge->index);
    take_scheduled(merge);
    heap_clear(&merge->open);
    heap_clear(&merge->waiting);
    g_clear_error(&merge->context.error);
}

/* For a cursor that has no record now. */
static void set_aside(struct merge *merge, struct cursor *cursor)
{
    const uint64_t time = cursor_resumes_at(cursor);

    if (time != NO_TIME)
        heap_push(&merge->waiting, (struct heap_entry){time, cursor});
    else if (cursor->is_closed)
        cursor_free(cursor);
    else
        cursor->is_scheduled = false;
    merge->limit = 0;
}

/* Opens cursors and reads on until the top one's record is the next of all. */
bool merge_settle(struct merge *merge, bool waits)
{
    while (!merge->context.error) {
        const uint64_t complete_until = merge->context.timelines.complete_until;
        const uint64_t next_start = merge->waiting.entries[0].time;

        merge->limit = MIN(next_start, complete_until);
        if (merge->open.entries[0].time < merge->limit)
            return true;
        if (next_start < complete_until) {
            struct cursor *cursor = heap_pop(&merge->waiting);
            const uint64_t time = cursor_advance(cursor, &merge->context);

            merge->has_begun = true;
            if (time == NO_TIME)
                set_aside(merge, cursor);
            else
                heap_push(&merge->open, (struct heap_entry){time, cursor});
            if (time != NO_TIME && !cursor->event &&
                merge->index->input.loaded_size > COMFORTABLE_SIZE)
                cursor_unload(cursor);
        } else if (complete_until == NO_TIME) {
            break;
        } else if (!merge_read_more(merge, waits) && !merge->context.error) {
            return false;
        }
    }
    merge->has_ended = true;
    return false;
}

void merge_replace_top_slowly(struct merge *merge, uint64_t time)
{
    struct cursor *cursor = merge->open.entries[0].cursor;

    if (time == NO_TIME) {
        set_aside(merge, heap_pop(&merge->open));
        return;
    }
    heap_replace_top(&merge->open, (struct heap_entry){time, cursor});
    if ((merge->open.entries[0].cursor != cursor || merge->limit <= time) &&
        merge->index->input.loaded_size > COMFORTABLE_SIZE)
        cursor_unload(cursor);
}

const struct kernel_event *merge_take_packet(struct merge *merge)
{
    const struct heap_entry top = merge->open.entries[0];

    merge->packet =
        (struct kernel_event){.time = top.time,
                              .kind = RECORD_POINT,
                              .payload = cursor_take_packet(top.cursor, &merge->context),
                              .interned = top.cursor->first->interned};
    return &merge->packet;
}
