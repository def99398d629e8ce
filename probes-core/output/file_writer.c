#include "output/file_writer.h"

#include "output/write_behind.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    /* A blocking write says nothing until it ends, so a slow pipe gets small ones. */
    MAX_PIPE_WRITE = 64 * 1024,
    /* The page cache is far cheaper to fill in whole, aligned runs of pages. */
    ALIGNMENT = 64 * 1024,
};

struct file_writer {
    int fd;
    struct file_settings settings;
    struct file_status *status;
    struct compressor *compressor;
    struct write_behind *behind; /* NULL unless the output is a new file */
    uint64_t size;               /* with the tail */
    size_t tail_size;
    uint8_t tail[ALIGNMENT];
};

struct file_writer *file_writer_new(int fd, const struct file_settings *settings,
                                    struct file_status *status)
{
    struct file_writer *writer = g_new0(struct file_writer, 1);
    struct stat file;

    writer->fd = fd;
    writer->settings = *settings;
    writer->status = status;
    writer->compressor = compressor_new(settings->compression);
    /* A file that already holds something may have other writers. */
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0)
        writer->behind = write_behind_new(fd);
    return writer;
}

void file_writer_free(struct file_writer *writer)
{
    g_clear_pointer(&writer->behind, write_behind_free);
    compressor_free(writer->compressor);
    g_free(writer);
}

static ssize_t write_cancellably(int fd, const struct iovec parts[2])
{
    ssize_t written;

    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    while ((written = writev(fd, parts, 2)) < 0 && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return written;
}

static void write_after_tail(struct file_writer *writer, const uint8_t *bytes, size_t size)
{
    const size_t tail_size = writer->tail_size;

    writer->tail_size = 0;
    for (size_t done = 0; done < tail_size + size && !atomic_load(&writer->status->error);) {
        const size_t of_tail = MIN(done, tail_size);
        const size_t of_bytes = done - of_tail;
        const struct iovec parts[] = {
            {writer->tail + of_tail, tail_size - of_tail},
            {(void *)(bytes + of_bytes),
             MIN(size - of_bytes, writer->behind ? size : MAX_PIPE_WRITE)}};
        const ssize_t written = write_cancellably(writer->fd, parts);

        if (written < 0) {
            atomic_store(&writer->status->error, errno);
            return;
        }
        done += (size_t)written;
        atomic_fetch_add(&writer->status->bytes, (uint64_t)written);
        if (writer->settings.pool)
            chunk_pool_note_progress(writer->settings.pool);
    }
}

void file_writer_finish(struct file_writer *writer)
{
    write_after_tail(writer, writer->tail, 0);
}

void file_writer_add(struct file_writer *writer, const uint8_t *packets, size_t size)
{
    const uint8_t *bytes = compressor_pack(writer->compressor, packets, &size);

    if (atomic_load(&writer->status->is_full) ||
        (writer->settings.size_limit && writer->size + size > writer->settings.size_limit)) {
        file_writer_finish(writer);
        atomic_store(&writer->status->is_full, true);
        return;
    }
    writer->size += size;
    const size_t kept = writer->behind && size > CHUNK_CAPACITY / 2 ? writer->size % ALIGNMENT : 0;
    write_after_tail(writer, bytes, size - kept);
    memcpy(writer->tail, bytes + size - kept, kept);
    writer->tail_size = kept;
    if (writer->behind)
        write_behind_advance(writer->behind, writer->size - kept);
}

void file_writer_append(struct file_writer *writer, const uint8_t *packets, size_t size)
{
    writer->size += size;
    write_after_tail(writer, packets, size);
}

void file_write_all(int fd, const uint8_t *packets, size_t size, struct file_status *status)
{
    for (size_t done = 0; done < size && !atomic_load(&status->error);) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, packets + done, size - done));

        if (written < 0) {
            atomic_store(&status->error, errno);
        } else {
            done += (size_t)written;
            atomic_fetch_add(&status->bytes, (uint64_t)written);
        }
    }
}

uint64_t file_writer_size(const struct file_writer *writer)
{
    return writer->size;
}
