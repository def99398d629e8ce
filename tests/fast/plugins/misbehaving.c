/* A plugin with the fault that its "fault" option names. */
#include <probesd/plugin.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct misbehaving {
    struct probesd_source *source;
    struct probesd_writer *writer;
    const struct probesd_track *track;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_destroyed;
    int samples;
};

static bool has_fault(const struct probesd_source *source, const char *fault)
{
    return strcmp(probesd_get_string(source->options, "fault"), fault) == 0;
}

static int recurse(const struct misbehaving *plugin, const volatile char *outer)
{
    volatile char frame[4096] = {*outer};

    return atomic_load(&plugin->is_destroyed) ? 0 : recurse(plugin, frame) + frame[0];
}

static void *run(void *state)
{
    struct misbehaving *plugin = state;

    for (int64_t i = 0; !atomic_load(&plugin->is_destroyed); i++) {
        if (i == 10 && has_fault(plugin->source, "crash_on_thread"))
            abort();
        if (i == 10 && has_fault(plugin->source, "overflow_on_thread"))
            i += recurse(plugin, "");
        plugin->source->host->counter(plugin->writer, plugin->track, probesd_now(plugin->source),
                                      i);
        usleep(5000);
    }
    return NULL;
}

static int start(struct probesd_source *source, void *state)
{
    struct misbehaving *plugin = state;

    plugin->source = source;
    plugin->writer = source->host->new_writer(source);
    plugin->track = source->host->track(source, "thread", PROBESD_TRACK_COUNTER);
    if (has_fault(source, "writes_after_stop") || has_fault(source, "crash_on_thread") ||
        has_fault(source, "overflow_on_thread"))
        plugin->has_thread = pthread_create(&plugin->thread, NULL, run, plugin) == 0;
    return 0;
}

static int sample(struct probesd_source *source, void *state)
{
    struct misbehaving *plugin = state;
    struct probesd_writer *writer = source->writer;

    if (plugin->samples++ == 0)
        return 0;
    if (has_fault(source, "crash"))
        abort();
    if (has_fault(source, "exit"))
        exit(0);
    if (has_fault(source, "prints") && puts("debugging") >= 0)
        fflush(stdout);
    if (plugin->samples == 2 && has_fault(source, "pauses")) {
        probesd_log(source, PROBESD_LOG_WARNING, "pausing");
        raise(SIGSTOP);
        probesd_log(source, PROBESD_LOG_WARNING, "resumed");
    }
    while (has_fault(source, "hang"))
        pause();
    probesd_begin_packet(writer, has_fault(source, "oversized") ? PROBESD_MAX_PACKET_SIZE + 1 : 64);
    if (has_fault(source, "malformed"))
        *writer->cursor++ = 0x07;
    if (has_fault(source, "host_field"))
        probesd_put_uint(writer, 79, 1);
    if (!has_fault(source, "leaves_packet_open"))
        probesd_end_packet(writer);
    return 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket)
{
    (void)state;
    (void)ticket;
    return has_fault(source, "never_acknowledges") ? PROBESD_PENDING : 0;
}

static void destroy(struct probesd_source *source, void *state)
{
    struct misbehaving *plugin = state;

    while (has_fault(source, "hang_in_destroy"))
        pause();
    atomic_store(&plugin->is_destroyed, true);
    if (plugin->has_thread)
        pthread_join(plugin->thread, NULL);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.misbehaving",
    .options = PROBESD_OPTIONS(PROBESD_OPTION("fault", PROBESD_STRING, .flags = 0)),
    .state_size = sizeof(struct misbehaving),
    .start = start,
    .sample = sample,
    .flush = flush,
    .destroy = destroy,
};
