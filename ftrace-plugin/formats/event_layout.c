#include "formats/event_layout.h"

#include "formats/disclosure.h"
#include "formats/event_type.h"
#include "formats/notes.h"
#include "ftrace.pb-c.h"
#include "lib/message_init.h"
#include "lib/typed_events.h"
#include "trace_fields.h"

#include <probesd/writer.h>

enum {
    EVENT_ROOM = 64, /* the envelope, and the bytes that wide stores touch past the end */
    MAX_LIST_LENGTH = 32,
};

struct builder {
    const struct format *format;
    const struct layout_options *options;
    struct event_layout *layout;
    GArray *numbers;
    GArray *steps;
    GPtrArray *described; /* Pftrace__EventDescriptor__Field */
};

static struct value_type type_of(const struct builder *builder, const struct field *field)
{
    return field_value_type(builder->format, field, builder->options->long_size);
}

static struct step step_for(const struct builder *builder, const struct field *field,
                            enum step_kind kind, uint32_t number)
{
    return step_of(builder->format, field, builder->options->long_size, kind, number);
}

static bool is_withheld(const struct builder *builder, const struct field *field)
{
    return builder->options->is_restricted &&
           !field_is_public(builder->format, field, builder->options->long_size);
}

/* The event's own fields, and those of the common ones that the trace keeps. A waking's flags tell
 * whether an interrupt made it. */
static GPtrArray *recorded_fields(const struct format *format, const struct layout_options *options)
{
    GPtrArray *fields = g_ptr_array_new();
    const bool is_waking =
        format_is(format, "sched/sched_waking") || format_is(format, "sched/sched_wakeup");

    for (guint i = 0; i < format->fields->len; i++)
        g_ptr_array_add(fields, format_field(format, i));
    for (guint i = 0; i < format->common_fields->len; i++) {
        struct field *field = &g_array_index(format->common_fields, struct field, i);

        if (strcmp(field->name, "common_flags") == 0
                ? options->keeps_common_flags || is_waking
                : options->keeps_common_flags && strcmp(field->name, "common_preempt_count") == 0)
            g_ptr_array_add(fields, field);
    }
    return fields;
}

static void free_described(void *data)
{
    g_free(((Pftrace__EventDescriptor__Field *)data)->name);
    g_free(data);
}

static uint32_t end_of_fields(const struct builder *builder, const GArray *fields)
{
    uint32_t end = 0;

    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = &g_array_index(fields, struct field, i);
        const bool is_trailing = step_for(builder, field, STEP_BYTES, 1).extent == EXTENT_TRAILING;

        end = MAX(end, field->offset + (is_trailing ? 0 : field->size));
    }
    return end;
}

static struct builder builder_new(const struct format *format, const struct layout_options *options,
                                  enum layout_form form, uint32_t number)
{
    const struct builder builder = {format,
                                    options,
                                    g_new0(struct event_layout, 1),
                                    g_array_new(false, false, sizeof(struct number)),
                                    g_array_new(false, false, sizeof(struct step)),
                                    g_ptr_array_new_with_free_func(free_described)};
    struct event_layout *layout = builder.layout;

    layout->id = format->id;
    layout->form = form;
    layout->tag = tag_of(number, PROBESD_WIRE_BYTES);
    layout->room = EVENT_ROOM;
    layout->description = g_byte_array_new();
    if (form == FORM_SUPPLEMENT)
        return builder;
    const uint32_t common_end = end_of_fields(&builder, format->common_fields);
    const uint32_t own_end = end_of_fields(&builder, format->fields);
    layout->envelope = tag_of(BUNDLE_EVENT, PROBESD_WIRE_BYTES);
    layout->pid_offset = fields_find(format->common_fields, "common_pid")->offset;
    layout->min_length = MAX(common_end, own_end);
    return builder;
}

static void add_descriptor(const struct builder *builder, uint32_t bundle_field, uint32_t number)
{
    Pftrace__EventDescriptor__Layout message = {
        MESSAGE_OF(pftrace__event_descriptor__layout), .name = builder->format->name,
        .n_field = builder->described->len,
        .field = (Pftrace__EventDescriptor__Field **)builder->described->pdata};
    const Pftrace__EventDescriptor descriptor = {
        MESSAGE_OF(pftrace__event_descriptor), PRESENT(field_id, (int32_t)number),
        .layout = &message, .group_name = builder->format->group};

    message_append(builder->layout->description, bundle_field, &descriptor.base);
}

static struct event_layout *builder_finish(struct builder *builder)
{
    struct event_layout *layout = builder->layout;
    const guint number_count = builder->numbers->len;

    layout->step_count = builder->steps->len;
    layout->numbers = (struct number *)g_array_free(builder->numbers, false);
    layout->numbers_end = number_count ? layout->numbers + number_count : layout->numbers;
    layout->steps = (struct step *)g_array_free(builder->steps, false);
    if (layout->steps)
        layout->steps_end =
            layout->steps + (layout->form == FORM_KEY_VALUE ? 1 : layout->step_count);
    g_ptr_array_unref(builder->described);
    return layout;
}

static void add_step(struct builder *builder, const struct step *step)
{
    const enum meaning meaning = step->type.meaning;
    struct number number;

    if (step_as_number(step, &number))
        g_array_append_val(builder->numbers, number);
    else
        g_array_append_vals(builder->steps, step, 1);
    builder->layout->room += step_room(step);
    builder->layout->needs_symbols |= meaning == MEANS_CODE_ADDRESS || meaning == MEANS_STACK ||
                                      meaning == MEANS_PRINTK_ARGUMENTS;
}

static GBytes *encode_text(uint32_t number, const char *text)
{
    const size_t length = strlen(text);
    uint8_t *bytes = g_malloc(length + PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE);
    uint8_t *at =
        probesd_encode_varint(probesd_encode_tag(bytes, number, PROBESD_WIRE_BYTES), length);

    return g_bytes_new_take(bytes, (size_t)((uint8_t *)mempcpy(at, text, length) - bytes));
}

/* How a field is written where we choose its type. */
static enum step_kind natural_kind(struct value_type type)
{
    switch (type.meaning) {
    case MEANS_NUMBER:
        return STEP_NUMBER;
    case MEANS_DEVICE:
        return STEP_DEVICE;
    case MEANS_POINTER:
        return STEP_POINTER;
    case MEANS_CODE_ADDRESS:
    case MEANS_STRING_POINTER:
        return STEP_ADDRESS_TEXT;
    case MEANS_NAME:
    case MEANS_MARKER:
        return STEP_STRING;
    case MEANS_TEXT:
        return STEP_TEXT;
    default:
        return STEP_RENDERING;
    }
}

static void add_described_field(struct builder *builder, const struct field *field)
{
    const uint32_t number = builder->described->len + 1;
    const struct value_type type = type_of(builder, field);
    /* Perfetto makes tracks of the events that have these fields, but not from a sint64. */
    const bool is_zigzag = type.meaning == MEANS_NUMBER && type.is_signed &&
                           !matches_any(field->name, "track_event_type|counter_value|scope_*");
    const struct step step =
        step_for(builder, field, is_zigzag ? STEP_ZIGZAG : natural_kind(type), number);
    const int32_t declared = writes_bytes(step.kind)    ? FIELD_TYPE_STRING
                             : step.kind == STEP_ZIGZAG ? FIELD_TYPE_SINT64
                             : type.is_signed           ? FIELD_TYPE_INT64
                                                        : FIELD_TYPE_UINT64;
    const Pftrace__EventDescriptor__Field described = {
        MESSAGE_OF(pftrace__event_descriptor__field),
        .name = field_unique_name(builder->format, field), PRESENT(number, (int32_t)number),
        PRESENT(type, declared)};

    if (!is_withheld(builder, field))
        add_step(builder, &step);
    g_ptr_array_add(builder->described, g_memdup2(&described, sizeof described));
}

static void add_key_value_field(struct builder *builder, const struct field *field)
{
    const struct value_type type = type_of(builder, field);
    const enum step_kind kind = natural_kind(type);
    g_autofree char *name = field_unique_name(builder->format, field);
    struct step step = step_for(builder, field, kind,
                                writes_bytes(kind) ? KEY_VALUE_EVENT_FIELD_STR_VALUE
                                : type.is_signed   ? KEY_VALUE_EVENT_FIELD_INT_VALUE
                                                   : KEY_VALUE_EVENT_FIELD_UINT_VALUE);

    if (is_withheld(builder, field))
        return;
    step.bytes = encode_text(KEY_VALUE_EVENT_FIELD_NAME, name);
    add_step(builder, &step);
}

static void add_notes(struct builder *builder)
{
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct step));

    if (builder->options->notes_threads)
        add_thread_notes(notes, builder->format);
    if (builder->options->notes_inodes)
        add_inode_note(notes, builder->format);
    for (guint i = 0; i < notes->len; i++)
        add_step(builder, &g_array_index(notes, struct step, i));
}

static struct event_layout *build_described(const struct format *format, const GPtrArray *fields,
                                            const struct layout_options *options)
{
    const bool is_too_wide = fields->len > EVENT_DESCRIPTOR_MAX_FIELDS;
    const uint32_t number =
        is_too_wide ? EVENT_GENERIC : EVENT_FIRST_DESCRIBED + (uint32_t)format->id;
    struct builder builder =
        builder_new(format, options, is_too_wide ? FORM_KEY_VALUE : FORM_DESCRIBED, number);

    if (is_too_wide)
        add_step(&builder,
                 &(struct step){.kind = STEP_KEY_VALUES,
                                .bytes = encode_text(KEY_VALUE_EVENT_EVENT_NAME, format->name)});
    for (guint i = 0; i < fields->len; i++)
        (is_too_wide ? add_key_value_field : add_described_field)(&builder, fields->pdata[i]);
    add_notes(&builder);
    if (!is_too_wide)
        add_descriptor(&builder, BUNDLE_DESCRIPTORS, number);
    return builder_finish(&builder);
}

/* How a field is written where Perfetto chose its type. Fails if the two cannot agree. */
static bool typed_kind(const struct field *field, struct value_type type, enum typed_kind wanted,
                       enum step_kind *kind)
{
    static const enum step_kind as_number[] = {[MEANS_NUMBER] = STEP_NUMBER,
                                               [MEANS_DEVICE] = STEP_DEVICE,
                                               [MEANS_POINTER] = STEP_POINTER,
                                               [MEANS_CODE_ADDRESS] = STEP_SYMBOL_ID,
                                               [MEANS_STRING_POINTER] = STEP_POINTER};
    const bool is_fixed = field->extent == EXTENT_FIXED;

    switch (wanted) {
    case TYPED_TEXT:
        *kind = type.meaning == MEANS_MARKER ? STEP_MARKER
                : is_scalar(type.meaning)    ? STEP_ADDRESS_TEXT
                                             : natural_kind(type);
        return type.meaning != MEANS_NUMBER && type.meaning != MEANS_DEVICE;
    case TYPED_BYTES:
        *kind = STEP_BYTES;
        return !is_scalar(type.meaning);
    case TYPED_LIST:
        *kind = STEP_NUMBER;
        return type.meaning == MEANS_NUMBERS && is_fixed &&
               field->size / type.width <= MAX_LIST_LENGTH;
    default:
        *kind = is_scalar(type.meaning) ? as_number[type.meaning] : STEP_LEADING_BYTES;
        return is_scalar(type.meaning) || type.meaning == MEANS_CPU_MASK ||
               (is_fixed && field->size <= sizeof(uint32_t));
    }
}

static bool add_typed_field(struct builder *builder, const struct field *field,
                            const struct typed_field *typed)
{
    const struct value_type type = type_of(builder, field);
    enum step_kind kind;

    if (!typed_kind(field, type, typed->kind, &kind))
        return false;
    if (is_withheld(builder, field))
        return !typed->is_required;
    struct step step = step_for(builder, field, kind, typed->number);
    if (typed->kind != TYPED_LIST)
        add_step(builder, &step);
    for (uint32_t at = 0; typed->kind == TYPED_LIST && at + type.width <= field->size;
         at += type.width) {
        step.integer = integer_at(field->offset + at, type.width, false);
        add_step(builder, &step);
    }
    return true;
}

/* Perfetto takes an absent field for zero, so the message is no use without those that it builds
 * tracks from. Some kernels leave the pid out of task_rename, where it is nearly always the current
 * thread's. */
static bool add_absent_fields(struct builder *builder, const struct typed_event *typed)
{
    const struct format *format = builder->format;

    for (uint32_t i = 0; i < typed->field_count; i++) {
        const struct typed_field *field = &typed->fields[i];

        if (!field->is_required || fields_find(format->fields, field->name))
            continue;
        if (!format_is(format, "task/task_rename") || strcmp(field->name, "pid") != 0)
            return false;
        add_typed_field(builder, fields_find(format->common_fields, "common_pid"), field);
    }
    return true;
}

/* Returns NULL where the message has nothing in common with this kernel's event, or contradicts it.
 */
static struct event_layout *build_typed(const struct format *format, const GPtrArray *fields,
                                        const struct layout_options *options,
                                        const struct typed_event *typed)
{
    struct builder message = builder_new(format, options, FORM_TYPED, typed->number);
    struct builder supplement = builder_new(format, options, FORM_SUPPLEMENT, BUNDLE_SUPPLEMENT);
    bool fits = add_absent_fields(&message, typed);
    guint placed = 0;

    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        const struct typed_field *place = fields_find(format->fields, field->name) == field
                                              ? typed_event_field(typed, field->name)
                                              : NULL;
        /* A marker's ip is always the same. */
        const bool is_constant =
            format_is(format, "ftrace/print") && strcmp(field->name, "ip") == 0;

        placed += place != NULL;
        fits = fits && (!place || add_typed_field(&message, field, place));
        /* A number holds only the first CPUs of a mask. */
        if (place ? type_of(&message, field).meaning == MEANS_CPU_MASK : !is_constant)
            add_described_field(&supplement, field);
    }
    add_notes(&message);
    const bool has_supplement = supplement.described->len != 0;
    add_descriptor(&supplement, BUNDLE_SUPPLEMENT_DESCRIPTORS, typed->number);

    struct event_layout *layout = builder_finish(&message);
    layout->next = builder_finish(&supplement);
    if (!has_supplement)
        g_clear_pointer(&layout->next, event_layout_free);
    if (!fits || (!placed && format->fields->len))
        g_clear_pointer(&layout, event_layout_free);
    return layout;
}

struct event_layout *event_layout_new(const struct format *format,
                                      const struct layout_options *options)
{
    g_autoptr(GPtrArray) fields = recorded_fields(format, options);
    const struct typed_event *typed =
        options->avoids_typed ? NULL : typed_event_named(format->group, format->name);
    struct event_layout *layout = typed ? build_typed(format, fields, options, typed) : NULL;

    if (!layout)
        layout = build_described(format, fields, options);
    event_type_append(layout->description, format, fields, options->long_size,
                      options->is_restricted);
    return layout;
}

void event_layout_free(struct event_layout *layout)
{
    for (uint32_t i = 0; i < layout->step_count; i++)
        g_clear_pointer(&layout->steps[i].bytes, g_bytes_unref);
    g_clear_pointer(&layout->next, event_layout_free);
    g_clear_pointer(&layout->description, g_byte_array_unref);
    g_free(layout->numbers);
    g_free(layout->steps);
    g_free(layout);
}
