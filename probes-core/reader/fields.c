#include "reader/fields.h"

#include "reader/interned.h"

static uint64_t widen_fixed32(enum trace_value_kind kind, uint64_t number)
{
    const uint32_t bits = (uint32_t)number;
    float narrow;

    memcpy(&narrow, &bits, sizeof narrow);
    const double wide = narrow;
    if (kind == TRACE_REAL)
        memcpy(&number, &wide, sizeof wide);
    return kind == TRACE_SIGNED ? (uint64_t)(int64_t)(int32_t)bits : number;
}

/* As the kernel's field has it, whatever width and sign the message declares. */
WIRE_INLINE uint64_t number_of(const struct trace_field_type *field,
                               const struct field_place *place, const struct wire_field *stored)
{
    uint64_t number = stored->number;

    if (place->is_zigzag)
        number = number >> 1 ^ -(number & 1);
    else if (G_UNLIKELY((stored->tag & 7) == WIRE_FIXED32))
        number = widen_fixed32(place->encoding, number);
    return field_widen(field, number);
}

WIRE_INLINE bool holds_bytes(const struct field_place *place)
{
    return place->encoding == TRACE_TEXT || place->encoding == TRACE_BYTES;
}

/* Fails if the message has text for a number, or the reverse. */
WIRE_INLINE bool make_value(const struct kernel_event *event, const struct trace_field_type *field,
                            const struct field_place *place, const struct wire_field *stored,
                            struct trace_field *value)
{
    *value = (struct trace_field){.name = field->name,
                                  .type = field,
                                  .kind = place->encoding,
                                  .number = number_of(field, place, stored),
                                  .text = (const char *)stored->bytes.at,
                                  .size = wire_size(stored->bytes)};
    if (holds_bytes(place))
        return stored->bytes.at;
    if (place->encoding == TRACE_SYMBOL &&
        (value->text = interned_symbol(event->interned, value->number)))
        value->size = strlen(value->text);
    else if (place->encoding != TRACE_REAL)
        value->kind = field->is_signed ? TRACE_SIGNED : TRACE_UNSIGNED;
    return !stored->bytes.at;
}

static bool make_pair_value(const struct trace_field_type *field, struct wire pair,
                            struct trace_field *value)
{
    struct wire_field stored;

    *value = (struct trace_field){.name = field->name, .type = field};
    while (wire_next(&pair, &stored)) {
        if (stored.tag == BYTES_TAG(KEY_VALUE_EVENT_FIELD_STR_VALUE))
            value->kind = TRACE_TEXT;
        else if (stored.tag == VARINT_TAG(KEY_VALUE_EVENT_FIELD_INT_VALUE))
            value->kind = TRACE_SIGNED;
        else if (stored.tag == VARINT_TAG(KEY_VALUE_EVENT_FIELD_UINT_VALUE))
            value->kind = TRACE_UNSIGNED;
        else
            continue;
        value->number = stored.number;
        value->text = (const char *)stored.bytes.at;
        value->size = wire_size(stored.bytes);
    }
    return pair.at == pair.end;
}

/* Takes the next pair of the key-value form. Its field is NULL if the type had no room for it. */
static bool take_pair(const struct trace_event_type *type, struct wire *payload, size_t position,
                      const struct trace_field_type **field, struct wire *pair)
{
    struct wire_field stored;

    while (wire_next(payload, &stored)) {
        if (stored.tag == BYTES_TAG(KEY_VALUE_EVENT_FIELD)) {
            *pair = stored.bytes;
            *field = type_find_key(type, wire_bytes(*pair, KEY_VALUE_EVENT_FIELD_NAME), position);
            return true;
        }
    }
    return false;
}

/* A compact row has only the fields with roles. */
WIRE_INLINE bool make_row_value(const struct kernel_event *event,
                                const struct trace_field_type *field, struct trace_field *value)
{
    const struct task_change *task = &event->task;
    struct wire text = {0};
    int64_t number = 0;

    switch (field->role) {
    case FIELD_PID:
        number = task->pid;
        break;
    case FIELD_NAME:
        text = task->name;
        break;
    case FIELD_PRIORITY:
        number = task->priority;
        break;
    case FIELD_DETAIL:
        number = event->type->role == ROLE_WAKING ? (int32_t)task->detail : (int64_t)task->detail;
        break;
    case FIELD_PREVIOUS_PID:
        number = task->previous_pid;
        break;
    case FIELD_PREVIOUS_PRIORITY:
        number = task->previous_priority;
        break;
    case FIELD_PREVIOUS_NAME:
        text = task->previous_name;
        break;
    case FIELD_OTHER:
        return false;
    }
    *value = (struct trace_field){.name = field->name,
                                  .type = field,
                                  .kind = field->in_payload.encoding,
                                  .is_inferred = field->role >= FIELD_PREVIOUS_PID,
                                  .number = (uint64_t)number,
                                  .text = (const char *)text.at,
                                  .size = wire_size(text)};
    return !value->is_inferred || task->previous_pid != TRACE_UNKNOWN_PID;
}

/* Where both have a field, as for a CPU mask, the supplement has the whole of it. */
WIRE_INLINE bool is_in_supplement(const struct kernel_event *event,
                                  const struct trace_field_type *field)
{
    return field->in_supplement.number && event->supplement.at;
}

WIRE_INLINE bool find_stored(struct wire *message, const struct field_place *place,
                             struct wire_field *stored)
{
    while (wire_next(message, stored))
        if (stored->tag >> 3 == place->number)
            return place->number != 0;
    return false;
}

static bool read_pair(const struct kernel_event *event, const struct trace_field_type *wanted,
                      struct trace_field *value)
{
    const struct trace_field_type *field;
    struct wire rest = event->payload;
    struct wire pair;

    for (size_t position = 0; take_pair(event->type, &rest, position, &field, &pair); position++)
        if (field == wanted)
            return make_pair_value(field, pair, value);
    return false;
}

bool field_read(const struct kernel_event *event, const struct trace_field_type *field,
                struct trace_field *value)
{
    struct wire_field stored;

    if (!field)
        return false;
    if (!event->payload.at)
        return make_row_value(event, field, value);
    if (G_UNLIKELY(event->type->form == TRACE_FORM_KEY_VALUE))
        return read_pair(event, field, value);
    const bool is_supplied = is_in_supplement(event, field);
    const struct field_place *place = is_supplied ? &field->in_supplement : &field->in_payload;
    struct wire message = is_supplied ? event->supplement : event->payload;
    return find_stored(&message, place, &stored) && make_value(event, field, place, &stored, value);
}

/* Most payloads begin with their numbers, as varints with a tag of one byte. Takes the next such.
 */
WIRE_INLINE bool take_plain_number(struct wire *message, struct wire_field *stored)
{
    struct wire rest = *message;

    if (rest.at == rest.end || *rest.at & 0x87)
        return false;
    stored->tag = *rest.at++;
    if (!wire_take_varint(&rest, &stored->number))
        return false;
    *message = rest;
    return true;
}

G_NO_INLINE static uint64_t read_any_number(const struct kernel_event *event,
                                            const struct trace_field_type *field)
{
    struct trace_field value;

    return field_read(event, field, &value) ? value.number : 0;
}

uint64_t field_number(const struct kernel_event *event, const struct trace_field_type *field)
{
    struct wire message = event->payload;
    struct wire_field stored;

    if (G_LIKELY(field && field->in_payload.number && !is_in_supplement(event, field) &&
                 !holds_bytes(&field->in_payload)))
        while (take_plain_number(&message, &stored))
            if (stored.tag == VARINT_TAG((uint64_t)field->in_payload.number))
                return number_of(field, &field->in_payload, &stored);
    return read_any_number(event, field);
}

struct wire field_text(const struct kernel_event *event, const struct trace_field_type *field)
{
    struct trace_field value;

    return field_read(event, field, &value) && value.text ? wire_of(value.text, value.size)
                                                          : (struct wire){0};
}

size_t field_numbers(const struct kernel_event *event, const struct trace_field_type *field,
                     uint64_t *numbers, size_t room)
{
    struct wire message = event->payload;
    struct wire_field stored;
    size_t count = 0;

    while (field && count < room && find_stored(&message, &field->in_payload, &stored))
        numbers[count++] = number_of(field, &field->in_payload, &stored);
    return count;
}

WIRE_INLINE const struct trace_field_type *find_numbered(const struct trace_event_type *type,
                                                         uint64_t number, bool in_supplement)
{
    if (G_LIKELY(!in_supplement && number < G_N_ELEMENTS(type->slot_after)))
        return type->slot_after[number] ? type_field_at(type, type->slot_after[number] - 1U) : NULL;
    for (guint i = 0; number && i < type->fields->len; i++) {
        const struct trace_field_type *field = type_field_at(type, i);

        if ((in_supplement ? field->in_supplement : field->in_payload).number == number)
            return field;
    }
    return NULL;
}

/* probesd writes an event's numbers before its texts, so a field may have to move up. */
WIRE_INLINE struct trace_field *insert_value(struct field_list *list, uint16_t slot)
{
    struct trace_field *value = &list->fields[list->count++];

    for (; value > list->fields && value[-1].type->slot > slot; value--)
        *value = value[-1];
    return value;
}

WIRE_INLINE bool add_values(const struct kernel_event *event, bool in_supplement,
                            struct field_list *list)
{
    struct wire message = in_supplement ? event->supplement : event->payload;
    struct wire_field stored;

    while (wire_next(&message, &stored)) {
        const struct trace_field_type *field =
            find_numbered(event->type, stored.tag >> 3, in_supplement);

        if (!field || (!in_supplement && is_in_supplement(event, field)))
            continue;
        if (list->count == MAX_DECODED_FIELDS ||
            !make_value(event, field, in_supplement ? &field->in_supplement : &field->in_payload,
                        &stored, insert_value(list, field->slot)))
            return false;
    }
    return message.at == message.end;
}

static bool add_pairs(const struct kernel_event *event, struct field_list *list)
{
    const struct trace_field_type *field;
    struct wire rest = event->payload;
    struct wire pair;

    while (take_pair(event->type, &rest, list->count, &field, &pair))
        if (!field || list->count == MAX_DECODED_FIELDS ||
            !make_pair_value(field, pair, &list->fields[list->count++]))
            return false;
    return rest.at == rest.end;
}

bool fields_decode(const struct kernel_event *event, struct field_list *list)
{
    const struct trace_event_type *type = event->type;

    list->count = 0;
    if (!event->payload.at) {
        for (guint i = 0; i < type->fields->len; i++)
            list->count +=
                make_row_value(event, type_field_at(type, i), &list->fields[list->count]);
        return true;
    }
    if (type->form == TRACE_FORM_KEY_VALUE)
        return add_pairs(event, list);
    return add_values(event, false, list) &&
           (!event->supplement.at || add_values(event, true, list));
}

bool fields_read_task(struct kernel_event *event)
{
    struct task_change *task = &event->task;
    struct wire message = event->payload;
    struct wire_field stored;

    /* Since Linux 6.14, task_rename has no pid. */
    *task = (struct task_change){.pid = event->type->role == ROLE_RENAME ? event->pid
                                                                         : TRACE_UNKNOWN_PID,
                                 .previous_pid = TRACE_UNKNOWN_PID};
    while (wire_next(&message, &stored)) {
        const struct trace_field_type *field = find_numbered(event->type, stored.tag >> 3, false);

        if (!field)
            continue;
        const uint64_t number = number_of(field, &field->in_payload, &stored);
        switch (field->role) {
        case FIELD_PID:
            task->pid = (int32_t)number;
            break;
        case FIELD_NAME:
            task->name = stored.bytes;
            break;
        case FIELD_PRIORITY:
            task->priority = (int32_t)number;
            break;
        case FIELD_DETAIL:
            task->detail = number;
            break;
        case FIELD_PREVIOUS_PID:
            task->previous_pid = (int32_t)number;
            break;
        case FIELD_PREVIOUS_PRIORITY:
            task->previous_priority = (int32_t)number;
            break;
        case FIELD_PREVIOUS_NAME:
            task->previous_name = stored.bytes;
            break;
        case FIELD_OTHER:
            break;
        }
    }
    return message.at == message.end;
}
