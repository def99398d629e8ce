#include "reader/cpu_timeline.h"

#include "reader/columns.h"
#include "reader/payload.h"

enum {
    EVENT_TIMESTAMP = VARINT_TAG(1),
    EVENT_PID = VARINT_TAG(2),
    KEY_VALUE_EVENT_EVENT_NAME = BYTES_TAG(1),
};

struct message {
    uint64_t time; /* NO_TIME if there is none */
    int32_t pid;
    uint64_t number; /* of the payload */
    struct wire payload;
    struct wire supplement;
};

/* probesd follows a bundle of events with one that has the columns of the same stretch of time.
 * Perfetto puts both in one. */
struct cpu_timeline {
    struct raw_event event;
    struct message message; /* the next of the stretch */
    struct wire messages;
    struct columns columns;
    struct message exact_switch;
    struct wire exact_switches;
    uint64_t clock_shift;
    bool has_gap;

    int32_t running_pid;
    int32_t running_priority;
    struct wire running_name;
    GBytes *kept_name; /* once the bundle that had it is gone */

    struct bundle held[3]; /* the stretch, and the bundle that follows it */
    size_t held_count;
    size_t stretch_size; /* 0 between stretches */
    bool has_ended;
    uint64_t resumed_at; /* where the last bundle after a loss says that it begins */
    struct layouts *layouts;
    uint64_t *unreadable;
};

struct cpu_timeline *cpu_timeline_new(struct layouts *layouts, uint64_t *unreadable)
{
    struct cpu_timeline *timeline = g_new0(struct cpu_timeline, 1);

    timeline->layouts = layouts;
    timeline->unreadable = unreadable;
    timeline->columns.names = g_array_new(false, false, sizeof(struct wire));
    timeline->running_pid = TRACE_UNKNOWN_PID;
    return timeline;
}

static void release(struct cpu_timeline *timeline, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_bytes_unref(timeline->held[i].storage);
        g_clear_pointer(&timeline->held[i].symbols, g_hash_table_unref);
    }
    timeline->held_count -= count;
    memmove(timeline->held, timeline->held + count, timeline->held_count * sizeof *timeline->held);
}

void cpu_timeline_free(struct cpu_timeline *timeline)
{
    release(timeline, timeline->held_count);
    g_array_unref(timeline->columns.names);
    g_bytes_unref(timeline->kept_name);
    g_free(timeline);
}

void cpu_timeline_add(struct cpu_timeline *timeline, const struct bundle *bundle)
{
    g_assert(timeline->held_count < G_N_ELEMENTS(timeline->held));
    timeline->held[timeline->held_count++] = *bundle;
    g_bytes_ref(bundle->storage);
    if (bundle->symbols)
        g_hash_table_ref(bundle->symbols);
}

void cpu_timeline_end(struct cpu_timeline *timeline)
{
    timeline->has_ended = true;
}

WIRE_INLINE bool parse_message(struct wire bytes, struct message *message)
{
    struct wire_field field;

    *message = (struct message){0};
    while (wire_next(&bytes, &field)) {
        if (field.tag == EVENT_TIMESTAMP) {
            message->time = field.number;
        } else if (field.tag == EVENT_PID) {
            message->pid = (int32_t)field.number;
        } else if (field.bytes.at && !message->payload.at) {
            message->number = field.tag >> 3;
            message->payload = field.bytes;
        }
    }
    return bytes.at == bytes.end && message->payload.at && message->time != NO_TIME;
}

/* Finds the next message with that tag, and the supplement that may follow it. */
WIRE_INLINE void find_message(struct wire *run, uint64_t tag, struct message *message,
                              uint64_t *unreadable)
{
    struct wire rest = *run;
    struct wire_field field;

    while (wire_next(&rest, &field)) {
        if (field.tag != tag)
            continue;
        if (G_UNLIKELY(!parse_message(field.bytes, message))) {
            ++*unreadable;
            continue;
        }
        *run = rest;
        if (rest.at != rest.end && *rest.at != IN_BUNDLE_EVENT && wire_next(&rest, &field) &&
            field.tag == IN_BUNDLE_SUPPLEMENT) {
            message->supplement = field.bytes;
            *run = rest;
        }
        return;
    }
    *run = rest;
    message->time = NO_TIME;
}

static void find_exact_switch(struct wire *run, struct message *message)
{
    uint64_t ignored = 0; /* the row stands in for a broken copy */

    find_message(run, IN_BUNDLE_EXACT_SWITCH, message, &ignored);
}

static bool completes(const struct bundle *first, const struct bundle *second)
{
    return !first->columns.at && second->columns.at && !second->events.at &&
           !second->follows_loss && second->previous_end == first->previous_end;
}

static bool open_stretch(struct cpu_timeline *timeline)
{
    const struct bundle *held = timeline->held;
    const size_t size = timeline->held_count > 1 && completes(&held[0], &held[1]) ? 2 : 1;

    if (timeline->held_count < size + !timeline->has_ended)
        return false;
    timeline->stretch_size = size;
    timeline->clock_shift = held->clock_shift;
    timeline->event.cpu = held->cpu;
    timeline->event.symbols = held->symbols;
    if (held->follows_loss) {
        timeline->has_gap = true;
        timeline->resumed_at = held->previous_end + held->clock_shift;
        timeline->running_pid = TRACE_UNKNOWN_PID;
    }
    *timeline->unreadable += !columns_open(&timeline->columns, held[size - 1].columns);
    timeline->messages = held->events;
    find_message(&timeline->messages, IN_BUNDLE_EVENT, &timeline->message, timeline->unreadable);
    timeline->exact_switches = held->exact_switches;
    find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    return true;
}

static void close_stretch(struct cpu_timeline *timeline)
{
    const size_t size = MIN(wire_size(timeline->running_name), LONGEST_LAYOUT_NAME);
    GBytes *name = g_bytes_new(timeline->running_name.at, size);

    g_bytes_unref(timeline->kept_name);
    timeline->kept_name = name;
    timeline->running_name = wire_of(g_bytes_get_data(name, NULL), size);
    release(timeline, timeline->stretch_size);
    timeline->stretch_size = 0;
}

WIRE_INLINE void note_switch(struct cpu_timeline *timeline)
{
    const struct task_change *task = &timeline->event.task;

    timeline->running_pid = task->pid;
    timeline->running_priority = task->priority;
    timeline->running_name = task->name.at ? task->name : wire_of("", 0);
}

WIRE_INLINE bool use_message(struct cpu_timeline *timeline, const struct message *message)
{
    struct raw_event *event = &timeline->event;

    event->layout =
        G_UNLIKELY(message->number == LAYOUT_KEY_VALUE)
            ? layouts_find_named(timeline->layouts,
                                 wire_find(message->payload, KEY_VALUE_EVENT_EVENT_NAME).bytes)
            : layouts_find(timeline->layouts, message->number);
    event->pid = message->pid;
    event->payload = message->payload;
    event->supplement = message->supplement;
    if (G_UNLIKELY(!event->layout || (event->layout->role && !payload_read_task(event)))) {
        ++*timeline->unreadable;
        return false;
    }
    if (event->layout->role == ROLE_SWITCH)
        note_switch(timeline);
    return true;
}

WIRE_INLINE bool take_message(struct cpu_timeline *timeline)
{
    const bool is_usable = use_message(timeline, &timeline->message);

    timeline->event.is_row = false;
    find_message(&timeline->messages, IN_BUNDLE_EVENT, &timeline->message, timeline->unreadable);
    return is_usable;
}

WIRE_INLINE bool take_row(struct cpu_timeline *timeline, struct rows *rows, uint32_t number)
{
    struct raw_event *event = &timeline->event;
    struct row row;

    if (G_UNLIKELY(!rows_take(rows, timeline->columns.names, &row))) {
        *timeline->unreadable += rows_abandon(rows);
        return false;
    }
    event->layout = timeline->layouts->by_number[number];
    event->pid = timeline->running_pid;
    event->is_row = true;
    event->payload = (struct wire){0};
    event->task = (struct task_change){.pid = (int32_t)row.pid,
                                       .priority = (int32_t)row.priority,
                                       .name = row.name,
                                       .detail = row.detail,
                                       .previous_pid = timeline->running_pid,
                                       .previous_priority = timeline->running_priority,
                                       .previous_name = timeline->running_name};
    return true;
}

/* The copy of the last row's switch is in the following bundle if this one was full. */
static bool take_exact_switch(struct cpu_timeline *timeline, uint64_t time, struct message *copy)
{
    while (timeline->exact_switch.time < time)
        find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    *copy = timeline->exact_switch;
    if (copy->time == time) {
        find_exact_switch(&timeline->exact_switches, &timeline->exact_switch);
    } else if (copy->time == NO_TIME && timeline->held_count > timeline->stretch_size) {
        struct wire following = timeline->held[timeline->stretch_size].exact_switches;

        find_exact_switch(&following, copy);
    }
    return copy->time == time;
}

WIRE_INLINE bool take_switch(struct cpu_timeline *timeline)
{
    struct rows *rows = &timeline->columns.switches;
    const uint64_t time = rows->time;
    struct message copy;

    if (!take_row(timeline, rows, LAYOUT_SWITCH))
        return false;
    if (G_UNLIKELY(timeline->exact_switch.time <= time || rows->time == NO_TIME) &&
        take_exact_switch(timeline, time, &copy))
        return use_message(timeline, &copy);
    note_switch(timeline);
    return true;
}

static const struct raw_event *end_gap(struct cpu_timeline *timeline, uint64_t time)
{
    struct raw_event *event = &timeline->event;

    timeline->has_gap = false;
    event->layout = NULL;
    event->gap_start = MIN(event->time, time);
    event->time = time;
    return event;
}

const struct raw_event *cpu_timeline_next(struct cpu_timeline *timeline)
{
    while (G_LIKELY(timeline->stretch_size) || open_stretch(timeline)) {
        const uint64_t message_time = timeline->message.time;
        const uint64_t waking_time = timeline->columns.wakings.time;
        const uint64_t time = MIN(message_time, MIN(waking_time, timeline->columns.switches.time));
        bool is_usable;

        if (G_UNLIKELY(time == NO_TIME)) {
            close_stretch(timeline);
            continue;
        }
        if (G_UNLIKELY(timeline->has_gap))
            return end_gap(timeline, time + timeline->clock_shift);
        /* A trace does not say which of two simultaneous events came first. A waking is the
         * likelier cause of a switch. */
        if (message_time == time &&
            !(waking_time == time && timeline->message.number == LAYOUT_SWITCH))
            is_usable = take_message(timeline);
        else if (waking_time == time)
            is_usable = take_row(timeline, &timeline->columns.wakings, LAYOUT_WAKING);
        else
            is_usable = take_switch(timeline);
        if (G_LIKELY(is_usable)) {
            timeline->event.time = time + timeline->clock_shift;
            return &timeline->event;
        }
    }
    return timeline->has_ended && timeline->has_gap
               ? end_gap(timeline, MAX(timeline->event.time, timeline->resumed_at))
               : NULL;
}
