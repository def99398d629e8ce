#include "replay/page_stream.h"

#include "replay/bounds.h"
#include "replay/snapshot.h"

#include <fcntl.h>
#include <unistd.h>

/* A compressed run is a count of chunks, and then each chunk after its two sizes. */
enum {
    COUNT_SIZE = 4,
    CHUNK_HEADER_SIZE = 8,
};

/* The kernel can take twice as long to copy into a buffer that is aligned as malloc leaves it. */
#define READ_ALIGNMENT 4096

struct buffer {
    uint8_t *bytes;
    size_t capacity;
};

struct page_stream {
    const atomic_bool *is_cancelled;
    struct page_layout layout;
    const struct page_swapper *swapper; /* or NULL */
    int fd;
    bool owns_fd;
    int error;
    uint64_t offset; /* of what is still to be read */
    uint64_t end;

    Decompressor *decompressor; /* or NULL */
    size_t max_chunk_size;
    uint32_t chunks_left;
    struct buffer chunk;

    struct buffer pages;
    size_t at;
    size_t size;
    bool has_damage; /* after these pages */

    uint64_t time; /* of the last page */
    /* The statistics count all losses, also those that a page had no room to count. */
    uint64_t uncounted;
    bool has_statistics;
};

static void reserve(struct buffer *buffer, size_t size)
{
    if (buffer->bytes && size <= buffer->capacity)
        return;
    g_aligned_free(buffer->bytes);
    *buffer = (struct buffer){g_aligned_alloc0(1, size + PAGE_SLACK, READ_ALIGNMENT), size};
}

/* Returns how much there was. */
static size_t read_on(PageStream *stream, void *bytes, size_t size)
{
    const size_t wanted = (size_t)MIN(size, stream->end - stream->offset);
    size_t done = 0;

    for (ssize_t got = 1; done < wanted && got > 0; done += (size_t)MAX(got, 0)) {
        got =
            pread(stream->fd, (char *)bytes + done, wanted - done, (off_t)(stream->offset + done));
        if (got < 0)
            stream->error = errno;
    }
    stream->offset += done;
    return done;
}

static uint32_t load_size(const PageStream *stream, const uint8_t *bytes)
{
    return stream->swapper ? GUINT32_FROM_BE(load32(bytes)) : load32(bytes);
}

static void end_at_damage(PageStream *stream)
{
    stream->has_damage = true;
    stream->end = stream->offset;
    stream->chunks_left = 0;
}

static bool read_batch(PageStream *stream)
{
    const size_t batch_size = page_batch_size(&stream->layout);
    const size_t wanted = (size_t)MIN(batch_size, stream->end - stream->offset);

    if (!wanted)
        return false;
    reserve(&stream->pages, wanted);
    stream->size = read_on(stream, stream->pages.bytes, wanted);
    if (stream->size < wanted)
        end_at_damage(stream);
    return true;
}

/* A chunk that does not decompress is lost alone. After a bad header nothing more can be found. */
static bool read_chunk(PageStream *stream)
{
    uint8_t header[CHUNK_HEADER_SIZE] = {0};

    if (!stream->chunks_left) {
        /* The count may be what is damaged. */
        if (stream->end - stream->offset > COUNT_SIZE)
            end_at_damage(stream);
        return stream->has_damage;
    }
    stream->chunks_left--;
    const bool has_header = read_on(stream, header, sizeof header) == sizeof header;
    const size_t stored_size = load_size(stream, header);
    const size_t size = load_size(stream, header + 4);
    if (!has_header || !stored_size || MAX(stored_size, size) > stream->max_chunk_size) {
        end_at_damage(stream);
        return true;
    }
    reserve(&stream->chunk, stored_size);
    reserve(&stream->pages, size);
    if (read_on(stream, stream->chunk.bytes, stored_size) != stored_size)
        end_at_damage(stream);
    else if (decompress_block(stream->decompressor, stream->chunk.bytes, stored_size,
                              stream->pages.bytes, size))
        stream->size = size;
    else
        stream->has_damage = true;
    return true;
}

static void open_own_file(PageStream *stream, int directory, int cpu)
{
    g_autofree char *path = g_strdup_printf(SNAPSHOT_PAGES, cpu);

    stream->fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    stream->owns_fd = stream->fd >= 0;
    if (stream->fd < 0 && errno != ENOENT)
        stream->error = errno;
}

static void begin_chunks(PageStream *stream, enum compression compression)
{
    uint8_t count[COUNT_SIZE];

    stream->decompressor = decompressor_new(compression);
    /* trace-cmd leaves the count out of the run's size. */
    stream->end += COUNT_SIZE;
    if (read_on(stream, count, sizeof count) == sizeof count)
        stream->chunks_left = load_size(stream, count);
    else
        end_at_damage(stream);
}

PageStream *page_stream_new(const struct recording *recording, const struct page_run *run,
                            guint open_streams, const atomic_bool *is_cancelled)
{
    PageStream *stream = g_new(PageStream, 1);

    *stream = (PageStream){.is_cancelled = is_cancelled,
                           .layout = recording->layout,
                           .swapper = recording->swapper,
                           .fd = recording->fd,
                           .offset = run->offset,
                           .end = run->offset + run->size,
                           .max_chunk_size = MIN(MAX_DAT_CHUNK, DAT_CHUNK_BUDGET / open_streams),
                           .uncounted = run->lost,
                           .has_statistics = run->lost != 0};
    stream->layout.size = run->page_size;
    reserve(&stream->pages, 0);
    if (recording->is_snapshot)
        open_own_file(stream, recording->fd, run->cpu);
    else if (run->compression && run->size)
        begin_chunks(stream, run->compression);
    return stream;
}

void page_stream_free(PageStream *stream)
{
    if (stream->owns_fd)
        close(stream->fd);
    g_clear_pointer(&stream->decompressor, decompressor_free);
    g_aligned_free(stream->chunk.bytes);
    g_aligned_free(stream->pages.bytes);
    g_free(stream);
}

static bool refill(PageStream *stream)
{
    if (stream->error || (stream->is_cancelled && atomic_load(stream->is_cancelled)))
        return false;
    stream->at = stream->size = 0;
    return stream->decompressor ? read_chunk(stream) : read_batch(stream);
}

static void count_loss(PageStream *stream, struct streamed_page *next)
{
    uint64_t *count = &next->page.lost_count;

    if (stream->has_statistics)
        *count = *count ? MIN(*count, stream->uncounted) : stream->uncounted;
    stream->uncounted -= MIN(*count, stream->uncounted);
    next->is_count_known = stream->has_statistics || *count;
}

static void take_page(PageStream *stream, struct streamed_page *next)
{
    const size_t size = MIN(stream->size - stream->at, stream->layout.size);

    if (stream->swapper)
        page_swap(stream->swapper, &stream->layout, stream->pages.bytes + stream->at, size);
    next->page = page_open(&stream->layout, stream->pages.bytes + stream->at, size);
    stream->at += size;
    stream->time = next->page.time ? next->page.time : stream->time;
}

bool page_stream_next(PageStream *stream, struct streamed_page *next)
{
    while (stream->at == stream->size && !stream->has_damage && refill(stream))
        continue;
    *next = (struct streamed_page){.page = {.at = stream->pages.bytes, .end = stream->pages.bytes}};
    if (stream->at < stream->size) {
        take_page(stream, next);
    } else if (stream->has_damage) {
        next->page.is_damaged = true;
        stream->has_damage = false;
    } else if (stream->uncounted) {
        next->page.follows_loss = true;
        next->page.time = stream->time;
    } else {
        return false;
    }
    if (next->page.follows_loss)
        count_loss(stream, next);
    return true;
}

int page_stream_error(const PageStream *stream)
{
    return stream->error;
}
