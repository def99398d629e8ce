#include "live/property/interleaving.h"

#include "live/property/seeds.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    STEPS = 120,
    MAX_SESSIONS = 4,
    BURSTS = 0,
    STEADY = 1,
};

/* How many numbers of each stream have been written. One more may be on its way. */
struct progress {
    uint32_t written[STREAM_COUNT];
};

struct flush {
    const struct recorder *recorder;
    struct progress before;
    bool is_answered;
    bool is_complete;
    uint64_t output_size;
};

struct followed_session {
    struct recorder *recorder; /* NULL in a free slot */
    struct progress before_start, after_start, before_stop;
    bool is_stopping;
    GPtrArray *flushes;
};

struct play {
    const struct medium *medium;
    int seed;
    GRand *random;
    cpu_set_t cpus;
    atomic_uint written[STREAM_COUNT];
    atomic_bool is_over;
    struct followed_session sessions[MAX_SESSIONS];
    uint64_t checked_count;
};

static struct progress progress_of(const struct play *play)
{
    return (struct progress){
        {atomic_load(&play->written[BURSTS]), atomic_load(&play->written[STEADY])}};
}

static void write_next(struct play *play, uint32_t stream)
{
    play->medium->write(stream, atomic_load(&play->written[stream]));
    atomic_fetch_add(&play->written[stream], 1);
}

static void *write_steadily(void *data)
{
    struct play *play = data;

    for (; !atomic_load(&play->is_over); g_usleep(200))
        for (int i = 0; i < 3; i++)
            write_next(play, STEADY);
    return NULL;
}

/* From one event to several pages of them, on any CPU. */
static void write_burst(struct play *play)
{
    uint32_t place = random_below(play->random, (size_t)CPU_COUNT(&play->cpus));
    cpu_set_t one;

    CPU_ZERO(&one);
    for (size_t cpu = 0; !CPU_COUNT(&one); cpu++)
        if (CPU_ISSET(cpu, &play->cpus) && place-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    for (uint32_t left = 1 + random_below(play->random, 1U << random_below(play->random, 12)); left;
         left--)
        write_next(play, BURSTS);
    sched_setaffinity(0, sizeof play->cpus, &play->cpus);
}

static void start(struct play *play, struct followed_session *session)
{
    *session = (struct followed_session){.before_start = progress_of(play),
                                         .flushes = g_ptr_array_new_with_free_func(g_free)};
    session->recorder = play->medium->start(play->random);
    session->after_start = progress_of(play);
}

static void on_flushed(void *data, bool is_complete)
{
    struct flush *flush = data;

    flush->is_answered = true;
    flush->is_complete = is_complete;
    flush->output_size = session_counts(flush->recorder->session).bytes;
}

static void flush(struct play *play, struct followed_session *session)
{
    struct flush *flush = g_new(struct flush, 1);

    *flush = (struct flush){.recorder = session->recorder, .before = progress_of(play)};
    g_ptr_array_add(session->flushes, flush);
    session_flush(session->recorder->session, on_flushed, flush);
    for (bool waits = one_in(play->random, 2); waits && !flush->is_answered;)
        g_main_context_iteration(NULL, true);
}

static void stop(struct play *play, struct followed_session *session)
{
    session->before_stop = progress_of(play);
    session->is_stopping = true;
    session_stop(session->recorder->session);
}

static int compare_seen_events(const void *left, const void *right)
{
    const uint32_t a = ((const struct seen_event *)left)->number;
    const uint32_t b = ((const struct seen_event *)right)->number;

    return (a > b) - (a < b);
}

static GArray *read_seen_events(const struct play *play, char *output, size_t size)
{
    GArray *seen_events = g_array_new(false, false, sizeof(struct seen_event));
    struct trace_visitor visitor = play->medium->visitor;
    struct trace_summary summary;
    FILE *stream = fmemopen(output, size, "r");

    visitor.data = seen_events;
    require(play->seed,
            trace_read_stream(stream, "", &visitor, &summary, NULL) &&
                !summary.unreadable_packets && !summary.unreadable_events,
            "the first %zu bytes of an output cannot be read", size);
    fclose(stream);
    g_array_sort(seen_events, compare_seen_events);
    return seen_events;
}

/* Each number from the start up to `due` must be there. Those around them may be. */
static void check_output(struct play *play, const struct followed_session *session, char *output,
                         size_t size, struct progress due)
{
    g_autoptr(GArray) seen_events = read_seen_events(play, output, size);

    for (uint32_t stream = 0; stream < STREAM_COUNT; stream++) {
        const struct seen_event *last = NULL;
        uint32_t next = session->after_start.written[stream] + (stream == STEADY);

        for (guint i = 0; i < seen_events->len; i++) {
            const struct seen_event *seen = &g_array_index(seen_events, struct seen_event, i);

            if (seen->stream != stream)
                continue;
            require(play->seed, seen->number >= session->before_start.written[stream],
                    "%u of stream %u is from before the start", seen->number, stream);
            require(play->seed, !last || (last->number < seen->number && last->time <= seen->time),
                    "%u of stream %u is repeated or out of order", seen->number, stream);
            next += seen->number == next;
            last = seen;
        }
        require(play->seed, next >= due.written[stream],
                "%u of stream %u is not in the first %zu bytes of its output", next, stream, size);
    }
    play->checked_count += seen_events->len;
}

static void finish(struct play *play, struct followed_session *session)
{
    struct recorder *recorder = session->recorder;
    g_autofree char *output = NULL;
    gsize size;

    while (!recorder->has_ended)
        g_main_context_iteration(NULL, true);
    require(play->seed, recorder->status == STATUS_DONE && !session_counts(recorder->session).lost,
            "%.1500s", recorder->messages->str);
    ck_assert(g_file_get_contents(recorder->path, &output, &size, NULL));
    check_output(play, session, output, size, session->before_stop);
    for (guint i = 0; i < session->flushes->len; i++) {
        const struct flush *flush = session->flushes->pdata[i];

        require(play->seed, flush->is_answered && flush->is_complete, "flush %u is incomplete", i);
        check_output(play, session, output, flush->output_size, flush->before);
    }
    g_ptr_array_unref(session->flushes);
    g_clear_pointer(&session->recorder, recorder_free);
}

static void take_step(struct play *play)
{
    struct followed_session *session = &PICK(play->random, play->sessions);
    const uint32_t choice = random_below(play->random, 10);

    if (choice < 4)
        write_burst(play);
    else if (choice < 6)
        g_main_context_iteration(NULL, false);
    else if (!session->recorder)
        start(play, session);
    else if (session->is_stopping)
        finish(play, session);
    else if (choice < 8)
        flush(play, session);
    else
        stop(play, session);
}

void check_interleaving(const struct medium *medium, int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    struct play play = {.medium = medium, .seed = seed, .random = random};
    pthread_t writer;

    sched_getaffinity(0, sizeof play.cpus, &play.cpus);
    ck_assert_int_eq(pthread_create(&writer, NULL, write_steadily, &play), 0);
    for (int step = 0; step < STEPS; step++)
        take_step(&play);
    for (struct followed_session *session = play.sessions; session < play.sessions + MAX_SESSIONS;
         session++) {
        if (session->recorder && !session->is_stopping)
            stop(&play, session);
        if (session->recorder)
            finish(&play, session);
    }
    atomic_store(&play.is_over, true);
    pthread_join(writer, NULL);
    ck_assert_uint_gt(play.checked_count, 0);
}
