/* A source that does as its options say, and writes each step as an instant on its track. */
#include <probesd/plugin.h>

#include <errno.h>
#include <pthread.h>

#define TOPIC "test.words"

enum answer {
    AT_ONCE,
    LATER,
    NEVER,
};

struct script {
    struct probesd_source *source;
    const struct probesd_track *track;
    struct probesd_writer *thread_writer;
    pthread_t thread;
    bool has_thread;
    uint64_t ticket;
    int64_t flushes;
};

static const char *text_option(const struct probesd_source *source, const char *name)
{
    return probesd_get_string(source->options, name);
}

static void note(const struct script *script, struct probesd_writer *writer, const char *step)
{
    writer->host->event(writer, script->track, writer->host->now(), PROBESD_INSTANT, step, NULL, 0);
}

static int outcome_of(struct probesd_source *source, const char *step)
{
    return strcmp(text_option(source, "fail_in"), step) == 0
               ? probesd_fail(source, -EIO, "told to fail in %s", step)
               : 0;
}

static void on_word(struct probesd_source *source, void *state, const void *word, size_t size)
{
    note(state, source->writer, size == strlen(word) + 1 ? word : "wrong size");
}

static int check(struct probesd_source *source, void *state)
{
    struct script *script = state;

    script->source = source;
    script->track = source->host->track(source, text_option(source, "track"), PROBESD_TRACK_SLICES);
    if (probesd_get_bool(source->options, "subscribes"))
        source->host->subscribe(source, TOPIC, on_word);
    return outcome_of(source, "check");
}

static int setup(struct probesd_source *source, void *state)
{
    ((struct script *)state)->thread_writer = source->host->new_writer(source);
    return outcome_of(source, "setup");
}

static int start(struct probesd_source *source, void *state)
{
    const int64_t lost = probesd_get_int(source->options, "loses");

    note(state, source->writer, "start");
    if (probesd_get_int(source->options, "counts"))
        probesd_count_events(source->writer, (uint64_t)probesd_get_int(source->options, "counts"),
                             0);
    if (lost)
        source->host->report_loss(source, probesd_now(source), 3, "test stage", (uint64_t)lost);
    if (!probesd_get_int(source->options, "finish_after_flushes"))
        source->host->finish(source);
    return outcome_of(source, "start");
}

static void publish(struct probesd_source *source)
{
    const char *word = text_option(source, "publishes");

    if (*word && source->host->has_subscribers(source, TOPIC))
        source->host->publish(source, TOPIC, word, strlen(word) + 1);
}

static void *answer_from_thread(void *state)
{
    const struct script *script = state;
    const struct probesd_host *host = script->source->host;

    note(script, script->thread_writer, "answer");
    host->commit(script->thread_writer);
    publish(script->source);
    host->acknowledge(script->source, script->ticket);
    return NULL;
}

static void join_thread(struct script *script)
{
    if (script->has_thread)
        pthread_join(script->thread, NULL);
    script->has_thread = false;
}

static int answer(struct script *script, const char *step, uint64_t ticket)
{
    struct probesd_source *source = script->source;

    join_thread(script);
    note(script, source->writer, step);
    script->ticket = ticket;
    if (probesd_get_int(source->options, step) == AT_ONCE)
        return outcome_of(source, step);
    if (probesd_get_int(source->options, step) == LATER)
        script->has_thread = pthread_create(&script->thread, NULL, answer_from_thread, script) == 0;
    return PROBESD_PENDING;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket)
{
    struct script *script = state;

    if (++script->flushes == probesd_get_int(source->options, "finish_after_flushes"))
        source->host->finish(source);
    return answer(script, "flush", ticket);
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket)
{
    (void)source;
    return answer(state, "stop", ticket);
}

static void destroy(struct probesd_source *source, void *state)
{
    join_thread(state);
    probesd_log(source, PROBESD_LOG_INFO, "destroyed");
}

static const struct probesd_choice answers[] = {
    {"AT_ONCE", AT_ONCE}, {"LATER", LATER}, {"NEVER", NEVER}, {NULL, 0}};

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.scripted",
    .help = "Does as it is told",
    .options = PROBESD_OPTIONS(
        PROBESD_OPTION("track", PROBESD_STRING, .default_value = "steps"),
        PROBESD_OPTION("fail_in", PROBESD_STRING, .help = "The step that fails"),
        PROBESD_OPTION("flush", PROBESD_ENUM, .choices = answers),
        PROBESD_OPTION("stop", PROBESD_ENUM, .choices = answers),
        PROBESD_OPTION("finish_after_flushes", PROBESD_INT, .help = "0 is at start; -1 is never"),
        PROBESD_OPTION("loses", PROBESD_INT, .help = "How many events to report lost"),
        PROBESD_OPTION("counts", PROBESD_INT, .help = "How many events to count at the start"),
        PROBESD_OPTION("publishes", PROBESD_STRING, .help = "A word for each late answer"),
        PROBESD_OPTION("subscribes", PROBESD_BOOL, .help = "Note the words of others")),
    .state_size = sizeof(struct script),
    .check = check,
    .setup = setup,
    .start = start,
    .flush = flush,
    .stop = stop,
    .destroy = destroy,
};
