#include "output/output.h"

#include "lib/error.h"
#include "lib/recording_thread.h"

#include <pthread.h>

struct output {
    struct output_setup setup;
    pthread_t thread;
    struct chunk *in_hand;
    atomic_uint_least64_t chunks;
    atomic_uint_least64_t written_events;
    atomic_uint_least64_t awaited_chunks;
};

static void *run(void *data)
{
    struct output *output = data;
    const struct output_setup *setup = &output->setup;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    become_recording_thread("probesd-output");
    while ((output->in_hand = chunk_pool_next(setup->pool))) {
        const uint64_t began = probesd_meta_begin(setup->host, PROBESD_META_HOST);
        const bool had_ended = file_has_ended(setup->status);

        setup->deliver(setup->destination, output->in_hand);
        if (!atomic_load(&setup->status->error))
            atomic_fetch_add(&output->written_events, output->in_hand->events);
        probesd_meta_end(setup->host, began, "write");
        probesd_meta_counter(setup->host, PROBESD_META_HOST, "written bytes",
                             (int64_t)output->in_hand->size);
        chunk_pool_note_progress(setup->pool);
        chunk_pool_release(setup->pool, g_steal_pointer(&output->in_hand));
        if (atomic_fetch_add(&output->chunks, 1) + 1 == atomic_load(&output->awaited_chunks) ||
            had_ended != file_has_ended(setup->status))
            setup->notify(setup->data);
    }
    return NULL;
}

struct output *output_start(const struct output_setup *setup, GError **error)
{
    struct output *output = g_new0(struct output, 1);

    output->setup = *setup;
    const int cause = pthread_create(&output->thread, NULL, run, output);
    if (cause) {
        fail(error, EIO, "cannot start the output thread: %s", g_strerror(cause));
        g_clear_pointer(&output, g_free);
    }
    return output;
}

void output_free(struct output *output)
{
    chunk_pool_close(output->setup.pool);
    if (atomic_load(&output->chunks) != chunk_pool_status(output->setup.pool).submitted)
        pthread_cancel(output->thread);
    pthread_join(output->thread, NULL);
    if (output->in_hand)
        chunk_pool_release(output->setup.pool, output->in_hand);
    g_free(output);
}

bool output_sync(struct output *output, uint64_t chunks)
{
    atomic_store(&output->awaited_chunks, chunks);
    return atomic_load(&output->chunks) >= chunks;
}

uint64_t output_written_events(const struct output *output)
{
    return atomic_load(&output->written_events);
}
