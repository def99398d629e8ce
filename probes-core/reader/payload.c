#include "reader/payload.h"

enum {
    KEY_VALUE_PAIR = BYTES_TAG(2),
    PAIR_NAME = BYTES_TAG(1),
    PAIR_TEXT = BYTES_TAG(3),
    PAIR_SIGNED = VARINT_TAG(4),
    PAIR_UNSIGNED = VARINT_TAG(5),
};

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

WIRE_INLINE uint64_t number_of(const struct layout_field *declared, const struct wire_field *stored)
{
    if (declared->is_zigzag)
        return stored->number >> 1 ^ -(stored->number & 1);
    return G_UNLIKELY((stored->tag & 7) == WIRE_FIXED32)
               ? widen_fixed32(declared->kind, stored->number)
               : stored->number;
}

static void resolve_symbol(GHashTable *symbols, struct trace_field *field)
{
    field->text = symbols ? g_hash_table_lookup(symbols, &field->number) : NULL;
    if (field->text)
        field->size = strlen(field->text);
    else
        field->kind = TRACE_UNSIGNED;
}

/* probesd writes an event's numbers before its texts, so a field may have to move up. */
WIRE_INLINE struct trace_field *insert_field(struct field_list *list, uint16_t slot)
{
    struct trace_field *field = &list->fields[list->count++];

    for (; field > list->fields && field[-1].slot > slot; field--)
        *field = field[-1];
    return field;
}

static bool add_fields(const struct raw_event *event, const struct layout *layout, struct wire wire,
                       struct field_list *list)
{
    const bool has_supplement = event->supplement.at && layout->supplement;
    struct wire_field stored;

    while (wire_next(&wire, &stored)) {
        const struct layout_field *declared = layout_find_field(layout, stored.tag >> 3);

        /* Where both have a field, as for a CPU mask, the supplement has the whole of it. */
        if (!declared || (has_supplement && declared->is_in_supplement_too))
            continue;
        if ((declared->kind == TRACE_TEXT || declared->kind == TRACE_BYTES) !=
                (stored.bytes.at != NULL) ||
            list->count == MAX_DECODED_FIELDS)
            return false;
        struct trace_field *field = insert_field(list, declared->slot);
        *field = (struct trace_field){.name = declared->name,
                                      .kind = declared->kind,
                                      .is_in_list = declared->is_list,
                                      .slot = declared->slot,
                                      .number = number_of(declared, &stored),
                                      .text = (const char *)stored.bytes.at,
                                      .size = wire_size(stored.bytes)};
        if (declared->kind == TRACE_SYMBOL)
            resolve_symbol(event->symbols, field);
    }
    return wire.at == wire.end;
}

static bool add_pair(struct layouts *layouts, struct layout *layout, struct wire pair,
                     struct field_list *list)
{
    const struct layout_field *declared =
        layouts_find_named_field(layouts, layout, wire_find(pair, PAIR_NAME).bytes, list->count);
    struct wire_field stored;

    if (!declared || list->count == MAX_DECODED_FIELDS)
        return false;
    struct trace_field *field = &list->fields[list->count++];
    *field = (struct trace_field){.name = declared->name, .slot = declared->slot};
    while (wire_next(&pair, &stored)) {
        if (stored.tag != PAIR_TEXT && stored.tag != PAIR_SIGNED && stored.tag != PAIR_UNSIGNED)
            continue;
        field->kind = stored.tag == PAIR_TEXT     ? TRACE_TEXT
                      : stored.tag == PAIR_SIGNED ? TRACE_SIGNED
                                                  : TRACE_UNSIGNED;
        field->number = stored.number;
        field->text = (const char *)stored.bytes.at;
        field->size = wire_size(stored.bytes);
    }
    return pair.at == pair.end;
}

static bool add_pairs(struct layouts *layouts, const struct raw_event *event,
                      struct field_list *list)
{
    struct wire wire = event->payload;
    struct wire_field stored;

    while (wire_next(&wire, &stored))
        if (stored.tag == KEY_VALUE_PAIR && !add_pair(layouts, event->layout, stored.bytes, list))
            return false;
    return wire.at == wire.end;
}

/* Adds the field that has `number` in the typed message. */
WIRE_INLINE void add_column(const struct layout *layout, uint32_t number, int64_t value,
                            struct wire text, bool is_inferred, struct field_list *list)
{
    const struct layout_field *declared = layout_find_field(layout, number);

    list->fields[list->count++] = (struct trace_field){.name = declared->name,
                                                       .kind = declared->kind,
                                                       .is_inferred = is_inferred,
                                                       .slot = declared->slot,
                                                       .number = (uint64_t)value,
                                                       .text = (const char *)text.at,
                                                       .size = wire_size(text)};
}

static void add_row(const struct raw_event *event, struct field_list *list)
{
    const struct layout *layout = event->layout;
    const struct task_change *task = &event->task;
    const struct wire none = {0};

    if (layout->role == ROLE_WAKING) {
        add_column(layout, 1, 0, task->name, false, list);
        add_column(layout, 2, task->pid, none, false, list);
        add_column(layout, 3, task->priority, none, false, list);
        add_column(layout, 5, (int32_t)task->detail, none, false, list);
        return;
    }
    if (task->previous_pid != TRACE_UNKNOWN_PID) {
        add_column(layout, 1, 0, task->previous_name, true, list);
        add_column(layout, 2, task->previous_pid, none, true, list);
        add_column(layout, 3, task->previous_priority, none, true, list);
    }
    add_column(layout, 4, (int64_t)task->detail, none, false, list);
    add_column(layout, 5, 0, task->name, false, list);
    add_column(layout, 6, task->pid, none, false, list);
    add_column(layout, 7, task->priority, none, false, list);
}

bool payload_decode(struct layouts *layouts, const struct raw_event *event, struct field_list *list)
{
    const struct layout *layout = event->layout;

    list->count = 0;
    if (!event->payload.at) {
        add_row(event, list);
        return true;
    }
    if (layout->form == TRACE_FORM_KEY_VALUE)
        return add_pairs(layouts, event, list);
    return add_fields(event, layout, event->payload, list) &&
           (!layout->supplement || add_fields(event, layout->supplement, event->supplement, list));
}

bool payload_read_task(struct raw_event *event)
{
    struct task_change *task = &event->task;
    struct wire wire = event->payload;
    struct wire_field stored;

    /* Since Linux 6.14, task_rename has no pid. */
    *task = (struct task_change){.pid = event->layout->role == ROLE_RENAME ? event->pid
                                                                           : TRACE_UNKNOWN_PID,
                                 .previous_pid = TRACE_UNKNOWN_PID};
    while (wire_next(&wire, &stored)) {
        const struct layout_field *declared = layout_find_field(event->layout, stored.tag >> 3);

        switch (declared ? declared->role : FIELD_OTHER) {
        case FIELD_PID:
            task->pid = (int32_t)number_of(declared, &stored);
            break;
        case FIELD_NAME:
            task->name = stored.bytes;
            break;
        case FIELD_PRIORITY:
            task->priority = (int32_t)number_of(declared, &stored);
            break;
        case FIELD_DETAIL:
            task->detail = number_of(declared, &stored);
            break;
        case FIELD_PREVIOUS_PID:
            task->previous_pid = (int32_t)number_of(declared, &stored);
            break;
        case FIELD_PREVIOUS_NAME:
            task->previous_name = stored.bytes;
            break;
        case FIELD_OTHER:
            break;
        }
    }
    return wire.at == wire.end;
}
