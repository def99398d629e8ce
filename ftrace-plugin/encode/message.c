/* The functions that write return the end of what they wrote, or NULL with encoder->failure set. */
#include "encode/message.h"

#include "encode/marker.h"

#include "trace_fields.h"

enum {
    LONGEST_SHORT_STRING = 32,
    LOW_TIME_BITS = 28, /* four bytes of a varint */
};

ALWAYS_INLINE bool has_room(const struct encoder *encoder, const uint8_t *at, size_t size)
{
    return (size_t)(encoder->limit - at) >= size;
}

ALWAYS_INLINE uint8_t *give_up(struct encoder *encoder, enum outcome failure)
{
    encoder->failure = failure;
    return NULL;
}

ALWAYS_INLINE uint8_t *put_tag(uint8_t *at, struct tag tag)
{
    memcpy(at, &tag.bytes, sizeof tag.bytes);
    return at + tag.size;
}

ALWAYS_INLINE uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

ALWAYS_INLINE uint8_t *put_number(uint8_t *at, const struct number *number, const uint8_t *record,
                                  enum instructions instructions)
{
    const uint64_t bytes = load64(record + number->integer.offset);

    if (UNLIKELY(bytes & number->unusual)) {
        const uint64_t value = read_integer(&number->integer, record);

        *at = (uint8_t)number->tag;
        return put_varint(at + 1, number->is_zigzag ? zigzag(value) : value, instructions);
    }
    const uint64_t septets =
        instructions == WITH_BMI2
            ? deposit_bits(bytes, number->septets)
            : spread_septets((bytes & number->integer.mask) << number->is_zigzag, PORTABLE) << 8;
    return put_septets(at, septets | number->tag, 1, instructions);
}

NEVER_INLINE uint8_t *widen_length(uint8_t *start, uint8_t *end)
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
    return LIKELY(end - start < 0x80) ? end : widen_length(start, end);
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

static struct span marker_text(struct span span)
{
    return (struct span){span.bytes, strnlen((const char *)span.bytes, span.size)};
}

ALWAYS_INLINE uint8_t *copy_marker(uint8_t *at, struct span span)
{
    const struct span prefix =
        marker_is_plain(span) ? PLAIN_MARKER_PREFIX : marker_prefix(marker_text(span));

    memcpy(at, prefix.bytes, MARKER_PREFIX_ROOM);
    return copy_string(at + prefix.size, span);
}

NEVER_INLINE uint8_t *put_span(struct encoder *encoder, const struct plan *plan, uint8_t *at,
                               struct span span)
{
    return has_room(encoder, at, plan->room + span.size)
               ? mempcpy(probesd_encode_varint(at, span.size), span.bytes, span.size)
               : give_up(encoder, NO_ROOM);
}

ALWAYS_INLINE uint8_t *put_address_text(struct encoder *encoder, const struct plan *plan,
                                        uint8_t *at, enum meaning meaning, uint64_t address)
{
    const struct short_text *text = text_cache_find(encoder->texts, meaning, address);

    if (UNLIKELY(!text))
        return put_span(encoder, plan, at, text_of_address(encoder->texts, meaning, address));
    memcpy(at, text, sizeof *text);
    return at + 1 + text->size;
}

ALWAYS_INLINE uint64_t symbol_id(struct encoder *encoder, uint64_t address)
{
    struct cached_symbol *cached = &encoder->symbols[slot_of(address, CACHED_SYMBOLS)];

    if (UNLIKELY(cached->address != address))
        *cached = (struct cached_symbol){address, bundle_intern_symbol(encoder, address)};
    return cached->id;
}

/* The steps that are too rare or too slow to be worth inlining. */
NEVER_INLINE uint8_t *put_unusual(struct encoder *encoder, const struct plan *plan,
                                  const struct step *step, struct span record, uint8_t *at)
{
    struct span span;

    if (!read_span(step, record, &span))
        return give_up(encoder, UNDECODABLE);
    if (step->kind == STEP_LEADING_BYTES) {
        uint32_t value = 0;

        memcpy(&value, span.bytes, MIN(span.size, sizeof value));
        return probesd_encode_varint(at, value);
    }
    if (step->kind == STEP_RENDERING)
        span = text_of_array(encoder->texts, step, record, span);
    return put_span(encoder, plan, at, span);
}

ALWAYS_INLINE uint8_t *put_string(struct encoder *encoder, const struct plan *plan,
                                  const struct step *step, struct span record, uint8_t *at)
{
    struct span span;

    if (UNLIKELY(!read_span(step, record, &span)))
        return give_up(encoder, UNDECODABLE);
    if (UNLIKELY(!has_room(encoder, at, plan->room + span.size)))
        return give_up(encoder, NO_ROOM);
    return close_length(at + 1, step->kind == STEP_MARKER ? copy_marker(at + 1, span)
                                                          : copy_string(at + 1, span));
}

ALWAYS_INLINE uint8_t *put_step(struct encoder *encoder, const struct plan *plan,
                                const struct step *step, struct span record, uint8_t *start,
                                enum instructions instructions)
{
    const uint64_t bits = load64(record.bytes + step->integer.offset) & step->integer.mask;
    uint8_t *const at = put_tag(start, step->tag);
    struct span span;

    switch (step->kind) {
    case STEP_NUMBER:
        return put_varint(at, read_integer(&step->integer, record.bytes), instructions);
    case STEP_ZIGZAG:
        return put_varint(at, zigzag(read_integer(&step->integer, record.bytes)), instructions);
    case STEP_DEVICE:
        return put_varint(at, userspace_device(bits), instructions);
    case STEP_POINTER:
        return put_varint(at, veil_address(&encoder->veil, bits), instructions);
    case STEP_SYMBOL_ID:
        return put_varint(at, symbol_id(encoder, bits), instructions);
    case STEP_STRING:
    case STEP_MARKER:
        return put_string(encoder, plan, step, record, at);
    case STEP_ADDRESS_TEXT:
        return put_address_text(encoder, plan, at, step->reading.meaning, bits);
    case STEP_CONSTANT:
        span.bytes = g_bytes_get_data(step->bytes, &span.size);
        return mempcpy(start, span.bytes, span.size);
    case STEP_NOTE_THREAD:
        note_thread(&encoder->sightings, (int32_t)bits);
        return start;
    case STEP_NOTE_CHANGED_THREAD:
        note_changed_thread(&encoder->sightings, (int32_t)bits);
        return start;
    case STEP_NOTE_INODE:
        note_inode(&encoder->sightings,
                   (struct probesd_inode){
                       userspace_device(read_integer(&step->partner, record.bytes)), bits});
        return start;
    default:
        return put_unusual(encoder, plan, step, record, at);
    }
}

/* In the key-value form, each value is in a message of its own with its name. */
NEVER_INLINE uint8_t *put_key_values(struct encoder *encoder, const struct plan *plan,
                                     struct span record, uint8_t *at)
{
    for (const struct step *step = plan->steps; at && step < plan->steps + plan->step_count;
         step++) {
        gsize name_size = 0;
        const void *name =
            step->kind < STEP_CONSTANT ? g_bytes_get_data(step->bytes, &name_size) : NULL;
        uint8_t *field = probesd_encode_tag(at, KEY_VALUE_EVENT_FIELD, PROBESD_WIRE_BYTES) + 1;

        at = put_step(encoder, plan, step, record, name ? mempcpy(field, name, name_size) : at,
                      PORTABLE);
        if (name && at)
            at = close_length(field, at);
    }
    return at;
}

ALWAYS_INLINE uint8_t *put_steps(struct encoder *encoder, const struct plan *plan,
                                 struct span record, uint8_t *at, enum instructions instructions)
{
    const struct step *step = plan->steps;
    const struct step *const end = step + plan->step_count;

    if (UNLIKELY(plan->form == FORM_KEY_VALUE))
        return put_key_values(encoder, plan, record, at);
    do
        at = put_step(encoder, plan, step, record, at, instructions);
    while (LIKELY(at) && ++step != end);
    return at;
}

ALWAYS_INLINE uint8_t *put_payload(struct encoder *encoder, const struct plan *plan,
                                   const struct record *record, uint8_t *at,
                                   enum instructions instructions)
{
    uint8_t *const payload = put_tag(at, plan->tag) + 1;
    const struct number *const numbers_end = plan->numbers_end;

    at = payload;
    for (const struct number *number = plan->numbers; number != numbers_end; number++)
        at = put_number(at, number, record->bytes, instructions);
    if (plan->step_count &&
        UNLIKELY(!(at = put_steps(encoder, plan, bytes_of(record), at, instructions))))
        return NULL;
    return close_length(payload, at);
}

NEVER_INLINE void restamp(struct encoder *encoder, uint64_t time, uint32_t pid)
{
    struct stamp *stamp = &encoder->stamp;
    uint8_t *at = probesd_encode_varint(stamp->bytes, time >> LOW_TIME_BITS);

    at = probesd_encode_varint(probesd_encode_tag(at, EVENT_PID, PROBESD_WIRE_VARINT), pid);
    stamp->high_time = time >> LOW_TIME_BITS;
    stamp->pid = pid;
    stamp->size = (uint32_t)(at - stamp->bytes);
    note_thread(&encoder->sightings, (int32_t)pid);
}

/* Writes the time and the thread, which begin an event. */
ALWAYS_INLINE uint8_t *put_stamp(const struct stamp *stamp, uint8_t *at, uint64_t time,
                                 enum instructions instructions)
{
    const uint32_t low_time = (uint32_t)spread_septets(time, instructions) | 0x80808080;

    /* The output thread, on another CPU, was the last to touch this chunk. */
    __builtin_prefetch(at + 512, 1);
    *at = EVENT_TIMESTAMP << 3;
    memcpy(at + 1, &low_time, sizeof low_time);
    memcpy(at + 1 + sizeof low_time, stamp->bytes, sizeof stamp->bytes);
    return at + 1 + sizeof low_time + stamp->size;
}

ALWAYS_INLINE uint8_t *put_message(struct encoder *encoder, const struct plan *plan,
                                   const struct record *record, uint8_t *at, struct tag envelope,
                                   enum instructions instructions)
{
    if (UNLIKELY(!has_room(encoder, at, plan->room)))
        return give_up(encoder, NO_ROOM);
    if (!envelope.size)
        return put_payload(encoder, plan, record, at, instructions);
    uint8_t *const event = put_tag(at, envelope) + 1;
    at = put_stamp(&encoder->stamp, event, record->time, instructions);
    at = put_payload(encoder, plan, record, at, instructions);
    return LIKELY(at) ? close_length(event, at) : NULL;
}

ALWAYS_INLINE uint8_t *put_event(struct encoder *encoder, const struct plan *plan,
                                 const struct record *record, uint8_t *at, struct tag envelope,
                                 enum instructions instructions)
{
    const uint32_t pid = load32(record->bytes + plan->pid_offset);

    if (UNLIKELY(pid != encoder->stamp.pid ||
                 record->time >> LOW_TIME_BITS != encoder->stamp.high_time))
        restamp(encoder, record->time, pid);
    at = put_message(encoder, plan, record, at, envelope, instructions);
    while (UNLIKELY(plan->next) && at) {
        plan = plan->next;
        at = put_message(encoder, plan, record, at, plan->envelope, instructions);
    }
    return at;
}

enum outcome message_put(struct encoder *encoder, const struct plan *plan,
                         const struct record *record)
{
    uint8_t *const at = put_event(encoder, plan, record, encoder->at, plan->envelope, PORTABLE);

    if (!at)
        return encoder->failure;
    encoder->at = at;
    encoder->event_count += plan != &encoder->table->exact_switch;
    return WRITTEN;
}

ALWAYS_INLINE void put_events(struct encoder *encoder, struct page *shared,
                              enum instructions instructions)
{
    const struct tag envelope = {BUNDLE_EVENT << 3 | PROBESD_WIRE_BYTES, 1};
    struct page page = *shared;
    uint8_t *at = encoder->at;

    for (struct record record; page_peek(&page, &record); page_pass(&page, &record)) {
        const struct plan *plan = encoder->ready[load16(record.bytes)];

        __builtin_prefetch(record.bytes + PREFETCH_DISTANCE);
        if (UNLIKELY(!plan || record.length < plan->least_length))
            break;
        if (UNLIKELY(!(at = put_event(encoder, plan, &record, at, envelope, instructions))))
            break;
        encoder->at = at;
        encoder->event_count++;
    }
    shared->at = page.at;
    shared->time = page.time;
}

void messages_put_portably(struct encoder *encoder, struct page *page)
{
    put_events(encoder, page, PORTABLE);
}

void messages_put_with_bmi2(struct encoder *encoder, struct page *page)
{
    put_events(encoder, page, WITH_BMI2);
}

bool message_is_filtered_out(const struct table *table, const struct plan *plan,
                             const struct record *record)
{
    struct span text;

    return read_span(&plan->steps[plan->step_count - 1], bytes_of(record), &text) &&
           !marker_is_allowed(table->marker_rules, marker_text(text));
}
