#include "reader/blocks.h"

#include "lib/error.h"
#include "reader/decompress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 << 10, /* exceeded only by a single packet */
    MAX_HELD_SIZE = 1 << 30,
};

struct place {
    uint64_t offset;
    uint32_t size;
    bool is_compressed;
};

struct blocks {
    int fd;
    char *name;
    GArray *places;
    GHashTable *held; /* struct held_block, by index */
    size_t held_size;
};

struct held_block {
    struct blocks *blocks;
    uint32_t index;
    unsigned users;
    GBytes *frames;
    GArray *contents;
};

static bool fail_to_read(const struct blocks *blocks, GError **error)
{
    return fail(error, EIO, "cannot read %s: %s", blocks->name, g_strerror(errno));
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= (size_t)written)
        if ((written = write(fd, bytes, size)) < 0)
            return false;
    return true;
}

static bool copy_to_temporary(struct blocks *blocks, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "probesctl-XXXXXX", NULL);
    char buffer[BLOCK_SIZE];
    const int copy = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    bool is_written = copy >= 0 && unlink(path) == 0;
    ssize_t size = 0;

    for (bool is_first = true; is_written && (size = read(blocks->fd, buffer, BLOCK_SIZE)) > 0;
         is_first = false) {
        is_written = write_all(copy, buffer, (size_t)size);
        /* That is enough to refuse it, and it may be endless. */
        if (is_first && buffer[0] != FRAME_TAG)
            break;
    }
    if (!is_written)
        fail(error, EIO, "cannot keep a copy of %s in %s: %s; set TMPDIR", blocks->name,
             g_get_tmp_dir(), g_strerror(errno));
    else if (size < 0)
        fail_to_read(blocks, error);
    close(blocks->fd);
    blocks->fd = copy;
    return is_written && size >= 0;
}

static bool make_seekable(struct blocks *blocks, GError **error)
{
    struct stat status;

    if (blocks->fd < 0 || fstat(blocks->fd, &status) != 0)
        return fail(error, EIO, "cannot open %s: %s", blocks->name, g_strerror(errno));
    if (isatty(blocks->fd))
        return fail(error, EINVAL, "%s is a terminal, not a trace", blocks->name);
    return (S_ISREG(status.st_mode) && lseek(blocks->fd, 0, SEEK_CUR) == 0) ||
           copy_to_temporary(blocks, error);
}

struct blocks *blocks_open(const char *path, GError **error)
{
    const bool is_input = strcmp(path, "-") == 0;
    struct blocks *blocks = g_new0(struct blocks, 1);

    blocks->name = g_strdup(is_input ? "standard input" : path);
    blocks->places = g_array_new(false, false, sizeof(struct place));
    blocks->held = g_hash_table_new(NULL, NULL);
    blocks->fd = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (!make_seekable(blocks, error))
        g_clear_pointer(&blocks, blocks_free);
    return blocks;
}

void blocks_free(struct blocks *blocks)
{
    if (blocks->fd >= 0)
        close(blocks->fd);
    g_hash_table_unref(blocks->held);
    g_array_unref(blocks->places);
    g_free(blocks->name);
    g_free(blocks);
}

const char *blocks_name(const struct blocks *blocks)
{
    return blocks->name;
}

static bool refuse(const struct blocks *blocks, struct wire start, GError **error)
{
    static const struct {
        const char *magic;
        const char *advice;
    } others[] = {
        {"\x17\x08\x44tracing", "; convert trace-cmd's files with probesd --replay"},
        {"\x1f\x8b", "; if it is one that gzip compressed, pipe it in from zcat"},
        {"\x28\xb5\x2f\xfd", "; if it is one that zstd compressed, pipe it in from zstdcat"},
    };
    const char *advice = "";

    if (start.at == start.end)
        return fail(error, EIO, "%s is empty", blocks->name);
    if (*start.at == FRAME_TAG)
        advice = ", or ends within its first packet";
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (wire_size(start) >= strlen(others[i].magic) &&
            memcmp(start.at, others[i].magic, strlen(others[i].magic)) == 0)
            advice = others[i].advice;
    return fail(error, EIO, "%s is not a Perfetto trace%s", blocks->name, advice);
}

/* Reads a block's worth, or the one larger frame that begins at `offset`. */
static bool read_ahead(const struct blocks *blocks, uint64_t offset, GByteArray *buffer)
{
    size_t wanted = BLOCK_SIZE;
    size_t size = 0;

    while (size < wanted) {
        g_byte_array_set_size(buffer, (guint)wanted);
        const ssize_t added =
            pread(blocks->fd, buffer->data + size, wanted - size, (off_t)(offset + size));
        if (added < 0)
            return false;
        if (!added)
            break;
        size += (size_t)added;
        struct wire rest = wire_of(buffer->data, size);
        size_t packet_size;
        if (frame_take_header(&rest, &packet_size) == FRAME_READ)
            wanted = MAX(wanted, (size_t)(rest.at - buffer->data) + packet_size);
    }
    g_byte_array_set_size(buffer, (guint)size);
    return true;
}

/* Moves past the frames of one block. Sets `packet` if it is a compressed one. */
static struct place take_block(struct wire *frames, uint64_t offset, struct packet *packet)
{
    const uint8_t *const start = frames->at;
    struct wire rest = *frames;
    bool is_compressed = false;

    for (struct wire bytes; !is_compressed && frame_take(&rest, &bytes) == FRAME_READ;) {
        is_compressed = packet_parse(bytes, packet) && packet_is_compressed(packet);
        if (is_compressed && frames->at != start)
            return (struct place){offset, (uint32_t)(frames->at - start), false};
        *frames = rest;
    }
    return (struct place){offset, (uint32_t)(frames->at - start), is_compressed};
}

static bool starts_as_trace(struct wire frames)
{
    struct packet packet;
    struct wire bytes;

    return frame_take(&frames, &bytes) == FRAME_READ && packet_parse(bytes, &packet);
}

bool blocks_scan(struct blocks *blocks, block_fn *visit, void *data, struct scan_result *result,
                 GError **error)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();

    *result = (struct scan_result){0};
    do {
        struct wire first;
        struct packet packet;

        if (!read_ahead(blocks, result->size, buffer))
            return fail_to_read(blocks, error);
        struct wire frames = wire_of(buffer->data, buffer->len);
        if (!result->size && !starts_as_trace(frames))
            return refuse(blocks, frames, error);
        result->ending = frame_take(&(struct wire){frames.at, frames.end}, &first);
        for (struct place place; (place = take_block(&frames, result->size, &packet)).size;) {
            g_autoptr(GBytes) inner = place.is_compressed ? decompress_packet(&packet) : NULL;

            result->size += place.size;
            if (place.is_compressed && !inner) {
                result->unreadable_packets++;
                continue;
            }
            g_array_append_val(blocks->places, place);
            if (!visit(data, blocks->places->len - 1,
                       inner ? wire_of_bytes(inner) : wire_of(frames.at - place.size, place.size),
                       error))
                return false;
        }
    } while (result->ending == FRAME_READ);
    return true;
}

static GBytes *read_block(const struct blocks *blocks, const struct place *place, GError **error)
{
    uint8_t *bytes = g_malloc(place->size);
    g_autoptr(GBytes) stored = g_bytes_new_take(bytes, place->size);
    const ssize_t size = pread(blocks->fd, bytes, place->size, (off_t)place->offset);
    struct wire frames = wire_of(bytes, place->size);
    GBytes *result = NULL;
    struct packet packet;

    if (size < 0) {
        fail_to_read(blocks, error);
        return NULL;
    }
    if ((size_t)size == place->size && !place->is_compressed)
        result = g_steal_pointer(&stored);
    else if ((size_t)size == place->size && take_block(&frames, 0, &packet).is_compressed)
        result = decompress_packet(&packet);
    if (!result)
        fail(error, EIO, "%s changed while it was being read", blocks->name);
    return result;
}

static void release_block(void *data)
{
    struct held_block *held = data;

    if (--held->users)
        return;
    held->blocks->held_size -= g_bytes_get_size(held->frames);
    g_hash_table_remove(held->blocks->held, GUINT_TO_POINTER(held->index));
    g_bytes_unref(held->frames);
    g_clear_pointer(&held->contents, g_array_unref);
    g_free(held);
}

GBytes *blocks_load(struct blocks *blocks, uint32_t index, GError **error)
{
    struct held_block *held = g_hash_table_lookup(blocks->held, GUINT_TO_POINTER(index));

    if (!held && blocks->held_size > MAX_HELD_SIZE) {
        fail(error, EIO, "putting %s in order would take more than %d MiB of memory", blocks->name,
             MAX_HELD_SIZE >> 20);
        return NULL;
    }
    if (!held) {
        GBytes *frames =
            read_block(blocks, &g_array_index(blocks->places, struct place, index), error);

        if (!frames)
            return NULL;
        held = g_new(struct held_block, 1);
        *held = (struct held_block){.blocks = blocks, .index = index, .frames = frames};
        blocks->held_size += g_bytes_get_size(frames);
        g_hash_table_insert(blocks->held, GUINT_TO_POINTER(index), held);
    }
    held->users++;
    const struct wire frames = wire_of_bytes(held->frames);
    return g_bytes_new_with_free_func(frames.at, wire_size(frames), release_block, held);
}

GArray **blocks_contents(struct blocks *blocks, uint32_t index)
{
    struct held_block *held = g_hash_table_lookup(blocks->held, GUINT_TO_POINTER(index));

    return &held->contents;
}

size_t blocks_held_size(const struct blocks *blocks)
{
    return blocks->held_size;
}
