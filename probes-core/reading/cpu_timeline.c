#include "reading/cpu_timeline.h"

#include "reading/payload.h"

enum {
    TYPED_SCHED_SWITCH = 4
};

struct cpu_timeline {
    const struct layouts *layouts;
    const struct trace_visitor *visitor;
    struct trace_summary *summary;
    /* probesd follows a bundle of events with one that has the columns of the same stretch. */
    Pftrace__Packet *held;
    Pftrace__Packet *held_columns;
    GHashTable *symbols; /* as they were when `held` arrived */
    GArray *fields;
    int32_t running_pid;
    uint64_t running_prio;
    GString *running_name;
};

/* A position in the held bundles. */
struct merge {
    const Pftrace__Bundle *bundle;
    const Pftrace__Bundle *following; /* may be NULL */
    const Pftrace__CompactSched *columns;
    struct payload_context payloads;
    size_t event;
    size_t exact_switch;
    size_t switch_row;
    size_t waking_row;
    uint64_t switch_time; /* of the row before */
    uint64_t waking_time;
};

struct cpu_timeline *cpu_timeline_new(const struct layouts *layouts,
                                      const struct trace_visitor *visitor,
                                      struct trace_summary *summary)
{
    struct cpu_timeline *timeline = g_new(struct cpu_timeline, 1);

    *timeline =
        (struct cpu_timeline){.layouts = layouts,
                              .visitor = visitor,
                              .summary = summary,
                              .fields = g_array_new(false, false, sizeof(struct trace_field)),
                              .running_pid = TRACE_UNKNOWN_PID,
                              .running_name = g_string_new(NULL)};
    return timeline;
}

static void note_switch(struct cpu_timeline *timeline, const struct trace_event *event)
{
    const struct trace_field *name = trace_event_field(event, "next_comm");
    const struct trace_field *pid = trace_event_field(event, "next_pid");
    const struct trace_field *prio = trace_event_field(event, "next_prio");

    timeline->running_pid = pid ? (int32_t)pid->number : TRACE_UNKNOWN_PID;
    timeline->running_prio = prio ? prio->number : 0;
    g_string_truncate(timeline->running_name, 0);
    if (name && name->text)
        g_string_append_len(timeline->running_name, name->text, (gssize)name->size);
}

static void visit(struct cpu_timeline *timeline, struct trace_event *event)
{
    event->cpu = timeline->held->ftrace_events->cpu;
    timeline->summary->event_count++;
    timeline->visitor->event(event, timeline->visitor->data);
    if (strcmp(event->name, "sched_switch") == 0)
        note_switch(timeline, event);
}

static void visit_message(struct cpu_timeline *timeline, struct payload_context *payloads,
                          const Pftrace__Event *message)
{
    struct trace_event event;

    if (payload_decode(payloads, message, timeline->fields, &event))
        visit(timeline, &event);
    else
        timeline->summary->unreadable_events++;
}

static struct trace_field signed_field(const char *name, int64_t value)
{
    return (struct trace_field){.name = name, .kind = TRACE_SIGNED, .number = (uint64_t)value};
}

static struct trace_field name_field(const char *name, const ProtobufCBinaryData *text)
{
    return (struct trace_field){.name = name,
                                .kind = TRACE_TEXT,
                                .text = text->len ? (const char *)text->data : "",
                                .size = text->len};
}

static void visit_row(struct cpu_timeline *timeline, uint64_t time, const char *name,
                      const struct trace_field *fields, size_t field_count)
{
    visit(timeline, &(struct trace_event){.time = time,
                                          .pid = timeline->running_pid,
                                          .form = TRACE_FORM_COMPACT,
                                          .group = "sched",
                                          .name = name,
                                          .fields = fields,
                                          .field_count = field_count});
}

/* The copy of the last row's switch is in the following bundle if this one was full. */
static const Pftrace__Event *take_exact_switch(struct merge *merge)
{
    const Pftrace__Bundle *bundle = merge->bundle;
    const Pftrace__Bundle *following = merge->following;

    for (; merge->exact_switch < bundle->n_exact_switch; merge->exact_switch++) {
        const uint64_t time = bundle->exact_switch[merge->exact_switch]->timestamp;

        if (time >= merge->switch_time)
            return time == merge->switch_time ? bundle->exact_switch[merge->exact_switch++] : NULL;
    }
    return following && following->n_exact_switch &&
                   following->exact_switch[0]->timestamp == merge->switch_time
               ? following->exact_switch[0]
               : NULL;
}

static void visit_switch_row(struct cpu_timeline *timeline, struct merge *merge)
{
    enum {
        INFERRED_FIELDS = 3
    };
    const Pftrace__CompactSched *columns = merge->columns;
    const size_t row = merge->switch_row++;
    const struct trace_field fields[] = {
        {"prev_comm", TRACE_TEXT, true, 0, timeline->running_name->str,
         timeline->running_name->len},
        {"prev_pid", TRACE_SIGNED, true, (uint64_t)timeline->running_pid, NULL, 0},
        {"prev_prio", TRACE_SIGNED, true, timeline->running_prio, NULL, 0},
        signed_field("prev_state", columns->switch_prev_state[row]),
        name_field("next_comm", &columns->intern_table[columns->switch_next_comm_index[row]]),
        signed_field("next_pid", columns->switch_next_pid[row]),
        signed_field("next_prio", columns->switch_next_prio[row]),
    };
    const size_t unknown = timeline->running_pid == TRACE_UNKNOWN_PID ? INFERRED_FIELDS : 0;
    struct payload_context unsupplemented = {.layouts = timeline->layouts,
                                             .symbols = timeline->symbols};

    merge->switch_time += columns->switch_timestamp[row];
    const Pftrace__Event *exact = take_exact_switch(merge);
    if (exact)
        visit_message(timeline, &unsupplemented, exact);
    else
        visit_row(timeline, merge->switch_time, "sched_switch", fields + unknown,
                  G_N_ELEMENTS(fields) - unknown);
}

static void visit_waking_row(struct cpu_timeline *timeline, struct merge *merge)
{
    const Pftrace__CompactSched *columns = merge->columns;
    const size_t row = merge->waking_row++;
    const struct trace_field fields[] = {
        name_field("comm", &columns->intern_table[columns->waking_comm_index[row]]),
        signed_field("pid", columns->waking_pid[row]),
        signed_field("prio", columns->waking_prio[row]),
        signed_field("target_cpu", columns->waking_target_cpu[row]),
    };

    merge->waking_time += columns->waking_timestamp[row];
    visit_row(timeline, merge->waking_time, "sched_waking", fields, G_N_ELEMENTS(fields));
}

static bool are_below(const uint32_t *indexes, size_t count, size_t limit)
{
    for (size_t i = 0; i < count; i++)
        if (indexes[i] >= limit)
            return false;
    return true;
}

static bool are_sound(const Pftrace__CompactSched *columns)
{
    const size_t switches = columns->n_switch_timestamp;
    const size_t wakings = columns->n_waking_timestamp;

    return columns->n_switch_prev_state == switches && columns->n_switch_next_pid == switches &&
           columns->n_switch_next_prio == switches &&
           columns->n_switch_next_comm_index == switches && columns->n_waking_pid == wakings &&
           columns->n_waking_target_cpu == wakings && columns->n_waking_prio == wakings &&
           columns->n_waking_comm_index == wakings &&
           are_below(columns->switch_next_comm_index, switches, columns->n_intern_table) &&
           are_below(columns->waking_comm_index, wakings, columns->n_intern_table);
}

static const Pftrace__CompactSched *usable_columns(const struct cpu_timeline *timeline)
{
    static const Pftrace__CompactSched none = PFTRACE__COMPACT_SCHED__INIT;
    const Pftrace__CompactSched *columns =
        (timeline->held_columns ? timeline->held_columns : timeline->held)
            ->ftrace_events->compact_sched;

    if (!columns)
        return &none;
    if (are_sound(columns))
        return columns;
    timeline->summary->unreadable_events +=
        columns->n_switch_timestamp + columns->n_waking_timestamp;
    return &none;
}

static bool is_switch(const Pftrace__Event *message)
{
    return message->base.n_unknown_fields &&
           message->base.unknown_fields[0].tag == TYPED_SCHED_SWITCH;
}

/* A trace does not say which of two simultaneous events came first. A waking is the likelier cause
 * of a switch. */
static bool visit_earliest(struct cpu_timeline *timeline, struct merge *merge)
{
    const Pftrace__CompactSched *columns = merge->columns;
    const bool has_switch = merge->switch_row < columns->n_switch_timestamp;
    const bool has_waking = merge->waking_row < columns->n_waking_timestamp;
    const uint64_t switch_time =
        has_switch ? merge->switch_time + columns->switch_timestamp[merge->switch_row] : UINT64_MAX;
    const uint64_t waking_time =
        has_waking ? merge->waking_time + columns->waking_timestamp[merge->waking_row] : UINT64_MAX;
    const Pftrace__Event *message =
        merge->event < merge->bundle->n_event ? merge->bundle->event[merge->event] : NULL;

    if (message && message->timestamp <= MIN(switch_time, waking_time) &&
        !(has_waking && message->timestamp == waking_time && is_switch(message))) {
        merge->event++;
        visit_message(timeline, &merge->payloads, message);
    } else if (has_waking && waking_time <= switch_time) {
        visit_waking_row(timeline, merge);
    } else if (has_switch) {
        visit_switch_row(timeline, merge);
    } else {
        return false;
    }
    return true;
}

static void release_held(struct cpu_timeline *timeline, const Pftrace__Bundle *following)
{
    const Pftrace__Bundle *bundle = timeline->held->ftrace_events;
    struct merge merge = {.bundle = bundle,
                          .following = following,
                          .columns = usable_columns(timeline),
                          .payloads = {timeline->layouts, timeline->symbols, bundle->supplement,
                                       bundle->n_supplement}};

    if (bundle->lost_events)
        timeline->running_pid = TRACE_UNKNOWN_PID;
    while (visit_earliest(timeline, &merge)) {
    }
    pftrace__packet__free_unpacked(g_steal_pointer(&timeline->held), NULL);
    pftrace__packet__free_unpacked(g_steal_pointer(&timeline->held_columns), NULL);
    g_hash_table_unref(timeline->symbols);
}

static bool completes_held(const struct cpu_timeline *timeline, const Pftrace__Bundle *bundle)
{
    const Pftrace__Bundle *held = timeline->held->ftrace_events;

    return !timeline->held_columns && !held->compact_sched && bundle->compact_sched &&
           !bundle->n_event && !bundle->lost_events &&
           bundle->previous_bundle_end_timestamp == held->previous_bundle_end_timestamp;
}

void cpu_timeline_add(struct cpu_timeline *timeline, Pftrace__Packet *packet, GHashTable *symbols)
{
    if (timeline->held && completes_held(timeline, packet->ftrace_events)) {
        timeline->held_columns = packet;
        return;
    }
    if (timeline->held)
        release_held(timeline, packet->ftrace_events);
    timeline->held = packet;
    timeline->symbols = g_hash_table_ref(symbols);
}

void cpu_timeline_finish(struct cpu_timeline *timeline)
{
    if (timeline->held)
        release_held(timeline, NULL);
    g_array_unref(timeline->fields);
    g_string_free(timeline->running_name, true);
    g_free(timeline);
}
