/* Times a plugin's thread writing a counter, and logs the CPU nanoseconds for each. */
#include <probesd/plugin.h>

#include <pthread.h>
#include <time.h>

#define COUNT 5000000

struct timing {
    struct probesd_source *source;
    struct probesd_writer *writer;
    const struct probesd_track *track;
    pthread_t thread;
    bool has_thread;
};

static double thread_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *run(void *state)
{
    const struct timing *timing = state;
    const struct probesd_host *host = timing->source->host;
    const uint64_t time = host->now();
    const double begin = thread_ns();

    for (int64_t i = 0; i < COUNT; i++)
        host->counter(timing->writer, timing->track, time + (uint64_t)i, i);
    const double middle = thread_ns();
    for (int64_t i = 0; i < COUNT; i++)
        host->counter(timing->writer, timing->track, host->now(), i);
    probesd_log(timing->source, PROBESD_LOG_RESULT, "%.1f %.1f", (middle - begin) / COUNT,
                (thread_ns() - middle) / COUNT);
    host->finish(timing->source);
    return NULL;
}

static int start(struct probesd_source *source, void *state)
{
    struct timing *timing = state;

    *timing = (struct timing){.source = source,
                              .writer = source->host->new_writer(source),
                              .track = source->host->track(source, "count", PROBESD_TRACK_COUNTER)};
    const int error = pthread_create(&timing->thread, NULL, run, timing);
    timing->has_thread = error == 0;
    return -error;
}

static void destroy(struct probesd_source *source, void *state)
{
    const struct timing *timing = state;

    (void)source;
    if (timing->has_thread)
        pthread_join(timing->thread, NULL);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "bench.counter",
    .state_size = sizeof(struct timing),
    .start = start,
    .destroy = destroy,
};
