/* The loop over a page's records. The usual cases have tight loops of their own, which keep their
 * state in registers and hand any other record to add_record. */
#include "encode/walk.h"

#include "encode/marker.h"
#include "encode/message.h"
#include "encode/switches.h"

#include <sched.h>

/* The text of a marker, or the frames of a stack. */
static const struct step *last_step(const struct event_layout *layout)
{
    return &layout->steps[layout->step_count - 1];
}

static bool is_marker_wanted(const struct table *table, const struct event_layout *layout,
                             const struct record *record)
{
    struct byte_range text;

    return !read_bytes(last_step(layout), bytes_of(record), &text) ||
           marker_is_allowed(table->marker_rules, marker_text(text));
}

static void add_stack_sample(struct encoder *encoder, const struct event_layout *layout,
                             const struct record *record)
{
    struct byte_range addresses;

    if (!encoder->table->addresses.symbols || encoder->is_blocked ||
        !read_bytes(last_step(layout), bytes_of(record), &addresses))
        return;
    const struct probesd_stack stack = frames_of_stack(encoder->texts, addresses);
    if (stack.count)
        stack_samples_add(&encoder->stacks, on_host_clock(encoder, record->time),
                          load32(record->bytes + layout->pid_offset), &stack);
}

static void add_task_event(struct encoder *encoder, const struct event_layout *layout,
                           const struct record *record)
{
    const struct task_event_fields *fields = (const void *)encoder->table->task_events->data;
    struct byte_range path = {record->bytes, 0};

    while (fields->id != layout->id)
        fields++;
    const bool is_move = fields->kind == TASK_MOVE;
    if ((fields->kind == TASK_EXEC || is_move) &&
        !read_bytes(&fields->path, bytes_of(record), &path))
        return;
    const struct task_event event = {
        .time = on_host_clock(encoder, record->time),
        .tid = (int32_t)read_integer(&fields->tid, record->bytes),
        .creator = is_move ? (int32_t)read_integer(&fields->hierarchy, record->bytes)
                           : (int32_t)load32(record->bytes + layout->pid_offset),
        .kind = read_integer(&fields->clone_flags, record->bytes) & CLONE_THREAD ? TASK_NEW_THREAD
                                                                                 : fields->kind,
        .path_size = (uint32_t)strnlen((const char *)path.bytes, path.size)};
    note_task_event(&encoder->seen, &event, path.bytes);
    if (event.kind == TASK_EXIT && encoder->setup.is_stranger)
        note_task_end(&encoder->seen, event.time, event.tid);
}

/* Takes any record at all. */
NEVER_INLINE void add_record(struct encoder *encoder, const struct record *record)
{
    const struct table *table = encoder->table;
    struct compact_sched *compact = encoder->compact;
    const uint16_t id = load16(record->bytes);
    const struct event_layout *layout = id < table->id_count ? table->layouts[id] : NULL;

    if (!layout || record->length < layout->min_length) {
        encoder->lost[LOST_AS_UNDECODABLE] += layout || table->counts_unknown;
        return;
    }
    switch (layout->role) {
    case LAYOUT_SWITCH:
        compact->switch_shape = layout->next ? NO_SHAPE : shape_of(record);
        switch_put(encoder, layout, record);
        break;
    case LAYOUT_WAKING:
        compact->waking_shape = shape_of(record);
        compaction_finish(encoder, compact_sched_add_waking(compact, record, PORTABLE), layout,
                          record);
        break;
    case LAYOUT_FILTERED_MARKER:
        if (is_marker_wanted(table, layout, record))
            message_add(encoder, layout, record);
        break;
    case LAYOUT_TASK_EVENT:
        message_add(encoder, layout, record);
        add_task_event(encoder, layout, record);
        break;
    case LAYOUT_KERNEL_STACK:
        message_add(encoder, layout, record);
        add_stack_sample(encoder, layout, record);
        break;
    case LAYOUT_PLAIN:
        message_add(encoder, layout, record);
        break;
    case LAYOUT_IGNORED:
        break;
    }
}

ALWAYS_INLINE void take_sched_events(struct encoder *encoder, struct page *shared,
                                     enum instructions instructions, bool is_filtered)
{
    struct compact_sched *const compact = encoder->compact;
    struct page page = *shared;
    struct record record;

    for (;; page_pass(&page, &record)) {
        enum compaction compaction;

        __builtin_prefetch(page.at + PREFETCH_DISTANCE);
        if (page_peek_shaped(&page, &compact->switch_shape, &record)) {
            if (UNLIKELY(previous_task(compact, &record) != compact->running_task ||
                         (is_filtered && !switch_is_between_followed(encoder, &record))))
                break;
            compaction = compact_sched_add_switch(compact, &record, true, instructions);
        } else if (page_peek_shaped(&page, &compact->waking_shape, &record)) {
            compaction = compact_sched_add_waking(compact, &record, instructions);
        } else {
            break;
        }
        if (UNLIKELY(compaction != COMPACTED))
            compaction_finish(encoder, compaction, encoder->table->layouts[load16(record.bytes)],
                              &(struct record){record.bytes, record.length, record.time});
    }
    shared->at = page.at;
    shared->time = page.time;
}

NEVER_INLINE void take_sched_portably(struct encoder *encoder, struct page *page)
{
    if (encoder->setup.is_stranger)
        take_sched_events(encoder, page, PORTABLE, true);
    else
        take_sched_events(encoder, page, PORTABLE, false);
}

NEVER_INLINE void take_sched_with_bmi2(struct encoder *encoder, struct page *page)
{
    if (encoder->setup.is_stranger)
        take_sched_events(encoder, page, WITH_BMI2, true);
    else
        take_sched_events(encoder, page, WITH_BMI2, false);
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

void walk_page(struct encoder *encoder, struct page *page, uint64_t begin, uint64_t end)
{
    struct record record;

    /* Only the pages at the edges of a session need each time checked. */
    if (page->time >= begin && end == UINT64_MAX)
        while (take_some(encoder, page))
            continue;
    while (page_next(page, &record))
        if (record.time >= begin && record.time <= end)
            add_record(encoder, &record);
}
