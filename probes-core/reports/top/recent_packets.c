#include "reports/top/recent_packets.h"

#include "lib/clock.h"
#include "lib/error.h"
#include "trace_fields.h"

#include <fcntl.h>
#include <probesd/writer.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_RECENT_SIZE = 64 << 20,
    MAX_STATE_SIZE = 64 << 20,
    MAX_FILE_NUMBER = 9999,
};

/* The packets up to a mark of completeness. */
struct segment {
    GByteArray *frames;
    uint64_t until;
};

struct recent_packets {
    GByteArray *state;
    bool has_lost_state;
    GQueue segments;
    size_t size;
};

static void begin_segment(struct recent_packets *recent)
{
    g_queue_push_tail(&recent->segments,
                      g_memdup2(&(struct segment){g_byte_array_new(), 0}, sizeof(struct segment)));
}

static void free_segment(void *segment)
{
    g_byte_array_unref(((struct segment *)segment)->frames);
    g_free(segment);
}

struct recent_packets *recent_packets_new(void)
{
    struct recent_packets *recent = g_new0(struct recent_packets, 1);

    recent->state = g_byte_array_new();
    begin_segment(recent);
    return recent;
}

void recent_packets_free(struct recent_packets *recent)
{
    g_byte_array_unref(recent->state);
    g_queue_clear_full(&recent->segments, free_segment);
    g_free(recent);
}

static void append_nested(GByteArray *bytes, uint32_t field, const uint8_t *content, size_t size)
{
    uint8_t head[PROBESD_MAX_TAG_SIZE + PROBESD_MAX_VARINT_SIZE];
    const uint8_t *end =
        probesd_encode_varint(probesd_encode_tag(head, field, PROBESD_WIRE_BYTES), size);

    g_byte_array_append(g_byte_array_append(bytes, head, (guint)(end - head)), content,
                        (guint)size);
}

/* Returns whether the bundle describes anything. */
static bool append_descriptions(GByteArray *packet, struct wire bundle)
{
    g_autoptr(GByteArray) kept = g_byte_array_new();
    bool describes = false;
    struct wire_field field;

    for (const uint8_t *start = bundle.at; wire_next(&bundle, &field); start = bundle.at) {
        const uint64_t number = field.tag >> 3;
        const bool is_description = number == BUNDLE_DESCRIPTORS || number == BUNDLE_TYPES ||
                                    number == BUNDLE_SUPPLEMENT_DESCRIPTORS;

        describes |= is_description;
        if (is_description || number == BUNDLE_CPU)
            g_byte_array_append(kept, start, (guint)(bundle.at - start));
    }
    if (describes)
        append_nested(packet, PACKET_FTRACE_EVENTS, kept->data, kept->len);
    return describes;
}

static void keep_state(struct recent_packets *recent, struct wire packet)
{
    g_autoptr(GByteArray) kept = g_byte_array_new();
    bool has_state = false;
    struct wire_field field;

    for (const uint8_t *start = packet.at; wire_next(&packet, &field); start = packet.at) {
        switch (field.tag >> 3) {
        case PACKET_FTRACE_EVENTS:
            has_state |= append_descriptions(kept, field.bytes);
            continue;
        case PACKET_SEQUENCE_FLAGS:
            has_state |= field.number & SEQUENCE_STATE_CLEARED;
            break;
        case PACKET_SEQUENCE_ID:
        case PACKET_FIRST_PACKET_ON_SEQUENCE:
            break;
        case PACKET_CLOCK_SNAPSHOT:
        case PACKET_DEFAULTS:
        case PACKET_FTRACE_SCOPE:
        case PACKET_INODE_FILE_MAP:
        case PACKET_INTERNED_DATA:
        case PACKET_MACHINE_NAMES:
        case PACKET_PROCESS_TREE:
        case PACKET_SYSTEM_INFO:
        case PACKET_TRACK_DESCRIPTOR:
            has_state = true;
            break;
        default:
            continue;
        }
        g_byte_array_append(kept, start, (guint)(packet.at - start));
    }
    recent->has_lost_state |= has_state && recent->state->len > MAX_STATE_SIZE;
    if (has_state && !recent->has_lost_state)
        append_nested(recent->state, TRACE_PACKET, kept->data, kept->len);
}

static void drop_oldest(struct recent_packets *recent)
{
    struct segment *oldest = g_queue_pop_head(&recent->segments);
    struct wire frames = wire_of(oldest->frames->data, oldest->frames->len);
    struct wire_field frame;

    while (wire_next(&frames, &frame))
        keep_state(recent, frame.bytes);
    recent->size -= oldest->frames->len;
    free_segment(oldest);
}

bool recent_packets_add(void *data, struct wire packet)
{
    struct recent_packets *recent = data;
    struct segment *newest = g_queue_peek_tail(&recent->segments);
    const uint64_t until = wire_find(packet, VARINT_TAG(PACKET_COMPLETE_UNTIL)).number;

    recent->size -= newest->frames->len;
    append_nested(newest->frames, TRACE_PACKET, packet.at, wire_size(packet));
    recent->size += newest->frames->len;
    if (!until && newest->frames->len < MAX_RECENT_SIZE / 4)
        return true;
    newest->until = until;
    begin_segment(recent);
    while (recent->segments.length > 2 &&
           (recent->size > MAX_RECENT_SIZE ||
            ((struct segment *)g_queue_peek_head(&recent->segments))->until +
                    RECENT_SECONDS * NS_PER_SECOND <
                until))
        drop_oldest(recent);
    return true;
}

static FILE *create_file(char **name)
{
    for (unsigned number = 1; number <= MAX_FILE_NUMBER; number++) {
        g_free(*name);
        *name = g_strdup_printf("top-%04u.pftrace", number);
        const int fd = open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0 || errno != EEXIST)
            return fd >= 0 ? fdopen(fd, "w") : NULL;
    }
    return NULL;
}

char *recent_packets_save(const struct recent_packets *recent, GError **error)
{
    g_autofree char *name = NULL;

    if (recent->has_lost_state) {
        fail(error, EFBIG, "cannot save: this stream's names have passed %d MiB",
             MAX_STATE_SIZE >> 20);
        return NULL;
    }
    FILE *file = create_file(&name);
    if (!file) {
        fail(error, errno, "cannot create %s: %s", name, g_strerror(errno));
        return NULL;
    }
    if (recent->state->len)
        fwrite(recent->state->data, 1, recent->state->len, file);
    /* The last segment is not complete yet. */
    for (const GList *each = recent->segments.head; each->next; each = each->next) {
        const GByteArray *frames = ((const struct segment *)each->data)->frames;

        fwrite(frames->data, 1, frames->len, file);
    }
    const bool has_failed = ferror(file);
    if (fclose(file) == 0 && !has_failed)
        return g_steal_pointer(&name);
    fail(error, errno, "cannot write %s: %s", name, g_strerror(errno));
    unlink(name);
    return NULL;
}
