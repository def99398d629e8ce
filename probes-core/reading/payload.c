#include "reading/payload.h"

/* Payloads have no compiled schema, so protobuf-c hands them over as unknown fields. */
struct wire {
    const uint8_t *at;
    const uint8_t *end;
};

static bool take_varint(struct wire *wire, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
        const uint8_t byte = *wire->at++;

        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_fixed(struct wire *wire, size_t size, uint64_t *value)
{
    if ((size_t)(wire->end - wire->at) < size)
        return false;
    *value = 0;
    for (size_t i = 0; i < size; i++)
        *value |= (uint64_t)*wire->at++ << 8 * i;
    return true;
}

static bool take_bytes(struct wire *wire, struct trace_field *field)
{
    uint64_t size;

    if (!take_varint(wire, &size) || size > (size_t)(wire->end - wire->at))
        return false;
    field->text = (const char *)wire->at;
    field->size = (size_t)size;
    wire->at += size;
    return true;
}

static bool take_value(struct wire *wire, uint64_t wire_type, struct trace_field *field)
{
    switch (wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return take_varint(wire, &field->number);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return take_fixed(wire, sizeof(uint64_t), &field->number);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return take_fixed(wire, sizeof(uint32_t), &field->number);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_bytes(wire, field);
    default:
        return false;
    }
}

static void widen_fixed32(struct trace_field *field)
{
    const uint32_t bits = (uint32_t)field->number;
    float narrow;

    memcpy(&narrow, &bits, sizeof narrow);
    const double wide = narrow;
    if (field->kind == TRACE_REAL)
        memcpy(&field->number, &wide, sizeof wide);
    else if (field->kind == TRACE_SIGNED)
        field->number = (uint64_t)(int64_t)(int32_t)bits;
}

static void resolve_symbol(GHashTable *symbols, struct trace_field *field)
{
    field->text = g_hash_table_lookup(symbols, &field->number);
    if (field->text)
        field->size = strlen(field->text);
    else
        field->kind = TRACE_UNSIGNED;
}

static bool add_fields(const struct payload_context *context, const struct layout *layout,
                       struct wire wire, GArray *fields)
{
    while (wire.at < wire.end) {
        struct trace_field field = {0};
        uint64_t tag;

        if (!take_varint(&wire, &tag) || !take_value(&wire, tag & 7, &field))
            return false;
        const struct layout_field *declared = layout_find_field(layout, (uint32_t)(tag >> 3));
        if (!declared)
            continue;
        field.name = declared->name;
        field.kind = declared->kind;
        if ((field.kind == TRACE_TEXT || field.kind == TRACE_BYTES) !=
            ((tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
            return false;
        if (declared->is_zigzag)
            field.number = field.number >> 1 ^ -(field.number & 1);
        if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_32BIT)
            widen_fixed32(&field);
        if (field.kind == TRACE_SYMBOL)
            resolve_symbol(context->symbols, &field);
        g_array_append_val(fields, field);
    }
    return true;
}

/* Where both have a field, as for a CPU mask, the supplement has the whole of it. */
static bool add_supplement(const struct payload_context *context, const struct layout *layout,
                           const ProtobufCBinaryData *supplement, GArray *fields)
{
    for (guint i = fields->len; i-- > 0;) {
        const char *name = g_array_index(fields, struct trace_field, i).name;
        bool is_repeated = false;

        for (guint j = 0; j < layout->fields->len; j++)
            is_repeated |=
                strcmp(g_array_index(layout->fields, struct layout_field, j).name, name) == 0;
        if (is_repeated)
            g_array_remove_index(fields, i);
    }
    return !supplement->len ||
           add_fields(context, layout,
                      (struct wire){supplement->data, supplement->data + supplement->len}, fields);
}

static bool decode_by_layout(struct payload_context *context,
                             const ProtobufCMessageUnknownField *payload, GArray *fields,
                             struct trace_event *event)
{
    const struct layout *layout = layouts_find(context->layouts, payload->tag);
    struct wire wire = {payload->data, payload->data + payload->len};
    const ProtobufCBinaryData *supplement = NULL;
    uint64_t size;

    if (!layout || !take_varint(&wire, &size))
        return false;
    if (layout->supplement && context->supplement_count) {
        supplement = context->supplements++;
        context->supplement_count--;
    }
    event->form = layout->form;
    event->group = layout->group;
    event->name = layout->name;
    return add_fields(context, layout, wire, fields) &&
           (!supplement || add_supplement(context, layout->supplement, supplement, fields));
}

static void decode_key_values(const Pftrace__KeyValueEvent *message, GArray *fields,
                              struct trace_event *event)
{
    event->form = TRACE_FORM_KEY_VALUE;
    event->name = message->event_name ? message->event_name : "";
    for (size_t i = 0; i < message->n_field; i++) {
        const Pftrace__KeyValueEvent__Field *pair = message->field[i];
        struct trace_field field = {.name = pair->name ? pair->name : "",
                                    .number = pair->uint_value};

        if (pair->has_str_value) {
            field.kind = TRACE_TEXT;
            field.size = pair->str_value.len;
            field.text = field.size ? (const char *)pair->str_value.data : "";
        } else if (pair->has_int_value) {
            field.kind = TRACE_SIGNED;
            field.number = (uint64_t)pair->int_value;
        }
        g_array_append_val(fields, field);
    }
}

static void decode_kprobe(const Pftrace__KprobeEvent *message, GArray *fields,
                          struct trace_event *event)
{
    const char *name = message->name ? message->name : "";
    const struct trace_field both[] = {
        {.name = "name", .kind = TRACE_TEXT, .text = name, .size = strlen(name)},
        {.name = "type", .number = message->type},
    };

    event->form = TRACE_FORM_KPROBE;
    event->name = "kprobe_event";
    g_array_append_vals(fields, both, G_N_ELEMENTS(both));
}

static const ProtobufCMessageUnknownField *find_payload(const ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->n_unknown_fields; i++)
        if (message->unknown_fields[i].wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            return &message->unknown_fields[i];
    return NULL;
}

bool payload_decode(struct payload_context *context, const Pftrace__Event *message, GArray *fields,
                    struct trace_event *event)
{
    const ProtobufCMessageUnknownField *payload = find_payload(&message->base);

    g_array_set_size(fields, 0);
    *event = (struct trace_event){
        .time = message->timestamp, .pid = (int32_t)message->pid, .group = "", .name = ""};
    if (message->generic)
        decode_key_values(message->generic, fields, event);
    else if (message->kprobe_event)
        decode_kprobe(message->kprobe_event, fields, event);
    else if (!payload || !decode_by_layout(context, payload, fields, event))
        return false;
    event->fields = (const struct trace_field *)fields->data;
    event->field_count = fields->len;
    return true;
}
