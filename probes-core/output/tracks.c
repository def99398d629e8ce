#include "output/tracks.h"

#include "lib/varint.h"
#include "output/writer.h"
#include "trace_fields.h"

enum {
    /* Room for the tags, lengths and numbers of one event or one argument. */
    FRAMING_ROOM = 96,
    SET_ID_BITS = 12,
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

/* Opens the event's packet, after one that describes the track if this epoch has had none. */
static uint8_t *begin_event(struct probesd_writer *writer, const struct probesd_track *track,
                            uint64_t time, uint32_t type, size_t room)
{
    uint32_t *described = described_in(writer_of(writer), track);

    while (writer_begin_packet(writer, track->room + room) && *described != writer->epoch) {
        *described = writer->epoch;
        put_descriptor(writer, track);
        if (writer_end_packet(writer))
            writer_of(writer)->packets--;
    }
    probesd_put_uint(writer, PACKET_TIMESTAMP, time);
    uint8_t *event = probesd_begin_nested(writer, PACKET_TRACK_EVENT);
    probesd_put_uint(writer, TRACK_EVENT_TYPE, type);
    probesd_put_uint(writer, TRACK_EVENT_TRACK_UUID, track->uuid);
    return event;
}

static void end_event(struct probesd_writer *writer, uint8_t *event)
{
    probesd_end_nested(writer, event);
    writer_end_packet(writer);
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

void track_write_event(struct probesd_writer *writer, const struct probesd_track *track,
                       uint64_t time, enum probesd_event_kind kind, const char *name,
                       const struct probesd_argument *arguments, size_t argument_count)
{
    size_t room = name ? strlen(name) : 0;

    for (size_t i = 0; i < argument_count; i++)
        room += FRAMING_ROOM + strlen(arguments[i].name) +
                (arguments[i].text ? strlen(arguments[i].text) : 0);
    uint8_t *event = begin_event(writer, track, time, kind, room);
    if (name)
        probesd_put_string(writer, TRACK_EVENT_NAME, name);
    for (size_t i = 0; i < argument_count; i++)
        put_argument(writer, &arguments[i]);
    end_event(writer, event);
}
