#include "output/interner.h"

#include "lib/hints.h"
#include "lib/u64_map.h"
#include "output/digest.h"
#include "trace_fields.h"

enum {
    /* A table that has this many entries starts afresh, and what comes again gets a new id. */
    MAX_ENTRIES = 60000,
    MAX_STRING_SIZE = 1024,
    /* For the tags, lengths and numbers of one message. */
    FRAMING_ROOM = 128,
    FRAME_ID_ROOM = 6,
    FIELD_COUNT = INTERNED_DATA_MAPPINGS + 1,
};

struct interner {
    uint32_t epoch;
    /* By field of InternedData. Each counts for itself, to keep the ids short. */
    uint32_t last_ids[FIELD_COUNT];
    struct u64_map ids[FIELD_COUNT];
    struct u64_map tracks;
    GByteArray *pending;
    bool was_taken;
};

static const struct probesd_frame truncated = {.function = PROBESD_TRUNCATED};

struct interner *interner_new(void)
{
    struct interner *interner = g_new0(struct interner, 1);

    interner->pending = g_byte_array_sized_new(FRAMING_ROOM);
    return interner;
}

static void forget(struct interner *interner)
{
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        u64_map_clear(&interner->ids[field]);
        interner->last_ids[field] = 0;
    }
    u64_map_clear(&interner->tracks);
    interner->was_taken = true;
}

void interner_free(struct interner *interner)
{
    if (!interner)
        return;
    forget(interner);
    g_byte_array_unref(interner->pending);
    g_free(interner);
}

void interner_enter_epoch(struct interner *interner, uint32_t epoch)
{
    if (UNLIKELY(interner->epoch != epoch))
        forget(interner);
    interner->epoch = epoch;
}

static void remember(struct u64_map *map, uint64_t digest, uint32_t id)
{
    if (map->count >= MAX_ENTRIES)
        u64_map_clear(map);
    u64_map_add(map, digest, id);
}

/* An entry of InternedData that is being written. All of them have their id in field 1. */
struct entry {
    struct probesd_writer out;
    uint8_t *start;
    uint32_t id;
};

static struct entry begin_entry(struct interner *interner, uint32_t field, uint64_t digest,
                                size_t room)
{
    GByteArray *pending = interner->pending;
    const guint size = (guint)interner_pending_size(interner);
    struct entry entry = {.id = ++interner->last_ids[field]};

    remember(&interner->ids[field], digest, entry.id);
    interner->was_taken = false;
    g_byte_array_set_size(pending, size + (guint)room + FRAMING_ROOM);
    entry.out.cursor = pending->data + size;
    entry.out.limit = pending->data + pending->len;
    entry.start = probesd_begin_nested(&entry.out, field);
    probesd_put_uint(&entry.out, INTERNED_STRING_IID, entry.id);
    return entry;
}

/* Most entries are short, so the length is not left padded. */
static uint32_t end_entry(struct interner *interner, const struct entry *entry)
{
    g_assert(entry->start && entry->out.cursor);
    const size_t size = (size_t)(entry->out.cursor - entry->start);
    uint8_t *const at = probesd_encode_varint(entry->start - PROBESD_NESTED_LENGTH_SIZE, size);

    memmove(at, entry->start, size);
    g_byte_array_set_size(interner->pending, (guint)(at + size - interner->pending->data));
    return entry->id;
}

static uint32_t add_bytes(struct interner *interner, uint32_t field, const void *bytes, size_t size)
{
    const uint64_t digest = digest_bytes(0, bytes, size);
    const uint32_t id = u64_map_get(&interner->ids[field], digest);

    if (id || !size)
        return id;
    struct entry entry = begin_entry(interner, field, digest, size);
    probesd_put_bytes(&entry.out, INTERNED_STRING_TEXT, bytes, size);
    return end_entry(interner, &entry);
}

static uint32_t add_text(struct interner *interner, uint32_t field, const char *text)
{
    return text ? add_bytes(interner, field, text, strnlen(text, MAX_STRING_SIZE)) : 0;
}

static void put_if_set(struct entry *entry, uint32_t field, uint64_t value)
{
    if (value)
        probesd_put_uint(&entry->out, field, value);
}

static uint32_t add_mapping(struct interner *interner, const struct probesd_frame *frame)
{
    if (!frame->module)
        return 0;
    /* Perfetto puts a slash before each part of a path. */
    const uint32_t path =
        add_text(interner, INTERNED_DATA_MAPPING_PATHS, frame->module + (frame->module[0] == '/'));
    const uint32_t build_id = add_bytes(interner, INTERNED_DATA_BUILD_IDS, frame->build_id,
                                        MIN(frame->build_id_size, MAX_STRING_SIZE));
    const uint64_t key = (uint64_t)path << 32 | build_id;
    const uint32_t id = u64_map_get(&interner->ids[INTERNED_DATA_MAPPINGS], key);

    if (id)
        return id;
    struct entry entry = begin_entry(interner, INTERNED_DATA_MAPPINGS, key, 0);
    put_if_set(&entry, MAPPING_BUILD_ID, build_id);
    put_if_set(&entry, MAPPING_PATH_STRING_IDS, path);
    return end_entry(interner, &entry);
}

static uint32_t add_frame(struct interner *interner, const struct probesd_frame *frame)
{
    const uint64_t digest = frame_digest(frame);
    const uint32_t id = u64_map_get(&interner->ids[INTERNED_DATA_FRAMES], digest);

    if (id)
        return id;
    const uint32_t function = add_text(interner, INTERNED_DATA_FUNCTION_NAMES, frame->function);
    const uint32_t source_file = add_text(interner, INTERNED_DATA_SOURCE_PATHS, frame->source_file);
    const uint32_t mapping = add_mapping(interner, frame);
    struct entry entry = begin_entry(interner, INTERNED_DATA_FRAMES, digest, 0);

    put_if_set(&entry, FRAME_FUNCTION_NAME_ID, function);
    put_if_set(&entry, FRAME_MAPPING_ID, mapping);
    put_if_set(&entry, FRAME_REL_PC, frame->address);
    put_if_set(&entry, FRAME_SOURCE_PATH_IID, source_file);
    put_if_set(&entry, FRAME_LINE_NUMBER, frame->line);
    put_if_set(&entry, FRAME_KIND, frame->kind);
    return end_entry(interner, &entry);
}

static uint32_t add_callstack(struct interner *interner, const struct probesd_stack *stack,
                              uint64_t digest)
{
    uint32_t frames[PROBESD_MAX_FRAMES + 1];
    size_t count = 0;

    if (stack->is_truncated || stack->count > PROBESD_MAX_FRAMES)
        frames[count++] = add_frame(interner, &truncated);
    for (uint32_t i = MIN(stack->count, PROBESD_MAX_FRAMES); i; i--)
        frames[count++] = add_frame(interner, &stack->frames[i - 1]);
    struct entry entry =
        begin_entry(interner, INTERNED_DATA_CALLSTACKS, digest, count * FRAME_ID_ROOM);
    for (size_t i = 0; i < count; i++)
        probesd_put_uint(&entry.out, CALLSTACK_FRAME_IDS, frames[i]);
    return end_entry(interner, &entry);
}

uint64_t interner_add_stack(struct interner *interner, const struct probesd_stack *stack)
{
    /* Perfetto counts an empty callstack as an error. */
    if (!stack || (!stack->count && !stack->is_truncated))
        return 0;
    const uint64_t digest = stack_digest(stack);
    const uint32_t id = u64_map_get(&interner->ids[INTERNED_DATA_CALLSTACKS], digest);

    return id ? id : add_callstack(interner, stack, digest);
}

size_t interner_pending_size(const struct interner *interner)
{
    return interner->was_taken ? 0 : interner->pending->len;
}

const uint8_t *interner_take_pending(struct interner *interner, size_t *size)
{
    *size = interner_pending_size(interner);
    interner->was_taken = true;
    return interner->pending->data;
}

bool interner_add_track(struct interner *interner, uint64_t uuid)
{
    if (u64_map_get(&interner->tracks, uuid))
        return false;
    remember(&interner->tracks, uuid, 1);
    return true;
}
