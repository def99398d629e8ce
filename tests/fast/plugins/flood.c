/* A thread that counts from 0 to "count" as fast as the output lets it, and then says "done". */
#include <probesd/plugin.h>

#include <pthread.h>

struct flood {
    struct probesd_source *source;
    struct probesd_writer *writer;
    const struct probesd_track *track;
    pthread_t thread;
    bool has_thread;
};

static void *run(void *state)
{
    const struct flood *flood = state;
    struct probesd_source *source = flood->source;
    const int64_t count = probesd_get_int(source->options, "count");

    for (int64_t i = 0; i < count; i++)
        source->host->counter(flood->writer, flood->track, probesd_now(source), i);
    source->host->commit(flood->writer);
    probesd_log(source, PROBESD_LOG_WARNING, "done");
    if (probesd_get_bool(source->options, "finishes"))
        source->host->finish(source);
    return NULL;
}

static int start(struct probesd_source *source, void *state)
{
    struct flood *flood = state;

    *flood = (struct flood){.source = source,
                            .writer = source->host->new_writer(source),
                            .track = source->host->track(source, "flood", PROBESD_TRACK_COUNTER)};
    source->host->set_patience(flood->writer,
                               (uint32_t)probesd_get_int(source->options, "patience_ms"));
    flood->has_thread = pthread_create(&flood->thread, NULL, run, flood) == 0;
    return 0;
}

static void destroy(struct probesd_source *source, void *state)
{
    const struct flood *flood = state;

    (void)source;
    if (flood->has_thread)
        pthread_join(flood->thread, NULL);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.flood",
    .options = PROBESD_OPTIONS(PROBESD_OPTION("count", PROBESD_INT, .default_value = "400000"),
                               PROBESD_OPTION("patience_ms", PROBESD_INT, .default_value = "60000"),
                               PROBESD_OPTION("finishes", PROBESD_BOOL, .default_value = "true")),
    .state_size = sizeof(struct flood),
    .start = start,
    .destroy = destroy,
};
