/* Random interleavings lose and repeat nothing: through the kernel's buffers, the real readers and
 * the host; and, needing no privilege, through the host from a source with threads of its own. */
#include "live/property/interleaving.h"
#include "live/property/seeds.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Sessions with the same settings share a ring, so most of these do. */
static struct recorder *start_on_kernel(GRand *random)
{
    static const char *const sessions[] = {"", "", "'flush_period_ms': 3",
                                           "'compression': {'zstd': {}}"};
    static const char *const rings[] = {"",
                                        "",
                                        "",
                                        ", 'optional_events': ['sched/sched_switch']",
                                        ", 'drain_period_ms': 2",
                                        ", 'drain_buffer_percent': 1"};
    g_autofree char *keys = g_strconcat(
        "'buffer_size_kb': 4096, 'ftrace_events': ['" CALL_EVENT "']", PICK(random, rings), NULL);

    return recorder_start(PICK(random, sessions), keys);
}

static atomic_int writer_ids[STREAM_COUNT];

static void write_call(uint32_t stream, uint32_t number)
{
    if (number == 0)
        atomic_store(&writer_ids[stream], gettid());
    make_call((int)number);
}

static void note_call(const struct trace_event *event, void *seen_events)
{
    for (uint32_t stream = 0; stream < STREAM_COUNT; stream++)
        if (event->pid == atomic_load(&writer_ids[stream]) && event_is(event, CALL_EVENT))
            g_array_append_vals(
                seen_events,
                &(struct seen_event){stream, (uint32_t)call_number(event), event->time}, 1);
}

static void tell_plugins(const char *action)
{
    g_autofree char *directory =
        g_canonicalize_filename(PLUGINS_FROM_BINDIR, g_getenv("PROBESD_BINDIR"));
    struct registry *registry = registry_new();

    ck_assert(registry_load_directory(registry, directory, false, NULL));
    ck_assert(run_action(registry, &(struct session_owner){0}, action, "", NULL));
    registry_free(registry);
}

/* With an even seed, rings outlive their sessions, as in the daemon. */
START_TEST(the_kernels_events_reach_each_session_once)
{
    if (_i % 2 == 0)
        tell_plugins("keep-warm");
    check_interleaving(&(struct medium){start_on_kernel, write_call, {.event = note_call}}, _i);
    tell_plugins("cool-down");
}
END_TEST

/* In each session, a thread for each stream writes its numbers as samples of a counter. */
static atomic_uint announced[STREAM_COUNT];

/* A list of atomics, since TSan cannot see the locks of GLib's queues. */
struct request {
    uint64_t ticket;
    bool is_stop;
    atomic_uint answers;
    struct request *_Atomic next;
};

struct follower {
    struct follower_source *owner;
    struct probesd_writer *writer;
    uint32_t stream;
    uint32_t next;
    pthread_t thread;
};

struct follower_source {
    struct probesd_source *source;
    const struct probesd_track *track;
    struct request head;
    struct request *last;
    struct follower followers[STREAM_COUNT];
};

static void *follow(void *data)
{
    struct follower *follower = data;
    struct probesd_source *source = follower->owner->source;

    for (const struct request *served = &follower->owner->head; !served->is_stop;) {
        struct request *request = atomic_load(&served->next);

        for (uint32_t end = atomic_load(&announced[follower->stream]); follower->next < end;)
            source->host->counter(follower->writer, follower->owner->track, probesd_now(source),
                                  (int64_t)follower->next++ * STREAM_COUNT + follower->stream);
        if (!request) {
            g_usleep(500);
            continue;
        }
        source->host->commit(follower->writer);
        if (atomic_fetch_add(&request->answers, 1) + 1 == STREAM_COUNT)
            source->host->acknowledge(source, request->ticket);
        served = request;
    }
    return NULL;
}

static int start_following(struct probesd_source *source, void *state)
{
    struct follower_source *owner = state;

    owner->source = source;
    owner->track = source->host->track(source, "numbers", PROBESD_TRACK_COUNTER);
    owner->last = &owner->head;
    for (uint32_t stream = 0; stream < STREAM_COUNT; stream++) {
        struct follower *follower = &owner->followers[stream];

        *follower = (struct follower){.owner = owner,
                                      .writer = source->host->new_writer(source),
                                      .stream = stream,
                                      .next = atomic_load(&announced[stream])};
        ck_assert_int_eq(pthread_create(&follower->thread, NULL, follow, follower), 0);
    }
    return 0;
}

static int ask_followers(struct follower_source *owner, uint64_t ticket, bool is_stop)
{
    struct request *request = g_new(struct request, 1);

    *request = (struct request){.ticket = ticket, .is_stop = is_stop};
    atomic_store(&owner->last->next, request);
    owner->last = request;
    return PROBESD_PENDING;
}

static int flush_followers(struct probesd_source *source G_GNUC_UNUSED, void *state,
                           uint64_t ticket)
{
    return ask_followers(state, ticket, false);
}

static int stop_followers(struct probesd_source *source G_GNUC_UNUSED, void *state, uint64_t ticket)
{
    return ask_followers(state, ticket, true);
}

static void join_followers(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct follower_source *owner = state;

    for (size_t stream = 0; stream < STREAM_COUNT; stream++)
        pthread_join(owner->followers[stream].thread, NULL);
    for (struct request *request = owner->head.next, *next; request; request = next) {
        next = request->next;
        g_free(request);
    }
}

static struct recorder *start_on_host(GRand *random)
{
    static const char *const sessions[] = {"", "'flush_period_ms': 3,",
                                           "'compression': {'zstd': {}},",
                                           "'incremental_state_config': {'clear_period_ms': 2},"};
    g_autofree char *json = g_strdup_printf(
        "{%s 'data_sources': [{'config': {'name': 'test.follower'}}]}", PICK(random, sessions));

    return recorder_start_json(g_strdelimit(json, "'", '"'));
}

static void announce(uint32_t stream, uint32_t number)
{
    atomic_store(&announced[stream], number + 1);
}

static void note_sample(const Pftrace__Packet *packet, void *seen_events)
{
    const Pftrace__TrackEvent *sample = packet->track_event;

    if (sample && sample->has_counter_value)
        g_array_append_vals(seen_events,
                            &(struct seen_event){(uint32_t)(sample->counter_value % STREAM_COUNT),
                                                 (uint32_t)(sample->counter_value / STREAM_COUNT),
                                                 packet->timestamp},
                            1);
}

START_TEST(a_sources_packets_reach_its_session_once)
{
    recorder_add_plugin(&(struct probesd_plugin){.name = "test.follower",
                                                 .state_size = sizeof(struct follower_source),
                                                 .start = start_following,
                                                 .flush = flush_followers,
                                                 .stop = stop_followers,
                                                 .destroy = join_followers});
    check_interleaving(&(struct medium){start_on_host, announce, {.packet = note_sample}}, _i);
}
END_TEST

void add_tests(Suite *suite)
{
    add_property(add_case(suite, "host"), a_sources_packets_reach_its_session_once, 10);
    if (machine_enter_or_skip())
        add_property(add_live_case(suite, "kernel"), the_kernels_events_reach_each_session_once, 6);
}
