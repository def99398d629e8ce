#include "reports/dump/value_lines.h"

enum {
    /* Fields from here up are probesd's own, and are for its reports. */
    FIRST_OWN_FIELD = PROCESS_STATS_FAULTS,
};

struct key_name {
    const char *name;
    uint32_t key;
};

#define COUNTER(key, name, number) {key, number},
static const struct key_name meminfo_names[] = {
#include "meminfo-counters.inc"
    {0}};
static const struct key_name vmstat_names[] = {
#include "vmstat-counters.inc"
    {0}};
#undef COUNTER
static const struct key_name pressure_names[] = {{"cpu_some", 1},
                                                 {"cpu_full", 2},
                                                 {"io_some", 3},
                                                 {"io_full", 4},
                                                 {"memory_some", 5},
                                                 {"memory_full", 6},
                                                 {0}};

/* A line in the making. */
struct draft {
    struct value_line line;
    GArray *fields;
    GStringChunk *names;
    value_line_fn *show;
    void *data;
};

static struct trace_field number_field(const char *name, enum trace_value_kind kind,
                                       uint64_t number)
{
    return (struct trace_field){.name = name, .kind = kind, .number = number};
}

static struct trace_field text_field(const char *name, struct wire text)
{
    return (struct trace_field){
        .name = name, .kind = TRACE_TEXT, .text = (const char *)text.at, .size = wire_size(text)};
}

static size_t describe_block(const struct stack_sample *sample, struct trace_field *fields)
{
    const struct sample_waking *waking = &sample->waking;
    size_t count = 0;

    fields[count++] = text_field("state", wire_of(&sample->block.state, sample->block.state != 0));
    if (sample->block.began_earlier)
        fields[count++] = number_field("began_earlier", TRACE_UNSIGNED, 1);
    if (sample->block.is_unfinished)
        fields[count++] = number_field("unfinished", TRACE_UNSIGNED, 1);
    if (!sample->block.has_waking)
        return count;
    const char *waker = waking->in_interrupt ? "<interrupt>" : waking->name;
    if (waker)
        fields[count++] = text_field("waker", wire_of(waker, strlen(waker)));
    if (!waking->in_interrupt)
        fields[count++] =
            number_field("waker_pid", TRACE_SIGNED, (uint64_t)(int64_t)waking->thread);
    return count;
}

void sample_to_lines(const struct stack_sample *sample, value_line_fn *show, void *data)
{
    static const char *const names[] = {[SAMPLE_CPU] = "cpu_sample",
                                        [SAMPLE_BLOCK] = "blocked",
                                        [SAMPLE_WAKING] = "waker",
                                        [SAMPLE_EVENT] = "user_stack",
                                        [SAMPLE_OTHER] = "stack_sample"};
    struct trace_field fields[5];
    struct value_line line = {.type = "sample",
                              .group = "perf",
                              .name = names[sample->kind],
                              .cpu = sample->cpu,
                              .thread = sample->thread,
                              .duration = NO_TIME,
                              .fields = fields,
                              .stack = sample->stack};

    if (sample->kind == SAMPLE_BLOCK) {
        line.duration = sample->block.duration;
        line.field_count = describe_block(sample, fields);
    } else if (sample->kind == SAMPLE_WAKING) {
        fields[line.field_count++] =
            number_field("pid", TRACE_SIGNED, (uint64_t)(int64_t)sample->waking.wakee);
        fields[line.field_count++] =
            number_field("in_interrupt", TRACE_UNSIGNED, sample->waking.in_interrupt);
    } else if (sample->kind == SAMPLE_EVENT) {
        fields[line.field_count++] = text_field("event", sample->event);
    } else if (sample->kind == SAMPLE_CPU && sample->weight) {
        line.duration = sample->weight;
    } else if (strcmp(sample->source, "linux.ftrace") == 0) {
        /* Perfetto's copy of a kernel_stack event. */
        return;
    } else if (*sample->source) {
        fields[line.field_count++] =
            text_field("source", wire_of(sample->source, strlen(sample->source)));
    }
    show(data, &line);
}

static void show_draft(struct draft *draft, const char *name)
{
    draft->line.name = name;
    draft->line.fields = (void *)draft->fields->data;
    draft->line.field_count = draft->fields->len;
    if (draft->fields->len)
        draft->show(draft->data, &draft->line);
    g_array_set_size(draft->fields, 0);
    draft->line.thread = TRACE_UNKNOWN_PID;
}

static void add_number(struct draft *draft, const char *name, enum trace_value_kind kind,
                       uint64_t number)
{
    const struct trace_field field = number_field(name, kind, number);

    g_array_append_val(draft->fields, field);
}

/* Adds the members that are single numbers or strings, by the names that the schema gives them. */
static void add_members(struct draft *draft, const ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *member = G_STRUCT_MEMBER_P(message, field->offset);

        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            continue;
        if (field->type == PROTOBUF_C_TYPE_STRING && *(char *const *)member) {
            const char *text = *(char *const *)member;
            const struct trace_field value = text_field(field->name, wire_of(text, strlen(text)));

            g_array_append_val(draft->fields, value);
        }
        if (!field->quantifier_offset ||
            !G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset))
            continue;
        if (field->type == PROTOBUF_C_TYPE_INT32)
            add_number(draft, field->name, TRACE_SIGNED,
                       (uint64_t)(int64_t) * (const int32_t *)member);
        else if (field->type == PROTOBUF_C_TYPE_UINT32)
            add_number(draft, field->name, TRACE_UNSIGNED, *(const uint32_t *)member);
        else if (field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64)
            add_number(draft, field->name,
                       field->type == PROTOBUF_C_TYPE_INT64 ? TRACE_SIGNED : TRACE_UNSIGNED,
                       *(const uint64_t *)member);
        if (field->type == PROTOBUF_C_TYPE_INT32 &&
            (strcmp(field->name, "pid") == 0 || strcmp(field->name, "tid") == 0))
            draft->line.thread = *(const int32_t *)member;
    }
}

static const char *name_of_key(const struct draft *draft, const struct key_name *names,
                               uint32_t key)
{
    char number[16];

    for (; names && names->name; names++)
        if (names->key == key)
            return names->name;
    g_snprintf(number, sizeof number, "%u", key);
    return g_string_chunk_insert(draft->names, number);
}

static const struct key_name *names_of_keys(uint32_t field)
{
    return field == SYS_STATS_MEMINFO       ? meminfo_names
           : field == SYS_STATS_VMSTAT      ? vmstat_names
           : field == SYS_STATS_PRESSURE_NS ? pressure_names
                                            : NULL;
}

/* A list of numbers or of keys' counts makes one line. Any other makes one for each element. */
static void show_list(struct draft *draft, const ProtobufCFieldDescriptor *field,
                      const void *elements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (field->type == PROTOBUF_C_TYPE_UINT32) {
            add_number(draft, name_of_key(draft, NULL, (uint32_t)i), TRACE_UNSIGNED,
                       ((const uint32_t *)elements)[i]);
        } else if (field->descriptor == &pftrace__sys_stats__count__descriptor) {
            const Pftrace__SysStats__Count *each = ((Pftrace__SysStats__Count *const *)elements)[i];

            add_number(draft, name_of_key(draft, names_of_keys(field->id), each->key),
                       TRACE_UNSIGNED, each->value);
        } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            add_members(draft, ((ProtobufCMessage *const *)elements)[i]);
            show_draft(draft, field->name);
        }
    }
    show_draft(draft, field->name);
}

static void show_poll(struct draft *draft, const char *group, const ProtobufCMessage *message)
{
    draft->line.group = group;
    draft->line.is_on_request = false;
    add_members(draft, message);
    show_draft(draft, "totals");
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];

        draft->line.is_on_request = field->id >= FIRST_OWN_FIELD;
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            show_list(draft, field, G_STRUCT_MEMBER(const void *, message, field->offset),
                      G_STRUCT_MEMBER(size_t, message, field->quantifier_offset));
    }
}

void stats_to_lines(const Pftrace__Packet *packet, value_line_fn *show, void *data)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct trace_field));
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    struct draft draft = {
        {.type = "stats", .cpu = -1, .thread = TRACE_UNKNOWN_PID, .duration = NO_TIME},
        fields,
        names,
        show,
        data};

    if (packet->sys_stats)
        show_poll(&draft, "sys_stats", &packet->sys_stats->base);
    if (packet->process_stats)
        show_poll(&draft, "process_stats", &packet->process_stats->base);
}
