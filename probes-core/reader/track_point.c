#include "reader/track_point.h"

enum {
    TRIGGER_NAME = BYTES_TAG(1),

    ANNOTATION = BYTES_TAG(4),
    TYPE = VARINT_TAG(9),
    TRACK_DESCRIPTOR_UUID = VARINT_TAG(11),
    NAME = BYTES_TAG(23),
    COUNTER_VALUE = VARINT_TAG(30),
    REAL_COUNTER_VALUE = FIXED64_TAG(44),

    ANNOTATION_BOOL = VARINT_TAG(2),
    ANNOTATION_UNSIGNED = VARINT_TAG(3),
    ANNOTATION_SIGNED = VARINT_TAG(4),
    ANNOTATION_REAL = FIXED64_TAG(5),
    ANNOTATION_TEXT = BYTES_TAG(6),
    ANNOTATION_NAME = BYTES_TAG(10),
};

static const struct track trigger_track = {.index = TRIGGER_TRACK_INDEX, .name = "Trigger"};
static const struct track unknown_track = {.index = UNKNOWN_TRACK_INDEX, .name = "Unknown track"};

bool track_point_parse(const struct trace_facts *facts, const struct packet *packet,
                       struct track_point *point)
{
    struct wire rest = packet->track_event;
    struct wire_field field;
    uint64_t type = 0;
    uint64_t uuid = 0;

    if (packet->trigger.at) {
        *point = (struct track_point){.track = &trigger_track,
                                      .type = POINT_INSTANT,
                                      .name = wire_find(packet->trigger, TRIGGER_NAME).bytes};
        return true;
    }
    point->name = point->arguments = (struct wire){0};
    point->value = (struct trace_field){.name = "value", .kind = TRACE_SIGNED};
    while (wire_next(&rest, &field)) {
        if (field.tag == TYPE) {
            type = field.number;
        } else if (field.tag == TRACK_DESCRIPTOR_UUID) {
            uuid = field.number;
        } else if (field.tag == NAME) {
            point->name = field.bytes;
        } else if (field.tag == ANNOTATION) {
            point->arguments = packet->track_event;
        } else if (field.tag == COUNTER_VALUE || field.tag == REAL_COUNTER_VALUE) {
            point->value.kind = field.tag == COUNTER_VALUE ? TRACE_SIGNED : TRACE_REAL;
            point->value.number = field.number;
        }
    }
    const struct track *track = g_hash_table_lookup(facts->tracks, &uuid);
    point->track = track ? track : &unknown_track;
    point->type = (enum point_type)type;
    return rest.at == rest.end && type >= POINT_BEGIN && type <= POINT_COUNTER;
}

static void parse_argument(struct wire bytes, struct wire *name, struct trace_field *value)
{
    struct wire_field field;

    *name = (struct wire){0};
    *value = (struct trace_field){.kind = TRACE_TEXT, .text = ""};
    while (wire_next(&bytes, &field)) {
        if (field.tag == ANNOTATION_NAME)
            *name = field.bytes;
        else if (field.tag == ANNOTATION_TEXT)
            *value = (struct trace_field){.kind = TRACE_TEXT,
                                          .text = (const char *)field.bytes.at,
                                          .size = wire_size(field.bytes)};
        else if (field.tag == ANNOTATION_SIGNED)
            *value = (struct trace_field){.kind = TRACE_SIGNED, .number = field.number};
        else if (field.tag == ANNOTATION_UNSIGNED || field.tag == ANNOTATION_BOOL)
            *value = (struct trace_field){.kind = TRACE_UNSIGNED, .number = field.number};
        else if (field.tag == ANNOTATION_REAL)
            *value = (struct trace_field){.kind = TRACE_REAL, .number = field.number};
    }
}

bool track_point_next_argument(struct wire *arguments, struct wire *name, struct trace_field *value)
{
    struct wire_field field;

    while (wire_next(arguments, &field)) {
        if (field.tag == ANNOTATION) {
            parse_argument(field.bytes, name, value);
            return true;
        }
    }
    return false;
}
