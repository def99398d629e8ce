/* A thread that sleeps and records how late it wakes. It shows options, a writer of one's own,
 * slices with arguments, a trigger, and a flush and a stop that finish later.
 *
 *   cc -shared -fPIC -pthread $(pkg-config --cflags --libs probesd-plugin) -o sleeper.so sleeper.c
 */
#include <probesd/plugin.h>

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct sleeper {
    struct probesd_source *source;
    struct probesd_writer *writer;
    const struct probesd_track *track;
    pthread_t thread;
    bool has_thread;
    atomic_uint_least64_t ticket; /* of the flush or stop to acknowledge, or 0 */
    atomic_uint_least64_t stop_ticket;
    atomic_bool is_destroyed;
};

static void sleep_once(struct sleeper *sleeper)
{
    struct probesd_source *source = sleeper->source;
    const int64_t sleep_us = probesd_get_int(source->options, "sleep_us");
    const uint64_t begin = probesd_now(source);

    nanosleep(&(struct timespec){.tv_nsec = (long)sleep_us * 1000}, NULL);
    const uint64_t end = probesd_now(source);
    const struct probesd_argument late = {"late_us", NULL,
                                          (int64_t)(end - begin) / 1000 - sleep_us};

    source->host->event(sleeper->writer, sleeper->track, begin, PROBESD_SLICE_BEGIN, "sleep", &late,
                        1);
    source->host->event(sleeper->writer, sleeper->track, end, PROBESD_SLICE_END, NULL, NULL, 0);
    if (late.number > probesd_get_int(source->options, "trigger_us"))
        source->host->trigger(source, "woke_late");
}

static void *run(void *state)
{
    struct sleeper *sleeper = state;
    const struct probesd_host *host = sleeper->source->host;

    while (!atomic_load(&sleeper->is_destroyed)) {
        sleep_once(sleeper);
        const uint64_t ticket = atomic_exchange(&sleeper->ticket, 0);
        if (!ticket)
            continue;
        host->commit(sleeper->writer);
        host->acknowledge(sleeper->source, ticket);
        if (ticket == atomic_load(&sleeper->stop_ticket))
            break;
    }
    return NULL;
}

static int start(struct probesd_source *source, void *state)
{
    struct sleeper *sleeper = state;

    sleeper->source = source;
    sleeper->writer = source->host->new_writer(source);
    sleeper->track = source->host->track(source, probesd_get_string(source->options, "track"),
                                         PROBESD_TRACK_SLICES);
    const int error = pthread_create(&sleeper->thread, NULL, run, sleeper);
    sleeper->has_thread = error == 0;
    return error ? probesd_fail(source, -error, "cannot start a thread: %s", strerror(error)) : 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket)
{
    (void)source;
    atomic_store(&((struct sleeper *)state)->ticket, ticket);
    return PROBESD_PENDING;
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket)
{
    atomic_store(&((struct sleeper *)state)->stop_ticket, ticket);
    return flush(source, state, ticket);
}

static void destroy(struct probesd_source *source, void *state)
{
    struct sleeper *sleeper = state;

    (void)source;
    /* There may have been no stop, if another source failed to start. */
    atomic_store(&sleeper->is_destroyed, true);
    if (sleeper->has_thread)
        pthread_join(sleeper->thread, NULL);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "example.sleeper",
    .help = "How late a sleeping thread wakes",
    .options = PROBESD_OPTIONS(
        PROBESD_OPTION("sleep_us", PROBESD_INT, .default_value = "1000", .min = 1, .max = 500000,
                       .help = "How long each sleep is"),
        PROBESD_OPTION("trigger_us", PROBESD_INT, .default_value = "50000",
                       .help = "Fire the trigger woke_late when it is later than this"),
        PROBESD_OPTION("track", PROBESD_STRING, .default_value = "Sleeper",
                       .help = "The name of its track")),
    .state_size = sizeof(struct sleeper),
    .start = start,
    .flush = flush,
    .stop = stop,
    .destroy = destroy,
};
