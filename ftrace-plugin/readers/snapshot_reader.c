#include "readers/snapshot_reader.h"

#include "tracefs/cpu_stats.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define BATCH_SIZE ((size_t)128 * 1024)

struct snapshot_reader {
    struct probesd_source *source;
    int directory;
    struct page_layout layout;
    const GArray *cpus;
    GPtrArray *encoders; /* in the order of cpus */
    GArray *threads;
    atomic_uint started;
    atomic_uint finished;
    atomic_bool is_cancelled;
};

/* The statistics count all losses, also those that a page had no room to count. */
struct loss_account {
    uint64_t uncounted;
    bool is_exact;
};

static void add_loss(struct encoder *encoder, struct loss_account *account, const struct page *page)
{
    const uint64_t count = account->is_exact && !page->lost_count ? account->uncounted
                           : account->is_exact ? MIN(page->lost_count, account->uncounted)
                                               : page->lost_count;

    account->uncounted -= MIN(count, account->uncounted);
    encoder_add_kernel_loss(encoder, page->time, count, account->is_exact || count);
}

static bool decode_file(struct snapshot_reader *reader, int fd, struct encoder *encoder,
                        struct loss_account *account)
{
    const size_t page_size = reader->layout.size;
    const size_t batch_size = MAX(BATCH_SIZE / page_size, 1) * page_size;
    uint8_t *pages = g_malloc0(batch_size + PAGE_SLACK);
    struct page page = {0};
    ssize_t size = 0;

    while (!atomic_load(&reader->is_cancelled) && (size = read(fd, pages, batch_size)) > 0) {
        for (size_t at = 0; at < (size_t)size; at += page_size) {
            page = page_open(&reader->layout, pages + at, MIN((size_t)size - at, page_size));
            if (page.follows_loss)
                add_loss(encoder, account, &page);
            encoder_add_page(encoder, &page);
        }
    }
    if (account->uncounted)
        encoder_add_kernel_loss(encoder, page.time, account->uncounted, true);
    g_free(pages);
    return size >= 0;
}

static void decode_cpu(struct snapshot_reader *reader, int cpu, struct encoder *encoder)
{
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);
    struct cpu_stats stats;

    cpu_stats_read(reader->directory, cpu, &stats);
    struct loss_account account = {cpu_stats_lost(&stats), cpu_stats_lost(&stats) != 0};
    const int fd = openat(reader->directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A CPU that was never online has a directory and no pages. */
    if (fd < 0 ? errno != ENOENT : !decode_file(reader, fd, encoder, &account))
        probesd_fail(reader->source, 0, "cannot read %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    encoder_commit(encoder);
}

static void *run(void *data)
{
    struct snapshot_reader *reader = data;

    for (guint i; (i = atomic_fetch_add(&reader->started, 1)) < reader->cpus->len;) {
        decode_cpu(reader, g_array_index(reader->cpus, int, i), reader->encoders->pdata[i]);
        if (atomic_fetch_add(&reader->finished, 1) + 1 == reader->cpus->len)
            reader->source->host->finish(reader->source);
    }
    return NULL;
}

struct snapshot_reader *snapshot_reader_start(int directory, const struct page_layout *layout,
                                              const GArray *cpus, const struct encoder_setup *setup,
                                              GError **error)
{
    struct snapshot_reader *reader = g_new(struct snapshot_reader, 1);
    struct encoder_setup each = *setup;
    pthread_t thread;
    int cause = 0;

    *reader = (struct snapshot_reader){.source = setup->source,
                                       .directory = directory,
                                       .layout = *layout,
                                       .cpus = cpus,
                                       .encoders = g_ptr_array_new(),
                                       .threads = g_array_new(false, false, sizeof thread)};
    for (guint i = 0; i < cpus->len; i++) {
        each.cpu = g_array_index(cpus, int, i);
        g_ptr_array_add(reader->encoders, encoder_new(&each));
    }
    while (reader->threads->len < MIN(cpus->len, g_get_num_processors()) &&
           !(cause = pthread_create(&thread, NULL, run, reader)))
        g_array_append_val(reader->threads, thread);
    if (reader->threads->len)
        return reader;
    failure(error, EIO, "cannot start a thread: %s", g_strerror(cause));
    snapshot_reader_join(reader);
    return NULL;
}

bool snapshot_reader_cancel(struct snapshot_reader *reader)
{
    atomic_store(&reader->is_cancelled, true);
    return atomic_load(&reader->finished) == reader->cpus->len;
}

uint64_t snapshot_reader_join(struct snapshot_reader *reader)
{
    uint64_t events = 0;

    for (guint i = 0; i < reader->threads->len; i++)
        pthread_join(g_array_index(reader->threads, pthread_t, i), NULL);
    for (guint i = 0; i < reader->encoders->len; i++) {
        events += encoder_event_count(reader->encoders->pdata[i]);
        encoder_free(reader->encoders->pdata[i]);
    }
    g_ptr_array_unref(reader->encoders);
    g_array_unref(reader->threads);
    g_free(reader);
    return events;
}
