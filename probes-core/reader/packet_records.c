#include "reader/packet_records.h"

#include "lib/cpus.h"
#include "reader/unpack_allocator.h"

/* Fields that only Perfetto writes. */
enum {
    PERFETTO_TRACK_EVENT_NAME_IID = 10,
    PERFETTO_ANNOTATION_BOOL_VALUE = 2,
    PERFETTO_ANNOTATION_UINT_VALUE = 3,
    PERFETTO_ANNOTATION_DOUBLE_VALUE = 5,
    PERFETTO_PERF_SAMPLE_RECORDS_LOST = 17,
};

static const struct track trigger_track = {.index = TRIGGER_TRACK_INDEX, .name = "Trigger"};
static const struct track unknown_track = {.index = UNKNOWN_TRACK_INDEX, .name = "Unknown track"};

void packet_records_init(struct packet_records *records, const struct trace_facts *facts,
                         struct stack_pool *strings, struct reading_status *status)
{
    *records = (struct packet_records){facts, strings, status,
                                       g_hash_table_new_full(NULL, NULL, NULL, g_free), NULL};
}

void packet_records_clear(struct packet_records *records)
{
    g_hash_table_unref(records->wakings);
    pftrace__packet__free_unpacked(records->stats, NULL);
}

static void parse_argument(struct wire bytes, struct wire *name, struct trace_field *value)
{
    struct wire_field field;

    *name = (struct wire){0};
    *value = (struct trace_field){.kind = TRACE_TEXT, .text = ""};
    while (wire_next(&bytes, &field)) {
        if (field.tag == BYTES_TAG(ANNOTATION_NAME))
            *name = field.bytes;
        else if (field.tag == BYTES_TAG(ANNOTATION_STRING_VALUE))
            *value = (struct trace_field){.kind = TRACE_TEXT,
                                          .text = (const char *)field.bytes.at,
                                          .size = wire_size(field.bytes)};
        else if (field.tag == VARINT_TAG(ANNOTATION_INT_VALUE))
            *value = (struct trace_field){.kind = TRACE_SIGNED, .number = field.number};
        else if (field.tag == VARINT_TAG(PERFETTO_ANNOTATION_UINT_VALUE) ||
                 field.tag == VARINT_TAG(PERFETTO_ANNOTATION_BOOL_VALUE))
            *value = (struct trace_field){.kind = TRACE_UNSIGNED, .number = field.number};
        else if (field.tag == FIXED64_TAG(PERFETTO_ANNOTATION_DOUBLE_VALUE))
            *value = (struct trace_field){.kind = TRACE_REAL, .number = field.number};
    }
}

bool track_point_next_argument(struct wire *arguments, struct wire *name, struct trace_field *value)
{
    struct wire_field field;

    while (wire_next(arguments, &field)) {
        if (field.tag == BYTES_TAG(TRACK_EVENT_ANNOTATIONS)) {
            parse_argument(field.bytes, name, value);
            return true;
        }
    }
    return false;
}

static void decode_loss(const struct packet_records *records, uint64_t time,
                        struct trace_record *record)
{
    struct trace_loss *loss = &record->loss;
    struct trace_field value;
    struct wire name;

    record->kind = RECORD_LOSS;
    *loss = (struct trace_loss){.time = time, .source = "", .stage = "", .cpu = -1};
    while (track_point_next_argument(&record->point.arguments, &name, &value)) {
        if (wire_is(name, "source"))
            loss->source = stack_pool_string(records->strings, wire_of(value.text, value.size));
        else if (wire_is(name, "stage"))
            loss->stage = stack_pool_string(records->strings, wire_of(value.text, value.size));
        else if (wire_is(name, "cpu"))
            loss->cpu = (int32_t)value.number;
        else if (wire_is(name, "count"))
            loss->count = value.number;
    }
}

static bool decode_point(const struct packet_records *records, const struct packet *packet,
                         const struct interned *interned, struct track_point *point)
{
    struct wire rest = packet->record;
    struct wire_field field;
    bool has_uuid = false;
    bool has_name_id = false;
    uint64_t type = 0;
    uint64_t uuid = 0;

    *point = (struct track_point){.value = {.name = "value", .kind = TRACE_SIGNED}};
    while (wire_next(&rest, &field)) {
        switch (field.tag) {
        case VARINT_TAG(TRACK_EVENT_TYPE):
            type = field.number;
            break;
        case VARINT_TAG(TRACK_EVENT_TRACK_UUID):
            uuid = field.number;
            has_uuid = true;
            break;
        case BYTES_TAG(TRACK_EVENT_NAME):
            point->name = field.bytes;
            break;
        case VARINT_TAG(PERFETTO_TRACK_EVENT_NAME_IID):
            has_name_id = true;
            break;
        case BYTES_TAG(TRACK_EVENT_ANNOTATIONS):
            point->arguments = packet->record;
            break;
        case VARINT_TAG(TRACK_EVENT_CALLSTACK_IID):
            point->stack = interned_stack(interned, field.number);
            break;
        case FIXED64_TAG(TRACK_EVENT_DOUBLE_COUNTER_VALUE):
        case VARINT_TAG(TRACK_EVENT_COUNTER_VALUE):
            point->value.kind = (field.tag & 7) == WIRE_VARINT ? TRACE_SIGNED : TRACE_REAL;
            point->value.number = field.number;
            break;
        default:
            break;
        }
    }
    if (has_name_id || (!has_uuid && (packet->needs_state || packet->defaults.at))) {
        records->status->sdk_events++;
        return false;
    }
    const struct track *track = g_hash_table_lookup(records->facts->tracks, &uuid);
    const bool is_sound = rest.at == rest.end && type >= POINT_BEGIN && type <= POINT_COUNTER;
    point->track = track ? track : &unknown_track;
    point->type = (enum point_type)type;
    records->status->unreadable_events += !is_sound;
    return is_sound;
}

static void decode_perf_sample(struct wire message, const struct interned *interned, uint64_t time,
                               struct trace_record *record)
{
    struct stack_sample *sample = &record->sample;
    struct wire_field field;
    uint64_t lost = 0;

    *sample = (struct stack_sample){
        .kind = SAMPLE_CPU, .source = interned->timebase, .cpu = -1, .weight = interned->cpu_time};
    while (wire_next(&message, &field)) {
        if (field.tag == VARINT_TAG(PERF_SAMPLE_CPU))
            sample->cpu = field.number < MAX_CPUS ? (int32_t)field.number : -1;
        else if (field.tag == VARINT_TAG(PERF_SAMPLE_PID))
            sample->process = (int32_t)field.number;
        else if (field.tag == VARINT_TAG(PERF_SAMPLE_TID))
            sample->thread = (int32_t)field.number;
        else if (field.tag == VARINT_TAG(PERF_SAMPLE_CALLSTACK_IID))
            sample->stack = interned_stack(interned, field.number);
        else if (field.tag == VARINT_TAG(PERF_SAMPLE_CPU_TIME))
            sample->weight = field.number;
        else if (field.tag == VARINT_TAG(PERFETTO_PERF_SAMPLE_RECORDS_LOST))
            lost = field.number;
    }
    record->kind = lost ? RECORD_LOSS : RECORD_SAMPLE;
    record->loss = (struct trace_loss){time, "linux.perf", "kernel buffer", sample->cpu, lost};
}

static void decode_waking(const struct packet_records *records, struct wire waking, uint64_t time,
                          struct stack_sample *sample)
{
    sample->kind = SAMPLE_WAKING;
    sample->waking = (struct sample_waking){
        .time = time,
        .process = sample->process,
        .thread = sample->thread,
        .name = sample->name,
        .wakee = (int32_t)wire_number(waking, STACK_SAMPLE_WAKING_WAKEE_TID),
        .in_interrupt = wire_number(waking, STACK_SAMPLE_WAKING_IN_INTERRUPT) != 0,
        .stack = sample->stack};
    g_hash_table_insert(records->wakings, GINT_TO_POINTER(sample->waking.wakee),
                        g_memdup2(&sample->waking, sizeof sample->waking));
}

static void decode_block(const struct packet_records *records, struct wire block, uint64_t time,
                         struct stack_sample *sample)
{
    const struct sample_waking *waking =
        g_hash_table_lookup(records->wakings, GINT_TO_POINTER(sample->thread));

    sample->kind = SAMPLE_BLOCK;
    sample->block = (struct sample_block){
        .start = time - MIN(wire_number(block, STACK_SAMPLE_BLOCK_AGE), time),
        .duration = wire_number(block, STACK_SAMPLE_BLOCK_DURATION),
        .left_out = wire_number(block, STACK_SAMPLE_BLOCK_LEFT_OUT),
        .state = (char)wire_number(block, STACK_SAMPLE_BLOCK_STATE),
        .began_earlier = wire_number(block, STACK_SAMPLE_BLOCK_BEGAN_EARLIER) != 0,
        .is_unfinished = wire_number(block, STACK_SAMPLE_BLOCK_IS_UNFINISHED) != 0,
        .has_waking = waking && wire_number(block, STACK_SAMPLE_BLOCK_HAS_WAKING)};
    if (waking && sample->block.has_waking)
        sample->waking = *waking;
    g_hash_table_remove(records->wakings, GINT_TO_POINTER(sample->thread));
}

static void decode_stack_sample(const struct packet_records *records, struct wire message,
                                const struct interned *interned, uint64_t time,
                                struct stack_sample *sample)
{
    const struct wire task = wire_bytes(message, STACK_SAMPLE_TASK_CONTEXT);
    const struct wire block = wire_bytes(message, STACK_SAMPLE_BLOCK);
    const struct wire waking = wire_bytes(message, STACK_SAMPLE_WAKING);
    const struct wire event = wire_bytes(message, STACK_SAMPLE_EVENT);

    *sample = (struct stack_sample){
        .kind = event.at ? SAMPLE_EVENT : SAMPLE_OTHER,
        .source = interned->stack_source,
        .cpu = -1,
        .process = (int32_t)wire_number(task, STACK_SAMPLE_TASK_PID),
        .thread = (int32_t)wire_number(task, STACK_SAMPLE_TASK_TID),
        .weight = wire_number(message, STACK_SAMPLE_PRIMARY_WEIGHT),
        .stack = interned_stack(interned, wire_number(message, STACK_SAMPLE_CALLSTACK_IID)),
        .event = event};
    sample->name = facts_thread_name(records->facts, sample->thread, time);
    if (block.at)
        decode_block(records, block, time, sample);
    else if (waking.at)
        decode_waking(records, waking, time, sample);
}

static bool decode_stats(struct packet_records *records, struct wire packet)
{
    pftrace__packet__free_unpacked(records->stats, NULL);
    records->stats = wire_size(packet) <= MAX_DESCRIPTION_SIZE
                         ? pftrace__packet__unpack(UNPACK_ALLOCATOR, wire_size(packet), packet.at)
                         : NULL;
    records->status->unreadable_packets += !records->stats;
    return records->stats;
}

bool packet_records_decode(struct packet_records *records, const struct packet *packet,
                           const struct interned *interned, uint64_t time,
                           struct trace_record *record)
{
    switch (packet->record_field) {
    case PACKET_TRIGGER:
        record->kind = RECORD_POINT;
        record->point = (struct track_point){.track = &trigger_track,
                                             .type = POINT_INSTANT,
                                             .name = wire_bytes(packet->record, TRIGGER_NAME)};
        return true;
    case PACKET_TRACK_EVENT:
        record->kind = RECORD_POINT;
        if (!decode_point(records, packet, interned, &record->point))
            return false;
        if (record->point.track->has_losses)
            decode_loss(records, time, record);
        return true;
    case PACKET_PERF_SAMPLE:
        decode_perf_sample(packet->record, interned, time, record);
        record->sample.name = facts_thread_name(records->facts, record->sample.thread, time);
        /* Perfetto also writes these to report on itself. */
        return record->kind == RECORD_LOSS ||
               wire_find(packet->record, VARINT_TAG(PERF_SAMPLE_TID)).tag;
    case PACKET_STACK_SAMPLE:
        record->kind = RECORD_SAMPLE;
        decode_stack_sample(records, packet->record, interned, time, &record->sample);
        return true;
    default:
        if (!decode_stats(records, packet->whole))
            return false;
        record->kind = RECORD_STATS;
        record->stats = records->stats;
        return true;
    }
}
