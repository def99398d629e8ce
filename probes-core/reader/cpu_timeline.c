#include "reader/cpu_timeline.h"

#include "reader/columns.h"
#include "reader/fields.h"
#include "reader/messages.h"

enum {
    /* A CPU's events are more alike than those of a merged trace, so it is faster to decode a few
     * of them in a row. */
    BATCH_SIZE = 24
};

/* probesd follows a bundle of events with one that has the columns of the same stretch of time.
 * Perfetto puts both in one. */
struct cpu_timeline {
    struct kernel_event batch[BATCH_SIZE];
    uint32_t cpu;
    struct message message; /* the next of the stretch */
    struct wire messages;
    struct columns columns;
    struct message exact_switch;
    struct wire exact_switches;
    struct clock_span span;
    uint64_t last_time;    /* by ftrace's clock; 0 before the first event */
    uint64_t skipped_time; /* of the last event that was passed over ahead of its time */
    bool has_gap;
    bool is_gap_new;

    int32_t running_pid;
    int32_t running_priority;
    struct wire running_name;
    char kept_name[MAX_TYPE_NAME]; /* once the bundle that had it is gone */

    struct held_bundle held[3]; /* the stretch, and the bundle that follows it */
    size_t held_count;
    size_t stretch_size; /* 0 between stretches */
    bool may_open;       /* though no bundle follows */
    bool has_ended;
    uint64_t gap_start;
    uint64_t resumed_at; /* where the last bundle after a loss says that it begins */
    struct timeline_context *context;
    struct type_table *types;
    uint64_t *unreadable;
};

struct cpu_timeline *cpu_timeline_new(struct timeline_context *context)
{
    struct cpu_timeline *timeline = g_new0(struct cpu_timeline, 1);

    timeline->context = context;
    timeline->types = context->types;
    timeline->unreadable = &context->unreadable_events;
    timeline->columns.names = g_array_new(false, false, sizeof(struct wire));
    timeline->running_pid = TRACE_UNKNOWN_PID;
    return timeline;
}

static void release(struct cpu_timeline *timeline, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        block_unload(timeline->held[i].block);
        interned_unref(timeline->held[i].interned);
    }
    timeline->held_count -= count;
    memmove(timeline->held, timeline->held + count, timeline->held_count * sizeof *timeline->held);
}

void cpu_timeline_free(struct cpu_timeline *timeline)
{
    release(timeline, timeline->held_count);
    g_array_unref(timeline->columns.names);
    g_free(timeline);
}

void cpu_timeline_add(struct cpu_timeline *timeline, const struct held_bundle *held)
{
    g_assert(timeline->held_count < G_N_ELEMENTS(timeline->held));
    timeline->held[timeline->held_count++] = *held;
    block_load(held->block, NULL);
    interned_ref(held->interned);
}

void cpu_timeline_end(struct cpu_timeline *timeline)
{
    timeline->has_ended = true;
}

uint64_t cpu_timeline_catch_up(struct cpu_timeline *timeline)
{
    uint64_t start = NO_TIME;

    for (size_t i = 0; i < timeline->held_count; i++) {
        const struct held_bundle *held = &timeline->held[i];
        const uint64_t first =
            MIN(bundle_first_event_time(&held->bundle), bundle_first_row_time(&held->bundle));

        if (first != NO_TIME)
            start = MIN(start, clock_earliest_from(held->clock, first));
        else if (held->bundle.follows_loss)
            start = 0; /* it has only a gap to tell of, which has begun */
    }
    timeline->may_open = start < timeline->context->complete_until;
    return start;
}

static void find_exact_switch(struct wire *run, struct message *message)
{
    uint64_t ignored = 0; /* the row stands in for a broken copy */

    message_find(run, BYTES_TAG(BUNDLE_EXACT_SWITCH), message, &ignored);
}

static bool completes(const struct bundle *first, const struct bundle *second)
{
    return !first->columns.at && second->columns.at && !second->events.at &&
           !second->follows_loss && second->previous_end == first->previous_end;
}

static void note_loss(struct cpu_timeline *timeline, const struct held_bundle *held)
{
    const uint64_t previous_end = held->bundle.previous_end;

    timeline->resumed_at = previous_end ? clock_convert(held->clock, previous_end) : 0;
    timeline->running_pid = TRACE_UNKNOWN_PID;
    if (timeline->has_gap)
        return;
    timeline->has_gap = timeline->is_gap_new = true;
    timeline->gap_start = timeline->last_time ? clock_convert(held->clock, timeline->last_time) : 0;
}

static bool open_stretch(struct cpu_timeline *timeline)
{
    const struct held_bundle *held = timeline->held;
    const size_t size =
        timeline->held_count > 1 && completes(&held[0].bundle, &held[1].bundle) ? 2 : 1;

    if (timeline->held_count < size + !(timeline->has_ended || timeline->may_open))
        return false;
    timeline->may_open = false;
    timeline->stretch_size = size;
    timeline->span = (struct clock_span){0};
    timeline->cpu = held->bundle.cpu;
    if (held->bundle.follows_loss)
        note_loss(timeline, held);
    *timeline->unreadable += !columns_open(&timeline->columns, held[size - 1].bundle.columns);
    if (timeline->columns.switches.time != NO_TIME && !timeline->types->switches->is_met)
        type_table_meet(timeline->types, timeline->types->switches);
    if (timeline->columns.wakings.time != NO_TIME && !timeline->types->wakings->is_met)
        type_table_meet(timeline->types, timeline->types->wakings);
    timeline->messages = held->bundle.events;
    message_find(&timeline->messages, BYTES_TAG(BUNDLE_EVENT), &timeline->message,
                 timeline->unreadable);
    timeline->exact_switches = held->bundle.exact_switches;
    find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    return true;
}

static void close_stretch(struct cpu_timeline *timeline)
{
    const size_t size = MIN(wire_size(timeline->running_name), sizeof timeline->kept_name);
    uint64_t *latest = &timeline->context->latest_time;

    if (size)
        memmove(timeline->kept_name, timeline->running_name.at, size);
    timeline->running_name = wire_of(timeline->kept_name, size);
    timeline->last_time = MAX(timeline->last_time, timeline->skipped_time);
    if (timeline->last_time)
        *latest = MAX(*latest, clock_convert(timeline->held->clock, timeline->last_time));
    release(timeline, timeline->stretch_size);
    timeline->stretch_size = 0;
}

WIRE_INLINE void note_switch(struct cpu_timeline *timeline, int32_t pid, int32_t priority,
                             struct wire name)
{
    timeline->running_pid = pid;
    timeline->running_priority = priority;
    timeline->running_name = name.at ? name : wire_of("", 0);
}

/* Each of the take_ and use_ functions returns whether it has an event to give. */
WIRE_INLINE bool use_message(struct cpu_timeline *timeline, struct kernel_event *event,
                             const struct message *message)
{
    const struct trace_event_type *type =
        message->type ? message->type
                      : type_table_find(timeline->types, message->number, message->payload);
    struct trace_field flags;

    timeline->last_time = message->time;
    if (type && type->is_skipped)
        return false;
    event->type = type;
    event->pid = message->pid;
    event->payload = message->payload;
    event->supplement = message->supplement;
    event->has_flags = message->has_flags;
    event->flags = message->flags;
    if (G_UNLIKELY(!type || (type->role && !fields_read_task(event)))) {
        ++*timeline->unreadable;
        return false;
    }
    if (G_UNLIKELY(type->flags_field) && field_read(event, type->flags_field, &flags)) {
        event->has_flags = true;
        event->flags = (uint32_t)flags.number;
    }
    if (type->role == ROLE_SWITCH)
        note_switch(timeline, event->task.pid, event->task.priority, event->task.name);
    return type->is_wanted;
}

/* Passes over unwanted events here where it can, which saves merging them with the rows. */
WIRE_INLINE void find_next_message(struct cpu_timeline *timeline)
{
    struct wire rest = timeline->messages;
    struct message *message = &timeline->message;

    while (G_LIKELY(message_take_usual(&rest, message))) {
        const struct trace_event_type *type = type_table_find_met(timeline->types, message->number);

        if (!type || !type->is_skipped) {
            message->type = type;
            message->has_flags = false;
            message->supplement = (struct wire){0};
            message_take_supplement(&rest, message);
            timeline->messages.at = rest.at;
            return;
        }
        timeline->skipped_time = message->time;
        message_take_short_supplement(&rest);
    }
    timeline->messages = rest;
    message_find(&timeline->messages, BYTES_TAG(BUNDLE_EVENT), &timeline->message,
                 timeline->unreadable);
}

WIRE_INLINE bool take_message(struct cpu_timeline *timeline, struct kernel_event *event)
{
    const bool is_usable = use_message(timeline, event, &timeline->message);

    event->is_row = false;
    find_next_message(timeline);
    return is_usable;
}

WIRE_INLINE bool read_row(struct cpu_timeline *timeline, struct kernel_event *event,
                          struct rows *rows, const struct trace_event_type *type, struct row *row)
{
    if (G_UNLIKELY(!rows_take(rows, timeline->columns.names, row))) {
        *timeline->unreadable += rows_abandon(rows);
        return false;
    }
    event->type = type;
    event->pid = timeline->running_pid;
    event->is_row = true;
    event->payload = event->supplement = (struct wire){0};
    event->task = (struct task_change){.pid = (int32_t)row->pid,
                                       .priority = (int32_t)row->priority,
                                       .name = row->name,
                                       .detail = row->detail,
                                       .previous_pid = timeline->running_pid,
                                       .previous_priority = timeline->running_priority,
                                       .previous_name = timeline->running_name};
    return true;
}

WIRE_INLINE bool take_waking(struct cpu_timeline *timeline, struct kernel_event *event)
{
    struct rows *rows = &timeline->columns.wakings;
    uint64_t flags = 0;
    struct row row;

    timeline->last_time = rows->time;
    event->has_flags = wire_take_varint(&rows->flags, &flags);
    event->flags = (uint32_t)flags;
    return read_row(timeline, event, rows, timeline->types->wakings, &row) &&
           event->type->is_wanted;
}

/* The copy of the last row's switch is in the following bundle if this one was full. */
static bool find_copy(struct cpu_timeline *timeline, uint64_t time, struct message *copy)
{
    while (timeline->exact_switch.time < time)
        find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    *copy = timeline->exact_switch;
    if (copy->time == time) {
        find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    } else if (copy->time == NO_TIME && timeline->held_count > timeline->stretch_size) {
        struct wire following = timeline->held[timeline->stretch_size].bundle.exact_switches;

        find_exact_switch(&following, copy);
    }
    return copy->time == time;
}

WIRE_INLINE bool take_switch(struct cpu_timeline *timeline, struct kernel_event *event)
{
    struct rows *rows = &timeline->columns.switches;
    const uint64_t time = rows->time;
    struct message copy;
    struct row row;

    if (!read_row(timeline, event, rows, timeline->types->switches, &row))
        return false;
    if (G_UNLIKELY(timeline->exact_switch.time <= time || rows->time == NO_TIME) &&
        find_copy(timeline, time, &copy))
        return use_message(timeline, event, &copy);
    if (G_UNLIKELY(row.priority == COMPACT_SCHED_UNKNOWN_THREAD_PRIO && !row.pid))
        return false;
    timeline->last_time = time;
    event->has_flags = false;
    note_switch(timeline, (int32_t)row.pid, (int32_t)row.priority, row.name);
    return event->type->is_wanted;
}

static bool mark_gap(struct cpu_timeline *timeline, struct kernel_event *event,
                     enum record_kind kind, uint64_t time)
{
    timeline->is_gap_new = false;
    timeline->has_gap = kind == RECORD_GAP_START;
    *event = (struct kernel_event){.time = MIN(time, INT64_MAX),
                                   .cpu = timeline->cpu,
                                   .gap_start = MIN(timeline->gap_start, time),
                                   .kind = kind};
    return true;
}

/* Gives either end of a gap that comes before an event at `time`, if there is one. */
static bool take_gap(struct cpu_timeline *timeline, struct kernel_event *event, uint64_t time)
{
    if (timeline->is_gap_new)
        return mark_gap(timeline, event, RECORD_GAP_START,
                        timeline->last_time ? timeline->gap_start : timeline->resumed_at);
    return time != NO_TIME &&
           mark_gap(timeline, event, RECORD_GAP, clock_convert(timeline->held->clock, time));
}

/* Returns false at the end of the stretch. */
WIRE_INLINE bool take_event(struct cpu_timeline *timeline, struct kernel_event *event)
{
    bool is_usable;
    uint64_t time;

    do {
        const uint64_t message_time = timeline->message.time;
        const uint64_t waking_time = timeline->columns.wakings.time;

        time = MIN(message_time, MIN(waking_time, timeline->columns.switches.time));
        if (G_UNLIKELY(timeline->has_gap) && take_gap(timeline, event, time))
            return true;
        if (G_UNLIKELY(time == NO_TIME))
            return false;
        /* A trace does not say which of two simultaneous events came first. A waking is the
         * likelier cause of a switch. */
        if (message_time == time &&
            !(waking_time == time && timeline->message.number == timeline->types->switch_number))
            is_usable = take_message(timeline, event);
        else if (waking_time == time)
            is_usable = take_waking(timeline, event);
        else
            is_usable = take_switch(timeline, event);
    } while (!is_usable);
    if (G_UNLIKELY(time - timeline->span.start >= timeline->span.length))
        timeline->span = clock_span_at(timeline->held->clock, time);
    event->kind = RECORD_EVENT;
    event->cpu = timeline->cpu;
    event->interned = timeline->held->interned;
    event->ftrace_time = time;
    event->time = MIN(time + timeline->span.shift, INT64_MAX);
    return true;
}

struct event_batch cpu_timeline_read(struct cpu_timeline *timeline)
{
    struct kernel_event *const first = timeline->batch;
    struct kernel_event *end = first;

    while (end == first && (timeline->stretch_size || open_stretch(timeline))) {
        while (end < first + BATCH_SIZE && take_event(timeline, end))
            end++;
        if (end == first)
            close_stretch(timeline);
    }
    if (end == first && timeline->has_ended && timeline->has_gap)
        mark_gap(timeline, end++, RECORD_GAP, MAX(timeline->gap_start, timeline->resumed_at));
    return (struct event_batch){first, end};
}
