#include "output/rotation.h"

#include "output/descriptions.h"

#include <errno.h>
#include <unistd.h>

enum {
    /* A file ends within this share of its size. */
    SIZE_MARGIN_SHARE = 20,
    FEWEST_FILES_IN_CAP = 6,
    DEFAULT_FILES_IN_CAP = 12,
    /* Removing a file leaves this many thousandths of the cap at least. */
    KEPT_PER_MILLE = 915,
    /* One may be under way at a rotation, the next describes the threads in the last events, and
     * the third follows the sources' fresh descriptions. */
    FLUSHES_UNTIL_CLOSED = 3,
    MAX_ENDED_FILES = 128,
    MIN_DESCRIPTIONS_SIZE = 64 * 1024,
    MAX_DESCRIPTIONS_SIZE = 4 * 1024 * 1024,
};

/* It takes no more events, but descriptions. */
struct ended_file {
    int fd;
    uint64_t number;
    unsigned flushes_left;
};

struct rotation {
    struct rotation_setup setup;
    int fd;
    uint64_t number;
    struct file_writer *writer;
    bool has_events;
    bool is_full; /* so the next events begin another file */
    atomic_bool is_requested;
    GArray *ended_files; /* oldest first */
    struct descriptions *descriptions;
    GByteArray *packets;
    uint64_t next_trim; /* in bytes written */
};

uint64_t rotation_file_size(uint64_t wanted_size, uint64_t disk_cap)
{
    if (!disk_cap)
        return wanted_size;
    return MAX(1, wanted_size ? MIN(wanted_size, disk_cap / FEWEST_FILES_IN_CAP)
                              : disk_cap / DEFAULT_FILES_IN_CAP);
}

struct rotation *rotation_new(const struct rotation_setup *setup, GError **error)
{
    const int fd = file_series_add(setup->series, false, error);
    const uint64_t half_file = setup->file_size ? setup->file_size / 2 : UINT64_MAX;

    if (fd < 0)
        return NULL;
    struct rotation *rotation = g_new0(struct rotation, 1);
    rotation->setup = *setup;
    rotation->fd = fd;
    rotation->writer = file_writer_new(fd, &setup->file, setup->status);
    rotation->ended_files = g_array_new(false, false, sizeof(struct ended_file));
    rotation->descriptions = descriptions_new(
        (size_t)CLAMP(half_file, MIN_DESCRIPTIONS_SIZE, MAX_DESCRIPTIONS_SIZE), true);
    rotation->packets = g_byte_array_new();
    return rotation;
}

static struct ended_file *ended_file_at(const struct rotation *rotation, guint index)
{
    return &g_array_index(rotation->ended_files, struct ended_file, index);
}

static void close_oldest(struct rotation *rotation)
{
    close(ended_file_at(rotation, 0)->fd);
    g_array_remove_index(rotation->ended_files, 0);
}

void rotation_free(struct rotation *rotation)
{
    while (rotation->ended_files->len)
        close_oldest(rotation);
    file_writer_free(rotation->writer);
    close(rotation->fd);
    g_array_unref(rotation->ended_files);
    descriptions_free(rotation->descriptions);
    g_byte_array_unref(rotation->packets);
    g_free(rotation);
}

void rotation_request(struct rotation *rotation)
{
    atomic_store(&rotation->is_requested, true);
}

static void begin_next_file(struct rotation *rotation)
{
    const struct rotation_setup *setup = &rotation->setup;
    const struct ended_file ended = {rotation->fd, rotation->number, FLUSHES_UNTIL_CLOSED};

    file_writer_finish(rotation->writer);
    const int fd = file_series_add(setup->series, false, NULL);
    if (fd < 0) {
        atomic_store(&setup->status->error, errno);
        return;
    }
    if (rotation->ended_files->len == MAX_ENDED_FILES)
        close_oldest(rotation);
    g_array_append_val(rotation->ended_files, ended);
    file_writer_free(rotation->writer);
    rotation->fd = fd;
    rotation->number++;
    rotation->writer = file_writer_new(fd, &setup->file, setup->status);
    rotation->has_events = rotation->is_full = false;
    descriptions_copy(rotation->descriptions, g_byte_array_set_size(rotation->packets, 0));
    file_writer_append(rotation->writer, rotation->packets->data, rotation->packets->len);
    setup->rotated(setup->data);
}

/* Returns whether it has events too. */
static bool share_descriptions(struct rotation *rotation, const struct chunk *chunk)
{
    GByteArray *news = g_byte_array_set_size(rotation->packets, 0);
    const bool has_events =
        descriptions_take(rotation->descriptions, chunk, rotation->number, news);

    for (guint i = 0; news->len && i < rotation->ended_files->len; i++)
        file_write_all(ended_file_at(rotation, i)->fd, news->data, news->len,
                       rotation->setup.status);
    return has_events;
}

static void end_flush(struct rotation *rotation)
{
    const uint64_t size = rotation->setup.file_size;

    if (atomic_exchange(&rotation->is_requested, false))
        begin_next_file(rotation);
    rotation->is_full =
        size && file_writer_size(rotation->writer) >= size - size / SIZE_MARGIN_SHARE;
    for (guint i = 0; i < rotation->ended_files->len; i++)
        ended_file_at(rotation, i)->flushes_left--;
    while (rotation->ended_files->len && !ended_file_at(rotation, 0)->flushes_left) {
        descriptions_expire(rotation->descriptions, ended_file_at(rotation, 0)->number);
        close_oldest(rotation);
    }
}

static void apply_disk_cap(struct rotation *rotation)
{
    const struct rotation_setup *setup = &rotation->setup;
    const uint64_t limit =
        MAX(setup->disk_cap, setup->disk_cap / 1000 * KEPT_PER_MILLE + setup->file_size);
    const uint64_t written = atomic_load(&setup->status->bytes);

    if (!setup->disk_cap || written <= rotation->next_trim)
        return;
    const uint64_t total = file_series_trim(setup->series, limit);
    rotation->next_trim = written + (limit - MIN(limit, total));
}

void rotation_add(void *data, const struct chunk *chunk)
{
    struct rotation *rotation = data;
    const uint64_t size = rotation->setup.file_size;

    if (atomic_load(&rotation->setup.status->error))
        return;
    /* Descriptions alone begin no file, or each file would lead to the next. */
    const bool has_events = !chunk->is_from_loop || share_descriptions(rotation, chunk);
    const bool would_overshoot = size && file_writer_size(rotation->writer) + chunk->size >
                                             size + size / SIZE_MARGIN_SHARE / 2;

    if (has_events && rotation->has_events && (rotation->is_full || would_overshoot))
        begin_next_file(rotation);
    rotation->has_events |= has_events;
    file_writer_add(rotation->writer, chunk->bytes, chunk->size);
    if (chunk->ends_flush)
        end_flush(rotation);
    apply_disk_cap(rotation);
}
