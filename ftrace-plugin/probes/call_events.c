#include "probes/call_events.h"

#include "encode/seen_ids.h"
#include "trace_fields.h"

/* Like the groups that a session has in the kernel. */
#define ARGUMENTS_GROUP "probesd_uprobes"

enum {
    BUNDLE_SIZE = 32 * 1024,
    /* For the tags, lengths and numbers of a bundle, an event or an argument. */
    FRAMING_ROOM = 96,
};

/* The events of one CPU that have yet to be written. */
struct cpu_bundle {
    GByteArray *bytes;
    GHashTable *types; /* the names of those that it has described */
    uint64_t count;
    uint64_t last_time;
    uint64_t previous_end;
};

struct call_events {
    struct spans *spans;
    GArray *bundles; /* by CPU */
    uint32_t epoch;
    struct seen_ids seen;
};

/* An event that is being added. */
struct draft {
    struct cpu_bundle *bundle;
    struct probesd_writer writer;
    uint8_t *event;
};

static void clear_bundle(void *data)
{
    struct cpu_bundle *bundle = data;

    g_clear_pointer(&bundle->bytes, g_byte_array_unref);
    g_clear_pointer(&bundle->types, g_hash_table_unref);
}

struct call_events *call_events_new(struct spans *spans)
{
    struct call_events *events = g_new0(struct call_events, 1);

    events->spans = spans;
    events->bundles = g_array_new(false, true, sizeof(struct cpu_bundle));
    events->seen.source = spans->source;
    g_array_set_clear_func(events->bundles, clear_bundle);
    return events;
}

void call_events_free(struct call_events *events)
{
    g_array_unref(events->bundles);
    g_free(events);
}

static void write_bundle(struct call_events *events, uint32_t cpu)
{
    struct cpu_bundle *bundle = &g_array_index(events->bundles, struct cpu_bundle, cpu);
    struct probesd_source *source = events->spans->source;
    struct probesd_writer *writer = events->spans->writer;

    if (!bundle->count)
        return;
    if (probesd_begin_packet(writer, bundle->bytes->len + FRAMING_ROOM)) {
        uint8_t *nested = probesd_begin_nested(writer, PACKET_FTRACE_EVENTS);

        probesd_put_uint(writer, BUNDLE_CPU, cpu);
        probesd_put_uint(writer, BUNDLE_PREVIOUS_BUNDLE_END_TIMESTAMP, bundle->previous_end);
        if (probesd_has_room(writer, bundle->bytes->len))
            writer->cursor = mempcpy(writer->cursor, bundle->bytes->data, bundle->bytes->len);
        probesd_end_nested(writer, nested);
        probesd_end_packet(writer);
        probesd_count_events(writer, bundle->count, 0);
        events->spans->event_count += bundle->count;
    } else {
        source->host->report_loss(source, bundle->last_time, (int32_t)cpu, "output buffer",
                                  bundle->count);
    }
    if (events->epoch != writer->epoch)
        seen_ids_forget(&events->seen);
    events->epoch = writer->epoch;
    bundle->previous_end = bundle->last_time;
    bundle->count = 0;
    g_byte_array_set_size(bundle->bytes, 0);
    g_hash_table_remove_all(bundle->types);
}

static enum number_style style_at(const struct arguments *arguments, guint index)
{
    return g_array_index(arguments->styles, enum number_style, index);
}

static void put_type(struct probesd_writer *writer, const char *name,
                     const struct arguments *arguments)
{
    uint8_t *type = probesd_begin_nested(writer, BUNDLE_TYPES);

    probesd_put_string(writer, EVENT_TYPE_GROUP, ARGUMENTS_GROUP);
    probesd_put_string(writer, EVENT_TYPE_NAME, name);
    for (guint i = 0; i < arguments->list->len; i++) {
        const struct probesd_argument *argument =
            &g_array_index(arguments->list, struct probesd_argument, i);
        uint8_t *field = probesd_begin_nested(writer, EVENT_TYPE_FIELDS);

        probesd_put_string(writer, EVENT_TYPE_FIELD_NAME, argument->name);
        probesd_put_uint(writer, EVENT_TYPE_FIELD_KIND,
                         argument->text                                ? FIELD_KIND_TEXT
                         : style_at(arguments, i) == STYLE_HEXADECIMAL ? FIELD_KIND_HEXADECIMAL
                                                                       : FIELD_KIND_NUMBER);
        probesd_put_uint(writer, EVENT_TYPE_FIELD_IS_SIGNED,
                         style_at(arguments, i) == STYLE_SIGNED);
        probesd_end_nested(writer, field);
    }
    probesd_end_nested(writer, type);
}

/* An event with arguments has a `name`, and each bundle describes its type. */
static struct draft begin_event(struct call_events *events, const struct queued_event *event,
                                const char *name, size_t room)
{
    if (events->bundles->len <= event->cpu)
        g_array_set_size(events->bundles, event->cpu + 1);
    struct draft draft = {.bundle = &g_array_index(events->bundles, struct cpu_bundle, event->cpu)};
    if (!draft.bundle->bytes) {
        draft.bundle->bytes = g_byte_array_new();
        draft.bundle->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    GByteArray *bytes = draft.bundle->bytes;

    room += FRAMING_ROOM;
    if (bytes->len + room > BUNDLE_SIZE)
        write_bundle(events, event->cpu);
    g_byte_array_set_size(bytes, bytes->len + (guint)room);
    draft.writer.limit = bytes->data + bytes->len;
    draft.writer.cursor = draft.writer.limit - room;
    if (name && !g_hash_table_contains(draft.bundle->types, name)) {
        put_type(&draft.writer, name, &events->spans->arguments);
        g_hash_table_add(draft.bundle->types, g_strdup(name));
    }
    draft.event = probesd_begin_nested(&draft.writer, name ? BUNDLE_EVENT : BUNDLE_PROBE_EVENT);
    probesd_put_uint(&draft.writer, EVENT_TIMESTAMP, event->record.time);
    probesd_put_int(&draft.writer, EVENT_PID, event->thread);
    draft.bundle->last_time = event->record.time;
    note_thread(&events->seen, event->thread);
    return draft;
}

static void end_event(struct draft *draft, uint8_t *payload)
{
    GByteArray *bytes = draft->bundle->bytes;

    probesd_end_nested(&draft->writer, payload);
    probesd_end_nested(&draft->writer, draft->event);
    g_byte_array_set_size(bytes, (guint)(draft->writer.cursor - bytes->data));
    draft->bundle->count++;
}

void call_events_add_edge(struct call_events *events, const struct queued_event *event,
                          const char *function, enum call_edge edge, uint64_t duration)
{
    struct draft draft = begin_event(events, event, NULL, strlen(function));
    uint8_t *payload = probesd_begin_nested(&draft.writer, EVENT_KPROBE_EVENT);

    probesd_put_string(&draft.writer, KPROBE_EVENT_NAME, function);
    probesd_put_uint(&draft.writer, KPROBE_EVENT_TYPE, edge);
    if (duration != NO_DURATION)
        probesd_put_uint(&draft.writer, KPROBE_EVENT_DURATION_NS, duration);
    end_event(&draft, payload);
}

void call_events_add_arguments(struct call_events *events, const struct queued_event *event,
                               const char *name)
{
    struct arguments *gathered = &events->spans->arguments;
    const struct probesd_argument *arguments = (void *)gathered->list->data;
    size_t room = FRAMING_ROOM + 2 * strlen(name);

    for (guint i = 0; i < gathered->list->len; i++)
        room += FRAMING_ROOM + 2 * strlen(arguments[i].name) +
                (arguments[i].text ? strlen(arguments[i].text) : 0);
    struct draft draft = begin_event(events, event, name, room);
    struct probesd_writer *writer = &draft.writer;
    uint8_t *payload = probesd_begin_nested(writer, EVENT_GENERIC);

    probesd_put_string(writer, KEY_VALUE_EVENT_EVENT_NAME, name);
    for (guint i = 0; i < gathered->list->len; i++) {
        uint8_t *field = probesd_begin_nested(writer, KEY_VALUE_EVENT_FIELD);

        probesd_put_string(writer, KEY_VALUE_EVENT_FIELD_NAME, arguments[i].name);
        if (arguments[i].text)
            probesd_put_string(writer, KEY_VALUE_EVENT_FIELD_STR_VALUE, arguments[i].text);
        else
            probesd_put_int(writer,
                            style_at(gathered, i) != STYLE_SIGNED ? KEY_VALUE_EVENT_FIELD_UINT_VALUE
                                                                  : KEY_VALUE_EVENT_FIELD_INT_VALUE,
                            arguments[i].number);
        probesd_end_nested(writer, field);
    }
    end_event(&draft, payload);
    arguments_reset(gathered);
}

void call_events_flush(struct call_events *events)
{
    for (guint cpu = 0; cpu < events->bundles->len; cpu++)
        write_bundle(events, cpu);
    seen_ids_publish(&events->seen);
}
