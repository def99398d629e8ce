#include "decode/message.h"

#include "decode/marker.h"
#include "decode/render.h"

enum {

    LONGEST_SHORT_STRING = 32,
};

/* The message in hand. `at` is NULL after a failure. */
struct cursor {
    uint8_t *at;
    enum outcome failure;
};

__attribute__((noinline)) static uint8_t *widen_length(uint8_t *start, uint8_t *end)
{
    uint8_t length[PROBESD_MAX_VARINT_SIZE];
    const size_t size = (size_t)(end - start);
    const size_t extra = (size_t)(probesd_encode_varint(length, size) - length) - 1;

    memmove(start + extra, start, size);
    memcpy(start - 1, length, extra + 1);
    return end + extra;
}

/* Fills in the one byte that was left for a length. The few longer values move up to make room. */
ALWAYS_INLINE uint8_t *close_length(uint8_t *start, uint8_t *end)
{
    start[-1] = (uint8_t)(end - start);
    return G_LIKELY(end - start < 0x80) ? end : widen_length(start, end);
}

/* Copies up to the terminator. Short strings, as most are, take a word or two and no call. */
ALWAYS_INLINE uint8_t *copy_string(uint8_t *at, struct span span)
{
    size_t length = 0;

    for (; length < span.size && length < LONGEST_SHORT_STRING; length += sizeof(uint64_t)) {
        const uint64_t word = load64(span.bytes + length);
        const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

        memcpy(at + length, &word, sizeof word);
        if (zeros) {
            length += (size_t)__builtin_ctzll(zeros) / 8;
            return at + MIN(length, span.size);
        }
    }
    if (length >= span.size)
        return at + span.size;
    return mempcpy(at + length, span.bytes + length,
                   strnlen((const char *)span.bytes + length, span.size - length));
}

static struct span text_of(const GString *text)
{
    return (struct span){(const uint8_t *)text->str, text->len};
}

static struct span cache_address_text(struct encoder *encoder, struct cached_text *cached,
                                      enum meaning meaning, uint64_t address)
{
    GString *text = g_string_truncate(encoder->text, 0);

    render_address(text, &encoder->table->addresses, meaning, address);
    if (text->len <= sizeof cached->text) {
        *cached = (struct cached_text){
            .address = address, .meaning = meaning, .size = (uint32_t)text->len};
        memcpy(cached->text, text->str, text->len);
    }
    return text_of(text);
}

ALWAYS_INLINE size_t slot_of(uint64_t address, size_t slots)
{
    return (address * 0x9e3779b97f4a7c15 >> 40) % slots;
}

ALWAYS_INLINE struct span address_text(struct encoder *encoder, enum meaning meaning,
                                       uint64_t address)
{
    struct cached_text *cached = &encoder->texts[slot_of(address, CACHED_TEXTS)];

    if (G_LIKELY(cached->address == address && cached->meaning == meaning && cached->size))
        return (struct span){cached->text, cached->size};
    return cache_address_text(encoder, cached, meaning, address);
}

ALWAYS_INLINE uint64_t symbol_id(struct encoder *encoder, uint64_t address)
{
    struct cached_symbol *cached = &encoder->symbols[slot_of(address, CACHED_SYMBOLS)];

    if (G_UNLIKELY(cached->address != address))
        *cached = (struct cached_symbol){address, bundle_intern_symbol(encoder, address)};
    return cached->id;
}

static struct span marker_text(struct span span)
{
    return (struct span){span.bytes, strnlen((const char *)span.bytes, span.size)};
}

static uint8_t *copy_marker(uint8_t *at, struct span span)
{
    const struct span text = marker_text(span);
    const struct span prefix = marker_prefix(text);

    memcpy(at, prefix.bytes, MARKER_PREFIX_ROOM);
    return mempcpy(at + prefix.size, text.bytes, text.size);
}

/* The steps that are too rare or too slow to be worth inlining. */
__attribute__((noinline)) static struct cursor put_unusual(struct encoder *encoder,
                                                           const struct plan *plan,
                                                           const struct step *step,
                                                           struct record record, uint8_t *at)
{

    struct span span;

    if (!read_span(step, &record, &span))
        return (struct cursor){NULL, UNDECODABLE};
    if (step->kind == STEP_LEADING_BYTES) {
        uint32_t value = 0;

        memcpy(&value, span.bytes, MIN(span.size, sizeof value));
        return (struct cursor){.at = probesd_encode_varint(at, value)};
    }
    if (step->kind == STEP_RENDERING) {
        render_array(g_string_truncate(encoder->text, 0), encoder->table, step, &record, span);
        span = text_of(encoder->text);
    }
    if (!has_room(encoder, at, plan->room + span.size))
        return (struct cursor){NULL, NO_ROOM};
    return (struct cursor){
        .at = mempcpy(probesd_encode_varint(at, span.size), span.bytes, span.size)};
}

ALWAYS_INLINE struct cursor put_step(struct encoder *encoder, const struct plan *plan,
                                     const struct step *step, const struct record *record,
                                     uint8_t *start, enum instructions instructions)
{
    const uint64_t value = read_integer(&step->integer, record->bytes);
    uint8_t *at = put_tag(start, step->tag);
    struct span span;

    switch (step->kind) {
    case STEP_NUMBER:
        return (struct cursor){.at = put_varint(at, value, instructions)};
    case STEP_ZIGZAG:
        return (struct cursor){.at =
                                   put_likely_small(at, value << 1 ^ -(value >> 63), instructions)};
    case STEP_DEVICE:
        return (struct cursor){.at = put_varint(at, userspace_device(value), instructions)};
    case STEP_POINTER:
        return (struct cursor){
            .at = put_varint(at, veil_address(&encoder->veil, value), instructions)};
    case STEP_SYMBOL_ID:
        return (struct cursor){.at = put_varint(at, symbol_id(encoder, value), instructions)};
    case STEP_STRING:
    case STEP_MARKER:
        if (G_UNLIKELY(!read_span(step, record, &span)))
            return (struct cursor){NULL, UNDECODABLE};
        if (G_UNLIKELY(!has_room(encoder, at, plan->room + span.size)))
            return (struct cursor){NULL, NO_ROOM};
        return (struct cursor){.at = close_length(at + 1, step->kind == STEP_MARKER
                                                              ? copy_marker(at + 1, span)
                                                              : copy_string(at + 1, span))};
    case STEP_ADDRESS_TEXT:
        span = address_text(encoder, step->reading.meaning, value);
        if (G_UNLIKELY(!has_room(encoder, at, plan->room + span.size)))
            return (struct cursor){NULL, NO_ROOM};
        return (struct cursor){
            .at = mempcpy(put_likely_small(at, span.size, instructions), span.bytes, span.size)};
    case STEP_CONSTANT:
        span.bytes = g_bytes_get_data(step->bytes, &span.size);
        return (struct cursor){.at = mempcpy(start, span.bytes, span.size)};
    case STEP_NOTE_THREAD:
        note_thread(&encoder->sightings, (int32_t)value);
        return (struct cursor){.at = start};
    case STEP_NOTE_CHANGED_THREAD:
        note_changed_thread(&encoder->sightings, (int32_t)value);
        return (struct cursor){.at = start};
    case STEP_NOTE_INODE:
        note_inode(&encoder->sightings,
                   (struct probesd_inode){
                       userspace_device(read_integer(&step->partner, record->bytes)), value});
        return (struct cursor){.at = start};
    default:
        return put_unusual(encoder, plan, step, *record, at);
    }
}

/* In the key-value form, each value is in a message of its own with its name. */
__attribute__((noinline)) static struct cursor
put_key_values(struct encoder *encoder, const struct plan *plan, struct record record, uint8_t *at)
{
    struct cursor cursor = {.at = at};

    for (const struct step *step = plan->steps; cursor.at && step < plan->steps + plan->step_count;
         step++) {
        gsize name_size = 0;
        const void *name =
            step->kind < STEP_CONSTANT ? g_bytes_get_data(step->bytes, &name_size) : NULL;
        uint8_t *field = probesd_encode_tag(cursor.at, KEY_VALUE_FIELD, PROBESD_WIRE_BYTES) + 1;

        cursor = put_step(encoder, plan, step, &record,
                          name ? mempcpy(field, name, name_size) : cursor.at, PORTABLE);
        if (name && cursor.at)
            cursor.at = close_length(field, cursor.at);
    }
    return cursor;
}

ALWAYS_INLINE struct cursor put_payload(struct encoder *encoder, const struct plan *plan,
                                        const struct record *record, uint8_t *at,
                                        enum instructions instructions)
{
    uint8_t *const payload = put_tag(at, plan->tag) + 1;

    const struct step *const steps_end = plan->steps + plan->step_count;
    struct cursor cursor = {.at = put_numbers(payload, plan, record->bytes, instructions)};

    if (G_UNLIKELY(plan->form == FORM_KEY_VALUE))
        cursor = put_key_values(encoder, plan, *record, cursor.at);
    else
        for (const struct step *step = plan->steps; step < steps_end && G_LIKELY(cursor.at); step++)
            cursor = put_step(encoder, plan, step, record, cursor.at, instructions);
    if (G_LIKELY(cursor.at))
        cursor.at = close_length(payload, cursor.at);
    return cursor;
}

void message_change_thread(struct encoder *encoder, uint32_t pid)
{
    uint8_t field[1 + PROBESD_MAX_VARINT_SIZE] = {EVENT_PID << 3};

    encoder->pid = pid;
    encoder->pid_size = (uint32_t)(probesd_encode_varint(field + 1, pid) - field);
    encoder->pid_field = load64(field);
    note_thread(&encoder->sightings, (int32_t)pid);
}

/* Writes all of a record's messages to the open bundle, or none. */
ALWAYS_INLINE enum outcome put_event(struct encoder *encoder, const struct plan *plan,
                                     const struct record *record, enum instructions instructions)
{
    const uint32_t pid = load32(record->bytes + plan->pid_offset);
    const bool is_copy = plan == &encoder->table->exact_switch;
    uint8_t *at = encoder->at;

    if (G_UNLIKELY(pid != encoder->pid))
        message_change_thread(encoder, pid);
    do {
        uint8_t *event = NULL;

        if (G_UNLIKELY(!has_room(encoder, at, plan->room)))
            return NO_ROOM;
        if (plan->envelope.size) {
            event = put_tag(at, plan->envelope) + 1;
            at = put_time_and_pid(event, encoder, record->time, instructions);
        }
        const struct cursor cursor = put_payload(encoder, plan, record, at, instructions);
        if (G_UNLIKELY(!cursor.at))
            return cursor.failure;
        at = event ? close_length(event, cursor.at) : cursor.at;
    } while ((plan = plan->next));
    encoder->at = at;
    encoder->event_count += !is_copy;
    return WRITTEN;
}

enum outcome message_put_portably(struct encoder *encoder, const struct plan *plan,
                                  const struct record *record)
{
    return put_event(encoder, plan, record, PORTABLE);
}

enum outcome message_put_with_bmi2(struct encoder *encoder, const struct plan *plan,
                                   const struct record *record)
{
    return put_event(encoder, plan, record, WITH_BMI2);
}

bool message_is_filtered_out(const struct table *table, const struct plan *plan,
                             const struct record *record)
{
    struct span text;

    return read_span(&plan->steps[plan->step_count - 1], record, &text) &&
           !marker_is_allowed(table->marker_rules, marker_text(text));
}
