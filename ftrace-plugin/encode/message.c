/* The functions that write return the end of what they wrote, or NULL with encoder->failure set. */
#include "encode/message.h"

#include "encode/marker.h"
#include "lib/subvolume.h"
#include "trace_fields.h"

enum {
    USUAL_BUNDLE_ROOM = 16 * 1024,
    MAX_SHORT_STRING = 32,
    LOW_TIME_BITS = 28, /* four bytes of a varint */
};

ALWAYS_INLINE bool has_room(const struct encoder *encoder, const uint8_t *at, size_t size)
{
    return (size_t)(encoder->limit - at) >= size;
}

ALWAYS_INLINE uint8_t *fail_with(struct encoder *encoder, enum outcome failure)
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

ALWAYS_INLINE uint8_t *put_number(const struct encoder *encoder, uint8_t *at,
                                  const struct number *number, const uint8_t *record,
                                  enum instructions instructions)
{
    const uint64_t bytes = load64(record + number->integer.offset);

    if (UNLIKELY(bytes & number->unusual)) {
        uint64_t value = read_integer(&number->integer, record);

        if (number->may_be_address)
            value = probesd_hash_pointer(&encoder->numbers, value);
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
ALWAYS_INLINE uint8_t *copy_string(uint8_t *at, struct byte_range range)
{
    size_t length = 0;

    for (; length < range.size && length < MAX_SHORT_STRING; length += sizeof(uint64_t)) {
        const uint64_t word = load64(range.bytes + length);
        const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

        memcpy(at + length, &word, sizeof word);
        if (zeros) {
            length += (size_t)__builtin_ctzll(zeros) / 8;
            return at + MIN(length, range.size);
        }
    }
    if (length >= range.size)
        return at + range.size;
    return mempcpy(at + length, range.bytes + length,
                   strnlen((const char *)range.bytes + length, range.size - length));
}

ALWAYS_INLINE uint8_t *copy_marker(uint8_t *at, struct byte_range range)
{
    const struct byte_range prefix =
        marker_is_plain(range) ? PLAIN_MARKER_PREFIX : marker_prefix(marker_text(range));

    memcpy(at, prefix.bytes, MARKER_PREFIX_ROOM);
    return copy_string(at + prefix.size, range);
}

NEVER_INLINE uint8_t *put_bytes(struct encoder *encoder, const struct event_layout *layout,
                                uint8_t *at, struct byte_range range)
{
    return has_room(encoder, at, layout->room + range.size)
               ? mempcpy(probesd_encode_varint(at, range.size), range.bytes, range.size)
               : fail_with(encoder, NO_ROOM);
}

ALWAYS_INLINE uint8_t *put_address_text(struct encoder *encoder, const struct event_layout *layout,
                                        uint8_t *at, enum meaning meaning, uint64_t address)
{
    const struct short_text *text = text_cache_find(encoder->texts, meaning, address);

    if (UNLIKELY(!text))
        return put_bytes(encoder, layout, at, text_of_address(encoder->texts, meaning, address));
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
NEVER_INLINE uint8_t *put_unusual(struct encoder *encoder, const struct event_layout *layout,
                                  const struct step *step, struct byte_range record, uint8_t *at)
{
    struct byte_range range;

    if (step->kind == STEP_PERCPU_POINTER)
        return probesd_encode_varint(
            at, probesd_hash_pointer(&encoder->table->addresses.percpu,
                                     read_integer(&step->integer, record.bytes)));
    if (!read_bytes(step, record, &range))
        return fail_with(encoder, UNDECODABLE);
    if (step->kind == STEP_LEADING_BYTES) {
        uint32_t value = 0;

        memcpy(&value, range.bytes, MIN(range.size, sizeof value));
        return probesd_encode_varint(at, value);
    }
    if (step->kind == STEP_RENDERING)
        return put_bytes(encoder, layout, at, text_of_array(encoder->texts, step, record, range));
    if (step->kind == STEP_TEXT)
        range.size = strnlen((const char *)range.bytes, range.size);
    uint8_t *const end = put_bytes(encoder, layout, at, range);
    if (end && step->kind == STEP_TEXT)
        addresses_hash_in_text(&encoder->table->addresses, (char *)end - range.size, range.size);
    else if (end)
        addresses_hash_in_bytes(&encoder->table->addresses, end - range.size, range.size);
    return end;
}

ALWAYS_INLINE uint8_t *put_string(struct encoder *encoder, const struct event_layout *layout,
                                  const struct step *step, struct byte_range record, uint8_t *at,
                                  bool is_marker)
{
    struct byte_range range;

    if (UNLIKELY(!read_bytes(step, record, &range)))
        return fail_with(encoder, UNDECODABLE);
    if (UNLIKELY(!has_room(encoder, at, layout->room + range.size)))
        return fail_with(encoder, NO_ROOM);
    return close_length(at + 1,
                        is_marker ? copy_marker(at + 1, range) : copy_string(at + 1, range));
}

static uint8_t *put_key_values(struct encoder *encoder, const struct event_layout *layout,
                               struct byte_range record, uint8_t *at);

ALWAYS_INLINE uint8_t *put_step(struct encoder *encoder, const struct event_layout *layout,
                                const struct step *step, struct byte_range record, uint8_t *start,
                                enum instructions instructions)
{
    const uint64_t bits = load64(record.bytes + step->integer.offset) & step->integer.mask;
    uint8_t *const at = put_tag(start, step->tag);

    switch (step->kind) {
    case STEP_NUMBER:
        return put_varint(at, read_integer(&step->integer, record.bytes), instructions);
    case STEP_ZIGZAG:
        return put_varint(at, zigzag(read_integer(&step->integer, record.bytes)), instructions);
    case STEP_NUMBER_OR_ADDRESS:
        return put_varint(at, probesd_hash_pointer(&encoder->numbers, bits), instructions);
    case STEP_DEVICE:
        return put_varint(at, userspace_device(bits), instructions);
    case STEP_POINTER:
        return put_varint(at, probesd_hash_pointer(&encoder->pointers, bits), instructions);
    case STEP_SYMBOL_ID:
        return put_varint(at, symbol_id(encoder, bits), instructions);
    case STEP_STRING:
        return put_string(encoder, layout, step, record, at, false);
    case STEP_MARKER:
        return put_string(encoder, layout, step, record, at, true);
    case STEP_ADDRESS_TEXT:
        return put_address_text(encoder, layout, at, step->type.meaning, bits);
    case STEP_KEY_VALUES:
        return put_key_values(encoder, layout, record, start);
    case STEP_NOTE_THREAD:
        note_thread(&encoder->seen, (int32_t)bits);
        return start;
    case STEP_NOTE_CHANGED_THREAD:
        note_changed_thread(&encoder->seen, (int32_t)bits);
        return start;
    case STEP_NOTE_INODE:
        note_inode(&encoder->seen,
                   (struct probesd_inode){
                       userspace_device(read_integer(&step->partner, record.bytes)), bits});
        return start;
    case STEP_NOTE_SUBVOLUME_INODE:
        note_inode(&encoder->seen, (struct probesd_inode){
                                       subvolume_device(record.bytes + step->size,
                                                        read_integer(&step->partner, record.bytes)),
                                       bits});
        return start;
    default:
        return put_unusual(encoder, layout, step, record, at);
    }
}

/* In the key-value form, each value is in a message of its own with its name. */
NEVER_INLINE uint8_t *put_key_values(struct encoder *encoder, const struct event_layout *layout,
                                     struct byte_range record, uint8_t *at)
{
    gsize size;
    const void *event_name = g_bytes_get_data(layout->steps->bytes, &size);

    at = mempcpy(at, event_name, size);
    for (const struct step *step = layout->steps + 1;
         at && step < layout->steps + layout->step_count; step++) {
        gsize name_size = 0;
        const void *name = step->bytes ? g_bytes_get_data(step->bytes, &name_size) : NULL;
        uint8_t *field = probesd_encode_tag(at, KEY_VALUE_EVENT_FIELD, PROBESD_WIRE_BYTES) + 1;

        at = put_step(encoder, layout, step, record, name ? mempcpy(field, name, name_size) : at,
                      PORTABLE);
        if (name && at)
            at = close_length(field, at);
    }
    return at;
}

ALWAYS_INLINE uint8_t *put_steps(struct encoder *encoder, const struct event_layout *layout,
                                 struct byte_range record, uint8_t *at,
                                 enum instructions instructions)
{
    const struct step *step = layout->steps;
    const struct step *const end = layout->steps_end;

    do
        at = put_step(encoder, layout, step, record, at, instructions);
    while (LIKELY(at) && ++step != end);
    return at;
}

ALWAYS_INLINE uint8_t *put_payload(struct encoder *encoder, const struct event_layout *layout,
                                   const struct record *record, uint8_t *at,
                                   enum instructions instructions)
{
    uint8_t *const payload = put_tag(at, layout->tag) + 1;
    const struct number *const numbers_end = layout->numbers_end;

    at = payload;
    for (const struct number *number = layout->numbers; number != numbers_end; number++)
        at = put_number(encoder, at, number, record->bytes, instructions);
    if (layout->step_count &&
        UNLIKELY(!(at = put_steps(encoder, layout, bytes_of(record), at, instructions))))
        return NULL;
    return close_length(payload, at);
}

NEVER_INLINE void update_header(struct encoder *encoder, uint64_t time, uint32_t pid)
{
    struct event_header *header = &encoder->header;
    uint8_t *at = probesd_encode_varint(header->bytes, time >> LOW_TIME_BITS);

    at = probesd_encode_varint(probesd_encode_tag(at, EVENT_PID, PROBESD_WIRE_VARINT), pid);
    header->high_time = time >> LOW_TIME_BITS;
    header->pid = pid;
    header->size = (uint32_t)(at - header->bytes);
    note_thread(&encoder->seen, (int32_t)pid);
}

/* Writes the time and the thread, which begin an event. */
ALWAYS_INLINE uint8_t *put_header(const struct event_header *header, uint8_t *at, uint64_t time,
                                  enum instructions instructions)
{
    const uint32_t low_time = (uint32_t)spread_septets(time, instructions) | 0x80808080;

    /* The output thread, on another CPU, was the last to touch this chunk. */
    prefetch_to_write(at + 1024);
    *at = EVENT_TIMESTAMP << 3;
    memcpy(at + 1, &low_time, sizeof low_time);
    memcpy(at + 1 + sizeof low_time, header->bytes, sizeof header->bytes);
    return at + 1 + sizeof low_time + header->size;
}

ALWAYS_INLINE uint8_t *put_message(struct encoder *encoder, const struct event_layout *layout,
                                   const struct record *record, uint8_t *at, struct tag envelope,
                                   enum instructions instructions)
{
    if (UNLIKELY(!has_room(encoder, at, layout->room)))
        return fail_with(encoder, NO_ROOM);
    if (!envelope.size)
        return put_payload(encoder, layout, record, at, instructions);
    uint8_t *const event = put_tag(at, envelope) + 1;
    at = put_header(&encoder->header, event, record->time, instructions);
    at = put_payload(encoder, layout, record, at, instructions);
    return LIKELY(at) ? close_length(event, at) : NULL;
}

ALWAYS_INLINE uint8_t *put_event(struct encoder *encoder, const struct event_layout *layout,
                                 const struct record *record, uint8_t *at, struct tag envelope,
                                 enum instructions instructions)
{
    const uint32_t pid = load32(record->bytes + layout->pid_offset);

    if (UNLIKELY(pid != encoder->header.pid ||
                 record->time >> LOW_TIME_BITS != encoder->header.high_time))
        update_header(encoder, record->time, pid);
    at = put_message(encoder, layout, record, at, envelope, instructions);
    while (UNLIKELY(layout->next) && at) {
        layout = layout->next;
        at = put_message(encoder, layout, record, at, layout->envelope, instructions);
    }
    return at;
}

static enum outcome describe_and_put(struct encoder *encoder, const struct event_layout *layout,
                                     const struct record *record)
{
    if (!encoder->bundle || !bundle_describe(encoder, layout))
        return NO_ROOM;
    encoder->ready[layout->id] = layout->role == LAYOUT_PLAIN ? layout : NULL;
    uint8_t *const at = put_event(encoder, layout, record, encoder->at, layout->envelope, PORTABLE);
    if (!at)
        return encoder->failure;
    encoder->at = at;
    return WRITTEN;
}

void message_add(struct encoder *encoder, const struct event_layout *layout,
                 const struct record *record)
{
    static const size_t rooms[] = {USUAL_BUNDLE_ROOM, PROBESD_MAX_PACKET_SIZE};
    enum outcome outcome = describe_and_put(encoder, layout, record);

    encoder->last_time = record->time - 1;
    for (size_t i = 0;
         outcome == NO_ROOM && i < G_N_ELEMENTS(rooms) && bundle_reopen(encoder, rooms[i]); i++)
        outcome = describe_and_put(encoder, layout, record);
    /* The row of an exact switch is what counts. */
    if (layout == &encoder->table->exact_switch)
        return;
    if (outcome == WRITTEN)
        encoder->event_count++;
    else
        bundle_count_loss(encoder, outcome == NO_ROOM ? LOST_IN_OUTPUT : LOST_AS_UNDECODABLE, 1);
}

void compaction_finish(struct encoder *encoder, enum compaction compaction,
                       const struct event_layout *layout, const struct record *record)
{
    if (compaction == NOT_COMPACTED) {
        message_add(encoder, layout, record);
    } else if (compaction == COMPACTED_AND_FULL) {
        encoder->last_time = record->time;
        bundle_close(encoder);
    }
}

ALWAYS_INLINE void put_events(struct encoder *encoder, struct page *shared,
                              enum instructions instructions)
{
    const struct tag envelope = {BUNDLE_EVENT << 3 | PROBESD_WIRE_BYTES, 1};
    struct page page = *shared;
    uint8_t *at = encoder->at;

    for (struct record record; page_peek(&page, &record); page_pass(&page, &record)) {
        const struct event_layout *layout = encoder->ready[load16(record.bytes)];

        __builtin_prefetch(record.bytes + PREFETCH_DISTANCE);
        if (UNLIKELY(!layout || record.length < layout->min_length))
            break;
        if (UNLIKELY(!(at = put_event(encoder, layout, &record, at, envelope, instructions))))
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
