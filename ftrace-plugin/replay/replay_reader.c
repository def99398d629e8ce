#include "replay/replay_reader.h"

#include <pthread.h>

struct cpu_job {
    const struct page_run *runs;
    guint run_count;
    struct encoder *encoder; /* NULL once it is done */
    struct replay_totals totals;
    uint64_t last_time;
};

struct replay_reader {
    struct probesd_source *source;
    struct merger_setup merging;
    GArray *jobs;
    GArray *threads;
    atomic_uint started;
    atomic_uint finished;
    atomic_bool is_cancelled;
    atomic_bool is_done;
};

static struct cpu_job *job_at(const struct replay_reader *reader, guint index)
{
    return &g_array_index(reader->jobs, struct cpu_job, index);
}

static void decode_cpu(struct replay_reader *reader, struct cpu_job *job)
{
    g_autoptr(Merger) merger = merger_new(&reader->merging, job->runs, job->run_count);
    struct streamed_page next;
    const struct page *page = &next.page;

    while (merger_next(merger, &next)) {
        if (page->follows_loss)
            encoder_add_kernel_loss(job->encoder, page->time, page->lost_count,
                                    next.is_count_known);
        if (page->at < page->end || page->is_damaged)
            encoder_add_page(job->encoder, page);
        job->last_time = page->time ? page->time : job->last_time;
    }
    if (merger_error(merger))
        probesd_fail(reader->source, 0, "cannot read the pages of CPU %d: %s", job->runs->cpu,
                     g_strerror(merger_error(merger)));
    encoder_commit(job->encoder);
    job->totals =
        (struct replay_totals){encoder_event_count(job->encoder), merger_copy_count(merger)};
    /* Now, or memory would grow with the number of CPUs. */
    g_clear_pointer(&job->encoder, encoder_free);
}

static void finish(struct replay_reader *reader)
{
    struct probesd_source *source = reader->source;
    uint64_t end = 0;

    for (guint i = 0; i < reader->jobs->len; i++)
        end = MAX(end, job_at(reader, i)->last_time);
    if (reader->merging.recording->is_incomplete)
        source->host->report_loss(source, end, PROBESD_NO_CPU, "unreadable instance", 0);
    atomic_store(&reader->is_done, true);
    source->host->finish(source);
}

static void *run(void *data)
{
    struct replay_reader *reader = data;

    for (guint i; (i = atomic_fetch_add(&reader->started, 1)) < reader->jobs->len;) {
        decode_cpu(reader, job_at(reader, i));
        if (atomic_fetch_add(&reader->finished, 1) + 1 == reader->jobs->len)
            finish(reader);
    }
    return NULL;
}

static GArray *make_jobs(const struct recording *recording, struct encoder_setup setup)
{
    GArray *jobs = g_array_new(false, false, sizeof(struct cpu_job));

    for (guint i = 0; i < recording->runs->len;) {
        struct cpu_job job = {.runs = recording_run(recording, i)};

        setup.cpu = job.runs->cpu;
        for (; i < recording->runs->len && recording_run(recording, i)->cpu == setup.cpu; i++)
            job.run_count++;
        job.encoder = encoder_new(&setup);
        g_array_append_val(jobs, job);
    }
    return jobs;
}

struct replay_reader *replay_reader_start(const struct recording *recording,
                                          const struct copy_ids *copy_ids,
                                          const struct encoder_setup *setup, GError **error)
{
    struct replay_reader *reader = g_new(struct replay_reader, 1);
    pthread_t thread;
    int cause = 0;

    *reader = (struct replay_reader){.source = setup->source,
                                     .merging = {recording, copy_ids, &reader->is_cancelled},
                                     .jobs = make_jobs(recording, *setup),
                                     .threads = g_array_new(false, false, sizeof thread)};
    while (reader->threads->len < MIN(reader->jobs->len, g_get_num_processors()) &&
           !(cause = pthread_create(&thread, NULL, run, reader)))
        g_array_append_val(reader->threads, thread);
    if (reader->threads->len)
        return reader;
    fail(error, EIO, "cannot start a thread: %s", g_strerror(cause));
    replay_reader_join(reader);
    return NULL;
}

bool replay_reader_cancel(struct replay_reader *reader)
{
    const bool was_done = atomic_load(&reader->is_done);

    atomic_store(&reader->is_cancelled, true);
    return was_done;
}

struct replay_totals replay_reader_join(struct replay_reader *reader)
{
    struct replay_totals totals = {0};

    for (guint i = 0; i < reader->threads->len; i++)
        pthread_join(g_array_index(reader->threads, pthread_t, i), NULL);
    for (guint i = 0; i < reader->jobs->len; i++) {
        struct cpu_job *job = job_at(reader, i);

        totals.events += job->totals.events;
        totals.copies += job->totals.copies;
        g_clear_pointer(&job->encoder, encoder_free);
    }
    g_array_unref(reader->jobs);
    g_array_unref(reader->threads);
    g_free(reader);
    return totals;
}
