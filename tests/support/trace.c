#include "support/trace.h"

#include <check.h>

struct loading {
    Trace *trace;
    GHashTable *track_names; /* by uuid */
};

static const char *keep(Trace *trace, const char *text)
{
    return g_string_chunk_insert_const(trace->strings, text ? text : "");
}

/* The fields follow the event in one block. */
static void add_event(const struct trace_event *event, void *data)
{
    Trace *trace = ((struct loading *)data)->trace;
    struct trace_event *copy = g_malloc(sizeof *copy + event->field_count * sizeof *event->fields);
    struct trace_field *fields = (struct trace_field *)(copy + 1);

    *copy = *event;
    copy->group = keep(trace, event->group);
    copy->name = keep(trace, event->name);
    copy->fields = fields;
    for (size_t i = 0; i < event->field_count; i++) {
        struct trace_field *field = &fields[i];

        *field = event->fields[i];
        field->name = keep(trace, field->name);
        field->type = NULL;
        if (field->text)
            field->text =
                g_string_chunk_insert_len(trace->strings, field->text, (gssize)field->size);
    }
    g_ptr_array_add(trace->events, copy);
}

static Pftrace__Packet *copy_packet(const Pftrace__Packet *packet)
{
    uint8_t *bytes = g_malloc(pftrace__packet__get_packed_size(packet) + 1);
    Pftrace__Packet *copy =
        pftrace__packet__unpack(NULL, pftrace__packet__pack(packet, bytes), bytes);

    g_free(bytes);
    return copy;
}

static void free_packet(void *packet)
{
    pftrace__packet__free_unpacked(packet, NULL);
}

static void add_track_event(struct loading *loading, const Pftrace__Packet *packet)
{
    const Pftrace__TrackEvent *message = packet->track_event;
    const struct track_event event = {
        .time = packet->timestamp,
        .track = g_hash_table_lookup(loading->track_names, &message->track_uuid),
        .type = (enum track_event_type)message->type,
        .name = message->name ? message->name : "",
        .value = message->counter_value,
        .real_value = message->double_counter_value,
    };

    if (!event.track)
        ck_abort_msg("an event comes before the descriptor of its track");
    g_ptr_array_add(loading->trace->track_events, g_memdup2(&event, sizeof event));
}

static void add_packet(const Pftrace__Packet *original, void *data)
{
    struct loading *loading = data;
    Trace *trace = loading->trace;

    if (original->ftrace_events) {
        trace->bundle_count++;
        trace->bundles_after_loss += original->ftrace_events->lost_events != 0;
        return;
    }
    Pftrace__Packet *packet = copy_packet(original);
    g_ptr_array_add(trace->packets, packet);
    if (packet->track_descriptor)
        g_hash_table_insert(loading->track_names, &packet->track_descriptor->uuid,
                            packet->track_descriptor->name);
    if (packet->track_event)
        add_track_event(loading, packet);
}

static void add_loss(const struct trace_loss *loss, void *data)
{
    Trace *trace = ((struct loading *)data)->trace;
    struct trace_loss *copy = g_memdup2(loss, sizeof *loss);

    copy->source = keep(trace, loss->source);
    copy->stage = keep(trace, loss->stage);
    g_ptr_array_add(trace->losses, copy);
}

static int compare_times(const void *left, const void *right)
{
    const uint64_t first = (*(const struct trace_event *const *)left)->time;
    const uint64_t second = (*(const struct trace_event *const *)right)->time;

    return (first > second) - (first < second);
}

Trace *trace_load_cut(const char *path)
{
    Trace *trace = g_new0(Trace, 1);
    g_autoptr(GHashTable) track_names = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct loading loading = {.trace = trace, .track_names = track_names};
    g_autoptr(GError) error = NULL;

    trace->events = g_ptr_array_new_with_free_func(g_free);
    trace->track_events = g_ptr_array_new_with_free_func(g_free);
    trace->losses = g_ptr_array_new_with_free_func(g_free);
    trace->packets = g_ptr_array_new_with_free_func(free_packet);
    trace->strings = g_string_chunk_new(BUFSIZ);
    if (!trace_read(path, &(struct trace_visitor){add_packet, add_event, &loading, add_loss},
                    &trace->summary, &error))
        ck_abort_msg("%s", error->message);
    ck_assert_uint_eq(trace->summary.unreadable_packets, 0);
    ck_assert_uint_eq(trace->summary.unreadable_events, 0);
    g_ptr_array_sort(trace->events, compare_times);
    return trace;
}

Trace *trace_load(const char *path)
{
    Trace *trace = trace_load_cut(path);

    ck_assert_msg(!trace->summary.is_cut, "%s ends in the middle of a packet", path);
    return trace;
}

void trace_free(Trace *trace)
{
    g_ptr_array_unref(trace->events);
    g_ptr_array_unref(trace->track_events);
    g_ptr_array_unref(trace->losses);
    g_ptr_array_unref(trace->packets);
    g_string_chunk_free(trace->strings);
    g_free(trace);
}

bool event_is(const struct trace_event *event, const char *name)
{
    const size_t group_length = strlen(event->group);

    if (name && strncmp(name, event->group, group_length) == 0 && name[group_length] == '/')
        name += group_length + 1;
    return !name || strcmp(name, event->name) == 0;
}

const struct trace_event *trace_next(const Trace *trace, const char *name, size_t *position)
{
    while (*position < trace->events->len) {
        const struct trace_event *event = trace->events->pdata[(*position)++];

        if (event_is(event, name))
            return event;
    }
    return NULL;
}

size_t trace_count(const Trace *trace, const char *name)
{
    size_t count = 0;

    for (size_t position = 0; trace_next(trace, name, &position);)
        count++;
    return count;
}

const struct trace_event *trace_nth(const Trace *trace, const char *name, size_t index)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, name)
        if (count++ == index)
            return event;
    ck_abort_msg("the trace has only %zu of %s", count, name ? name : "any event");
    abort();
}

/* Check records each assertion that passes, which is too slow for every field of a trace. */
static const struct trace_field *field_of(const struct trace_event *event, const char *name,
                                          bool is_text)
{
    const struct trace_field *field = trace_event_field(event, name);

    if (field && (field->text != NULL) == is_text)
        return field;
    ck_abort_msg("%s has no %s called %s", event->name, is_text ? "text" : "number", name);
    abort();
}

uint64_t event_uint(const struct trace_event *event, const char *field)
{
    return field_of(event, field, false)->number;
}

int64_t event_int(const struct trace_event *event, const char *field)
{
    return (int64_t)event_uint(event, field);
}

const char *event_text(const struct trace_event *event, const char *field)
{
    return field_of(event, field, true)->text;
}

uint64_t trace_lost(const Trace *trace, const char *stage)
{
    uint64_t total = 0;

    for (guint i = 0; i < trace->losses->len; i++) {
        const struct trace_loss *loss = trace->losses->pdata[i];

        if (!stage || strcmp(loss->stage, stage) == 0)
            total += loss->count;
    }
    return total;
}

GPtrArray *trace_track(const Trace *trace, const char *track)
{
    GPtrArray *events = g_ptr_array_new();

    for (guint i = 0; i < trace->track_events->len; i++) {
        struct track_event *event = trace->track_events->pdata[i];

        if (strcmp(event->track, track) == 0)
            g_ptr_array_add(events, event);
    }
    return events;
}
