#include "output/tracks.h"

#include "lib/varint.h"
#include "output/digest.h"
#include "output/stacks.h"
#include "output/writer.h"
#include "trace_fields.h"

enum {
    /* Room for the tags, lengths and numbers of one event or one argument. */
    FRAMING_ROOM = 96,
    SET_ID_BITS = 12,
    /* Of the uuid of a track that has a key: seven bytes as a varint. */
    KEYED_UUID_BITS = 49,
};

struct probesd_track {
    uint64_t uuid;
    uint32_t index;
    enum probesd_track_kind kind;
    size_t room; /* for its descriptor and the frame of one event */
    char name[];
};

struct track_set {
    uint32_t id;
    uint32_t count;
    GHashTable *counters;
    GHashTable *slices;
};

static uint64_t uuid_base;

void tracks_share_trace(void)
{
    uuid_base = (uint64_t)g_random_int() << 32;
}

struct track_set *track_set_new(uint32_t id)
{
    struct track_set *set = g_new0(struct track_set, 1);

    set->id = id;
    set->counters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    set->slices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return set;
}

void track_set_free(struct track_set *set)
{
    g_hash_table_unref(set->counters);
    g_hash_table_unref(set->slices);
    g_free(set);
}

const struct probesd_track *track_set_get(struct track_set *set, const char *name,
                                          enum probesd_track_kind kind)
{
    GHashTable *tracks = kind == PROBESD_TRACK_COUNTER ? set->counters : set->slices;
    struct probesd_track *track = g_hash_table_lookup(tracks, name);

    if (!track) {
        const size_t name_size = strlen(name) + 1;

        track = g_malloc(sizeof *track + name_size);
        track->index = set->count++;
        track->uuid = uuid_base ^ ((uint64_t)track->index << SET_ID_BITS | set->id);
        track->kind = kind;
        track->room = name_size + (size_t)2 * FRAMING_ROOM;
        memcpy(track->name, name, name_size);
        g_hash_table_insert(tracks, track->name, track);
    }
    return track;
}

static inline uint32_t *described_in(const struct writer *writer, const struct probesd_track *track)
{
    if (UNLIKELY(track->index >= writer->track_epochs->len))
        g_array_set_size(writer->track_epochs, track->index + 1);
    return &g_array_index(writer->track_epochs, uint32_t, track->index);
}

static void put_descriptor(struct probesd_writer *writer, const struct probesd_track *track)
{
    uint8_t *descriptor = probesd_begin_nested(writer, PACKET_TRACK_DESCRIPTOR);

    probesd_put_uint(writer, TRACK_DESCRIPTOR_UUID, track->uuid);
    probesd_put_string(writer, TRACK_DESCRIPTOR_NAME, track->name);
    if (track->kind == PROBESD_TRACK_COUNTER)
        probesd_put_string(writer, TRACK_DESCRIPTOR_COUNTER, "");
    probesd_end_nested(writer, descriptor);
}

static uint8_t *put_event_head(struct probesd_writer *writer, uint64_t uuid, uint64_t time,
                               uint32_t type)
{
    probesd_put_uint(writer, PACKET_TIMESTAMP, time);
    if (UNLIKELY(type & PROBESD_EVENT_IS_LATE))
        probesd_put_uint(writer, PACKET_IS_LATE, true);
    uint8_t *event = probesd_begin_nested(writer, PACKET_TRACK_EVENT);
    probesd_put_uint(writer, TRACK_EVENT_TYPE, type & ~(uint32_t)PROBESD_EVENT_IS_LATE);
    probesd_put_uint(writer, TRACK_EVENT_TRACK_UUID, uuid);
    return event;
}

/* Opens the event's packet, after one that describes the track if this epoch has had none. */
static uint8_t *begin_event(struct probesd_writer *writer, const struct probesd_track *track,
                            uint64_t time, uint32_t type, size_t room)
{
    uint32_t *described = described_in(writer_of(writer), track);

    while (writer_begin_packet(writer, track->room + room) && *described != writer->epoch) {
        *described = writer->epoch;
        put_descriptor(writer, track);
        end_preparing_packet(writer);
    }
    return put_event_head(writer, track->uuid, time, type);
}

static void end_event(struct probesd_writer *writer, uint8_t *event)
{
    probesd_end_nested(writer, event);
    writer->host->end_packet(writer);
}

void track_write_counter(struct probesd_writer *writer, const struct probesd_track *track,
                         uint64_t time, int64_t value)
{
    uint8_t *at = *described_in(writer_of(writer), track) == writer->epoch
                      ? writer_begin_short(writer_of(writer))
                      : NULL;

    if (UNLIKELY(!at)) {
        uint8_t *event = begin_event(writer, track, time, TRACK_EVENT_TYPE_COUNTER, 0);

        probesd_put_int(writer, TRACK_EVENT_COUNTER_VALUE, value);
        end_event(writer, event);
        return;
    }
    at = put_varint(probesd_encode_tag(at, PACKET_TIMESTAMP, PROBESD_WIRE_VARINT), time, PORTABLE);
    uint8_t *const event = probesd_encode_tag(at, PACKET_TRACK_EVENT, PROBESD_WIRE_BYTES) + 1;
    at = probesd_encode_varint(probesd_encode_tag(event, TRACK_EVENT_TYPE, PROBESD_WIRE_VARINT),
                               TRACK_EVENT_TYPE_COUNTER);
    at = probesd_encode_varint(probesd_encode_tag(at, TRACK_EVENT_TRACK_UUID, PROBESD_WIRE_VARINT),
                               track->uuid);
    at = put_likely_small(probesd_encode_tag(at, TRACK_EVENT_COUNTER_VALUE, PROBESD_WIRE_VARINT),
                          (uint64_t)value, PORTABLE);
    event[-1] = (uint8_t)(at - event);
    writer_end_short(writer_of(writer), at);
}

void track_write_real_counter(struct probesd_writer *writer, const struct probesd_track *track,
                              uint64_t time, double value)
{
    uint8_t *event = begin_event(writer, track, time, TRACK_EVENT_TYPE_COUNTER, 0);

    probesd_put_double(writer, TRACK_EVENT_DOUBLE_COUNTER_VALUE, value);
    end_event(writer, event);
}

static void put_argument(struct probesd_writer *writer, const struct probesd_argument *argument)
{
    uint8_t *annotation = probesd_begin_nested(writer, TRACK_EVENT_ANNOTATIONS);

    probesd_put_string(writer, ANNOTATION_NAME, argument->name);
    if (argument->text)
        probesd_put_string(writer, ANNOTATION_STRING_VALUE, argument->text);
    else
        probesd_put_int(writer, ANNOTATION_INT_VALUE, argument->number);
    probesd_end_nested(writer, annotation);
}

static size_t details_room(const char *name, const struct probesd_argument *arguments, size_t count)
{
    size_t room = name ? strlen(name) : 0;

    for (size_t i = 0; i < count; i++)
        room += FRAMING_ROOM + strlen(arguments[i].name) +
                (arguments[i].text ? strlen(arguments[i].text) : 0);
    return room;
}

static void put_details(struct probesd_writer *writer, const char *name,
                        const struct probesd_argument *arguments, size_t count)
{
    if (name)
        probesd_put_string(writer, TRACK_EVENT_NAME, name);
    for (size_t i = 0; i < count; i++)
        put_argument(writer, &arguments[i]);
}

void track_write_event(struct probesd_writer *writer, const struct probesd_track *track,
                       uint64_t time, enum probesd_event_kind kind, const char *name,
                       const struct probesd_argument *arguments, size_t argument_count)
{
    uint8_t *event =
        begin_event(writer, track, time, kind, details_room(name, arguments, argument_count));

    put_details(writer, name, arguments, argument_count);
    end_event(writer, event);
}

/* It is the same in every process, because Perfetto takes a second uuid for a thread's own track to
 * mean a new thread. */
static uint64_t uuid_of(const struct probesd_track_key *key, bool is_counter)
{
    uint64_t digest = digest_number((uint32_t)key->pid, (uint32_t)key->tid);

    if (key->name)
        digest = digest_number(digest_text(digest, key->name), key->lane * 2 + is_counter);
    return digest >> (64 - KEYED_UUID_BITS) | UINT64_C(1) << (KEYED_UUID_BITS - 1);
}

static void put_keyed_descriptor(struct probesd_writer *writer, const struct probesd_track_key *key,
                                 bool is_counter)
{
    const struct probesd_track_key owner = {.pid = key->pid, .tid = key->tid};
    uint8_t *descriptor = probesd_begin_nested(writer, PACKET_TRACK_DESCRIPTOR);

    probesd_put_uint(writer, TRACK_DESCRIPTOR_UUID, uuid_of(key, is_counter));
    if (key->name) {
        probesd_put_string(writer, TRACK_DESCRIPTOR_NAME, key->name);
        if (key->pid)
            probesd_put_uint(writer, TRACK_DESCRIPTOR_PARENT_UUID, uuid_of(&owner, false));
        if (is_counter)
            probesd_put_string(writer, TRACK_DESCRIPTOR_COUNTER, "");
    } else if (key->pid && key->tid) {
        uint8_t *thread = probesd_begin_nested(writer, TRACK_DESCRIPTOR_THREAD);

        probesd_put_int(writer, TRACK_DESCRIPTOR_THREAD_PID, key->pid);
        probesd_put_int(writer, TRACK_DESCRIPTOR_THREAD_TID, key->tid);
        probesd_end_nested(writer, thread);
    } else if (key->pid) {
        uint8_t *process = probesd_begin_nested(writer, TRACK_DESCRIPTOR_PROCESS);

        probesd_put_int(writer, TRACK_DESCRIPTOR_PROCESS_PID, key->pid);
        probesd_end_nested(writer, process);
    }
    probesd_end_nested(writer, descriptor);
}

/* Like begin_event. A named track of a thread or a process follows its owner's descriptor. */
static uint8_t *begin_keyed_event(struct probesd_writer *writer,
                                  const struct probesd_track_key *key, uint64_t time, uint32_t type,
                                  size_t room, const struct probesd_stack *stack)
{
    const struct probesd_track_key owner = {.pid = key->pid, .tid = key->tid};
    const bool is_counter = type == TRACK_EVENT_TYPE_COUNTER;
    const uint64_t uuid = uuid_of(key, is_counter);
    uint64_t stack_id;

    room += (key->name ? strlen(key->name) : 0) + (size_t)2 * FRAMING_ROOM;
    for (;; end_preparing_packet(writer)) {
        stack_id = stack_service.begin_packet(writer, room, stack);
        if (!writer->cursor)
            break;
        if (key->pid && interner_add_track(writer_interner(writer), uuid_of(&owner, false)))
            put_keyed_descriptor(writer, &owner, false);
        else if (interner_add_track(writer_interner(writer), uuid))
            put_keyed_descriptor(writer, key, is_counter);
        else
            break;
    }
    uint8_t *event = put_event_head(writer, uuid, time, type);
    if (stack_id)
        probesd_put_uint(writer, TRACK_EVENT_CALLSTACK_IID, stack_id);
    return event;
}

static void write_keyed_event(struct probesd_writer *writer, const struct probesd_track_key *track,
                              uint64_t time, enum probesd_event_kind kind, const char *name,
                              const struct probesd_argument *arguments, size_t argument_count,
                              const struct probesd_stack *stack)
{
    uint8_t *event = begin_keyed_event(writer, track, time, kind,
                                       details_room(name, arguments, argument_count), stack);

    put_details(writer, name, arguments, argument_count);
    end_event(writer, event);
}

static void write_keyed_counter(struct probesd_writer *writer,
                                const struct probesd_track_key *track, uint64_t time, int64_t value)
{
    struct probesd_track_key named = *track;

    /* A thread's own track cannot hold a counter. */
    named.name = track->name ? track->name : "";
    uint8_t *event = begin_keyed_event(writer, &named, time, TRACK_EVENT_TYPE_COUNTER, 0, NULL);
    probesd_put_int(writer, TRACK_EVENT_COUNTER_VALUE, value);
    end_event(writer, event);
}

const struct probesd_track_service track_service = {
    .size = sizeof track_service,
    .event = write_keyed_event,
    .counter = write_keyed_counter,
};
