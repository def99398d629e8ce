#include "formats/event_layout.h"

#include "formats/symbols.h"
#include "formats/typed_events.h"
#include "lib/message_init.h"
#include "lib/varint.h"
#include "trace.pb-c.h"
#include "trace_fields.h"

#include <probesd/writer.h>

enum {
    EVENT_ROOM = 64, /* the envelope, and the bytes that wide stores touch past the end */
    FIELD_ROOM = 32,
    SYMBOL_ROOM = LONGEST_SYMBOL + 2 * FIELD_ROOM,
    LONGEST_LIST = 32,
    USUAL_NUMBER_BITS = 48,
};

struct draft {
    const struct format *format;
    const struct plan_options *options;
    struct plan *plan;
    GArray *numbers;
    GArray *steps;
    GPtrArray *described; /* Pftrace__EventDescriptor__Field */
};

struct tag tag_of(uint32_t field, int wire_type)
{
    uint8_t bytes[PROBESD_MAX_VARINT_SIZE] = {0};
    struct tag tag = {
        .size = (uint32_t)(probesd_encode_tag(bytes, field, (enum probesd_wire_type)wire_type) -
                           bytes)};

    memcpy(&tag.bytes, bytes, sizeof tag.bytes);
    return tag;
}

struct integer integer_at(uint32_t offset, uint32_t width, bool is_signed)
{
    const uint64_t top_bit = UINT64_C(1) << (8 * width - 1);

    return (struct integer){
        .mask = top_bit | (top_bit - 1), .sign = is_signed ? top_bit : 0, .offset = offset};
}

static const struct field *field_at(const struct format *format, guint index)
{
    return &g_array_index(format->fields, struct field, index);
}

static struct reading reading_of(const struct draft *draft, const struct field *field)
{
    return field_reading(draft->format, field, draft->options->long_size);
}

static bool is_scalar(enum meaning meaning)
{
    return meaning <= MEANS_STRING_POINTER;
}

/* The kernel_stack event is declared with eight frames, and recorded with as many as it has. */
static enum extent extent_of(const struct draft *draft, const struct field *field)
{
    return field->extent == EXTENT_FIXED && reading_of(draft, field).meaning == MEANS_STACK
               ? EXTENT_TRAILING
               : field->extent;
}

static void free_described(void *data)
{
    g_free(((Pftrace__EventDescriptor__Field *)data)->name);
    g_free(data);
}

static struct draft draft_new(const struct format *format, const struct plan_options *options,
                              enum plan_form form, uint32_t number)
{
    const struct draft draft = {format,
                                options,
                                g_new0(struct plan, 1),
                                g_array_new(false, false, sizeof(struct number)),
                                g_array_new(false, false, sizeof(struct step)),
                                g_ptr_array_new_with_free_func(free_described)};
    struct plan *plan = draft.plan;

    plan->form = form;
    if (form != FORM_SUPPLEMENT)
        plan->envelope = tag_of(BUNDLE_EVENT, PROBESD_WIRE_BYTES);
    plan->tag = tag_of(number, PROBESD_WIRE_BYTES);
    plan->room = EVENT_ROOM;
    plan->pid_offset = fields_find(format->common_fields, "common_pid")->offset;
    plan->least_length = plan->pid_offset + sizeof(int32_t);
    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = field_at(format, i);
        const uint32_t end =
            field->offset + (extent_of(&draft, field) == EXTENT_TRAILING ? 0 : field->size);

        plan->least_length = MAX(plan->least_length, end);
    }
    return draft;
}

static GBytes *pack_descriptor(const struct draft *draft, uint32_t bundle_field, uint32_t number)
{
    Pftrace__EventDescriptor__Layout layout = {
        MESSAGE_OF(pftrace__event_descriptor__layout), .name = draft->format->name,
        .n_field = draft->described->len,
        .field = (Pftrace__EventDescriptor__Field **)draft->described->pdata};
    const Pftrace__EventDescriptor descriptor = {
        MESSAGE_OF(pftrace__event_descriptor), PRESENT(field_id, (int32_t)number),
        .layout = &layout, .group_name = draft->format->group};
    const size_t size = pftrace__event_descriptor__get_packed_size(&descriptor);
    uint8_t *bytes = g_malloc(size + FIELD_ROOM);
    uint8_t *at =
        probesd_encode_varint(probesd_encode_tag(bytes, bundle_field, PROBESD_WIRE_BYTES), size);

    return g_bytes_new_take(bytes, (size_t)(at - bytes) +
                                       pftrace__event_descriptor__pack(&descriptor, at));
}

static struct plan *draft_finish(struct draft *draft)
{
    struct plan *plan = draft->plan;

    const guint number_count = draft->numbers->len;

    plan->step_count = draft->steps->len;
    plan->numbers = (struct number *)g_array_free(draft->numbers, false);
    plan->numbers_end = number_count ? plan->numbers + number_count : plan->numbers;
    plan->steps = (struct step *)g_array_free(draft->steps, false);
    g_ptr_array_unref(draft->described);
    return plan;
}

static struct number number_for(const struct step *step)
{
    const struct integer *integer = &step->integer;
    const bool is_zigzag = step->kind == STEP_ZIGZAG;
    const uint64_t usual =
        integer->mask & ~integer->sign & ((UINT64_C(1) << USUAL_NUMBER_BITS) - 1);

    return (struct number){.unusual = integer->mask & ~usual,
                           .septets = spread_septets(usual << is_zigzag, PORTABLE) << 8,
                           .tag = step->tag.bytes | FIRST_BYTE_MARK(1),
                           .integer = *integer,
                           .is_zigzag = is_zigzag};
}

static uint32_t room_for(enum step_kind kind)
{
    return kind == STEP_SYMBOL_ID      ? SYMBOL_ROOM
           : kind == STEP_ADDRESS_TEXT ? FIELD_ROOM + SHORT_TEXT_ROOM
                                       : FIELD_ROOM;
}

static void add_step(struct draft *draft, const struct step *step)
{
    if (step->kind <= STEP_ZIGZAG && step->tag.size == 1 && !step->bytes) {
        const struct number number = number_for(step);

        g_array_append_val(draft->numbers, number);
    } else {
        g_array_append_vals(draft->steps, step, 1);
    }
    draft->plan->room +=
        room_for(step->kind) + (step->bytes ? (uint32_t)g_bytes_get_size(step->bytes) : 0);
    draft->plan->needs_symbols |= step->reading.meaning == MEANS_CODE_ADDRESS ||
                                  step->reading.meaning == MEANS_STACK ||
                                  step->reading.meaning == MEANS_PRINTK_ARGUMENTS;
}

static GBytes *encode_text(uint32_t number, const char *text)
{
    const size_t length = strlen(text);
    uint8_t *bytes = g_malloc(length + FIELD_ROOM);
    uint8_t *at =
        probesd_encode_varint(probesd_encode_tag(bytes, number, PROBESD_WIRE_BYTES), length);

    return g_bytes_new_take(bytes, (size_t)((uint8_t *)mempcpy(at, text, length) - bytes));
}

static void add_constant(struct draft *draft, GBytes *bytes)
{
    add_step(draft, &(struct step){.kind = STEP_CONSTANT, .bytes = bytes});
}

static bool writes_bytes(enum step_kind kind)
{
    return kind >= STEP_STRING;
}

static struct step step_for(const struct draft *draft, const struct field *field,
                            enum step_kind kind, uint32_t number)
{
    const struct reading reading = reading_of(draft, field);
    struct step step = {
        .kind = kind,
        .extent = extent_of(draft, field),
        .tag = tag_of(number, writes_bytes(kind) ? PROBESD_WIRE_BYTES : PROBESD_WIRE_VARINT),
        .integer = integer_at(field->offset, is_scalar(reading.meaning) ? reading.width : 4,
                              is_scalar(reading.meaning) && reading.is_signed),
        .size = field->size,
        .reading = reading,
    };

    if (reading.meaning == MEANS_PRINTK_ARGUMENTS) {
        const struct field *text = fields_find(draft->format->fields, "fmt");

        step.partner = integer_at(text->offset, draft->options->long_size, false);
    }
    return step;
}

/* How a field is written where we choose its type. */
static enum step_kind free_kind(const struct draft *draft, struct reading reading)
{
    switch (reading.meaning) {
    case MEANS_NUMBER:
        return reading.is_signed && draft->plan->form != FORM_KEY_VALUE ? STEP_ZIGZAG : STEP_NUMBER;
    case MEANS_DEVICE:
        return STEP_DEVICE;
    case MEANS_POINTER:
        return STEP_POINTER;
    case MEANS_CODE_ADDRESS:
    case MEANS_STRING_POINTER:
        return STEP_ADDRESS_TEXT;
    case MEANS_STRING:
    case MEANS_MARKER:
        return STEP_STRING;
    default:
        return STEP_RENDERING;
    }
}

/* Names can repeat within an event, and readers keep one value for each. */
static char *unique_name(const struct format *format, const struct field *field)
{
    const struct field *first = fields_find(format->fields, field->name);

    return first == field ? g_strdup(field->name)
                          : g_strdup_printf("%s_%td", field->name, field - field_at(format, 0) + 1);
}

static void add_described_field(struct draft *draft, const struct field *field)
{
    const uint32_t number = draft->described->len + 1;
    const struct step step =
        step_for(draft, field, free_kind(draft, reading_of(draft, field)), number);
    const int type = writes_bytes(step.kind)    ? FIELD_TYPE_STRING
                     : step.kind == STEP_ZIGZAG ? FIELD_TYPE_SINT64
                                                : FIELD_TYPE_UINT64;
    const Pftrace__EventDescriptor__Field described = {
        MESSAGE_OF(pftrace__event_descriptor__field), .name = unique_name(draft->format, field),
        PRESENT(number, (int32_t)number), PRESENT(type, (int32_t)type)};

    add_step(draft, &step);
    g_ptr_array_add(draft->described, g_memdup2(&described, sizeof described));
}

static void add_key_value_field(struct draft *draft, const struct field *field)
{
    const struct reading reading = reading_of(draft, field);
    const enum step_kind kind = free_kind(draft, reading);
    g_autofree char *name = unique_name(draft->format, field);
    struct step step = step_for(draft, field, kind,
                                writes_bytes(kind)  ? KEY_VALUE_EVENT_FIELD_STR_VALUE
                                : reading.is_signed ? KEY_VALUE_EVENT_FIELD_INT_VALUE
                                                    : KEY_VALUE_EVENT_FIELD_UINT_VALUE);

    step.bytes = encode_text(KEY_VALUE_EVENT_FIELD_NAME, name);
    add_step(draft, &step);
}

static bool is_whole_number(const struct field *field)
{
    return !field->is_array && (field->size == 4 || field->size == 8);
}

/* Steps that write nothing, and tell other plugins of the threads and files that an event names. */
static void add_notes(struct draft *draft)
{
    const struct field *device = NULL;
    const struct field *inode = NULL;
    const bool is_change = strcmp(draft->format->name, "task_rename") == 0 ||
                           strcmp(draft->format->name, "task_newtask") == 0;

    for (guint i = draft->format->fields->len; i-- > 0;) {
        const struct field *field = field_at(draft->format, i);

        if (!is_whole_number(field))
            continue;
        if (reading_of(draft, field).meaning == MEANS_DEVICE)
            device = field;
        if (strcmp(field->name, "ino") == 0 || strcmp(field->name, "i_ino") == 0)
            inode = field;
        if (draft->options->notes_threads && strcmp(field->type, "pid_t") == 0 &&
            field->size == sizeof(int32_t))
            add_step(draft,
                     &(struct step){.kind = is_change ? STEP_NOTE_CHANGED_THREAD : STEP_NOTE_THREAD,
                                    .integer = integer_at(field->offset, field->size, true)});
    }
    /* Some kernels leave the pid out of task_rename, where it is nearly always the current
     * thread's. */
    if (draft->options->notes_threads && is_change && !fields_find(draft->format->fields, "pid"))
        add_step(draft, &(struct step){
                            .kind = STEP_NOTE_CHANGED_THREAD,
                            .integer = integer_at(draft->plan->pid_offset, sizeof(int32_t), true)});
    if (draft->options->notes_inodes && device && inode)
        add_step(draft, &(struct step){.kind = STEP_NOTE_INODE,
                                       .integer = integer_at(inode->offset, inode->size, false),
                                       .partner = integer_at(device->offset, device->size, false)});
}

static struct plan *build_described(const struct format *format, const struct plan_options *options)
{
    const bool is_too_wide = format->fields->len > EVENT_DESCRIPTOR_MAX_FIELDS;
    const uint32_t number =
        is_too_wide ? EVENT_GENERIC : EVENT_FIRST_DESCRIBED + (uint32_t)format->id;
    struct draft draft =
        draft_new(format, options, is_too_wide ? FORM_KEY_VALUE : FORM_DESCRIBED, number);

    if (is_too_wide)
        add_constant(&draft, encode_text(KEY_VALUE_EVENT_EVENT_NAME, format->name));
    for (guint i = 0; i < format->fields->len; i++)
        (is_too_wide ? add_key_value_field : add_described_field)(&draft, field_at(format, i));
    add_notes(&draft);
    if (!is_too_wide)
        draft.plan->descriptor = pack_descriptor(&draft, BUNDLE_DESCRIPTORS, number);
    return draft_finish(&draft);
}

/* How a field is written into a slot of Perfetto's choosing. Fails if the two cannot agree. */
static bool slot_kind(const struct field *field, struct reading reading, enum slot_kind slot,
                      enum step_kind *kind)
{
    static const enum step_kind as_number[] = {[MEANS_NUMBER] = STEP_NUMBER,
                                               [MEANS_DEVICE] = STEP_DEVICE,
                                               [MEANS_POINTER] = STEP_POINTER,
                                               [MEANS_CODE_ADDRESS] = STEP_SYMBOL_ID,
                                               [MEANS_STRING_POINTER] = STEP_POINTER};
    const bool is_fixed = field->extent == EXTENT_FIXED;

    switch (slot) {
    case SLOT_NUMBER:
        *kind = is_scalar(reading.meaning) ? as_number[reading.meaning] : STEP_LEADING_BYTES;
        return is_scalar(reading.meaning) || reading.meaning == MEANS_CPU_MASK ||
               (is_fixed && field->size <= sizeof(uint32_t));
    case SLOT_TEXT:
        *kind = reading.meaning == MEANS_MARKER   ? STEP_MARKER
                : reading.meaning == MEANS_STRING ? STEP_STRING
                : is_scalar(reading.meaning)      ? STEP_ADDRESS_TEXT
                                                  : STEP_RENDERING;
        return reading.meaning != MEANS_NUMBER && reading.meaning != MEANS_DEVICE;
    case SLOT_BYTES:
        *kind = STEP_BYTES;
        return !is_scalar(reading.meaning);
    default:
        *kind = STEP_NUMBER;
        return reading.meaning == MEANS_NUMBERS && is_fixed &&
               field->size / reading.width <= LONGEST_LIST;
    }
}

static bool add_typed_field(struct draft *draft, const struct field *field, struct slot slot)
{
    const struct reading reading = reading_of(draft, field);
    enum step_kind kind;

    if (!slot_kind(field, reading, slot.kind, &kind))
        return false;
    struct step step = step_for(draft, field, kind, slot.number);
    if (slot.kind != SLOT_LIST)
        add_step(draft, &step);
    for (uint32_t at = 0; slot.kind == SLOT_LIST && at + reading.width <= field->size;
         at += reading.width) {
        step.integer = integer_at(field->offset + at, reading.width, false);
        add_step(draft, &step);
    }
    return true;
}

/* Returns NULL where the message has nothing in common with this kernel's event, or contradicts it.
 */
static struct plan *build_typed(const struct format *format, const struct plan_options *options,
                                const struct typed_event *typed)
{
    struct draft message = draft_new(format, options, FORM_TYPED, typed->number);
    struct draft supplement = draft_new(format, options, FORM_SUPPLEMENT, BUNDLE_SUPPLEMENT);
    const bool is_marker =
        strcmp(format->group, "ftrace") == 0 && strcmp(format->name, "print") == 0;
    bool fits = true;
    guint placed = 0;

    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = field_at(format, i);
        struct slot slot;
        const bool has_slot = fields_find(format->fields, field->name) == field &&
                              typed_event_slot(typed, field->name, &slot);

        placed += has_slot;
        fits = fits && (!has_slot || add_typed_field(&message, field, slot));
        /* A number holds only the first CPUs of a mask. A marker's ip is always the same. */
        if (has_slot ? reading_of(&message, field).meaning == MEANS_CPU_MASK : !is_marker)
            add_described_field(&supplement, field);
    }
    add_notes(&message);
    if (supplement.described->len)
        supplement.plan->descriptor =
            pack_descriptor(&supplement, BUNDLE_SUPPLEMENT_DESCRIPTORS, typed->number);

    struct plan *plan = draft_finish(&message);
    plan->next = draft_finish(&supplement);
    if (!plan->next->descriptor)
        g_clear_pointer(&plan->next, plan_destroy);
    if (!fits || (!placed && format->fields->len))
        g_clear_pointer(&plan, plan_destroy);
    return plan;
}

struct plan *plan_build(const struct format *format, const struct plan_options *options)
{
    struct typed_event typed;
    struct plan *plan =
        !options->avoids_typed && typed_event_find(format->group, format->name, &typed)
            ? build_typed(format, options, &typed)
            : NULL;

    return plan ? plan : build_described(format, options);
}

struct plan *plan_build_slice(const struct format *format, const struct plan_options *options,
                              const char *name, enum slice_edge edge)
{
    struct draft draft = draft_new(format, options, FORM_SLICE, EVENT_KPROBE_EVENT);
    const uint8_t type[] = {KPROBE_EVENT_TYPE << 3 | PROBESD_WIRE_VARINT, (uint8_t)edge};
    const guint count = format->fields->len;

    add_constant(&draft, encode_text(KPROBE_EVENT_NAME, name));
    add_constant(&draft, g_bytes_new(type, sizeof type));
    if (count && !g_str_has_prefix(field_at(format, count - 1)->name, "__probe_"))
        draft.plan->next = build_described(format, options);
    return draft_finish(&draft);
}

void plan_destroy(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->step_count; i++)
        g_clear_pointer(&plan->steps[i].bytes, g_bytes_unref);
    g_clear_pointer(&plan->next, plan_destroy);
    g_clear_pointer(&plan->descriptor, g_bytes_unref);
    g_free(plan->numbers);
    g_free(plan->steps);
    g_free(plan);
}
