#include "host/timers.h"

#include "host/barrier.h"
#include "host/service_packets.h"
#include "host/session_output.h"
#include "host/sources.h"
#include "output/rotation.h"

#include <sys/stat.h>

enum {
    /* How stale the output may be of what was written on the event loop. */
    COMMIT_PERIOD_MS = 500,
    /* A stream's reader can show only what a flush has covered. */
    STREAM_FLUSH_PERIOD_MS = 200,
    /* A stream shows an event within a second, so a flush_period_ms up to this serves as well. */
    LONGEST_STREAM_FLUSH_PERIOD_MS = 500,
    /* So that a ring knows the threads that have ended since it last wrapped. */
    RING_CLEAR_PERIOD_MS = 10000,
    /* A rotated file ends best with a flush, so those follow the rate at which it grows. */
    FLUSHES_PER_FILE = 20,
    SHORTEST_ROTATION_FLUSH_MS = 20,
    LONGEST_ROTATION_FLUSH_MS = 200,
};

struct rotation_pace {
    struct session *session;
    uint64_t period_ms;
    uint64_t bytes; /* at the beginning of the period */
};

static void add_timer_full(struct session *session, uint64_t period_ms, GSourceFunc callback,
                           void *data, GDestroyNotify free_data)
{
    GSource *timer = g_timeout_source_new((guint)period_ms);

    g_source_set_callback(timer, callback, data, free_data);
    g_source_attach(timer, NULL);
    g_ptr_array_add(session->timers, timer);
}

static void add_timer(struct session *session, int64_t period_ms, GSourceFunc callback)
{
    if (period_ms)
        add_timer_full(session, (uint64_t)period_ms, callback, session, NULL);
}

static gboolean on_commit_due(void *data)
{
    struct session *session = data;

    /* When chunks are scarce, those in hand are better filled than handed over. */
    if (chunk_pool_status(session->pool).is_exhausted)
        sources_count_losses(session);
    else
        sources_commit(session);
    session_output_check_content(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_flush_due(void *data)
{
    barrier_flush(((struct session *)data)->barrier, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

/* An output that is behind gains nothing from another flush. */
static gboolean flush_unless_behind(void *data)
{
    struct session *session = data;

    if (barrier_is_idle(session->barrier) &&
        chunk_pool_status(session->pool).stalled_ms < STREAM_FLUSH_PERIOD_MS)
        barrier_flush(session->barrier, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

static void pace_rotation(struct session *session, uint64_t period_ms);

static gboolean on_rotation_flush_due(void *data)
{
    const struct rotation_pace *pace = data;
    struct session *session = pace->session;
    const uint64_t size = config_rotation_size(session->config);
    const uint64_t growth = atomic_load(&session->status.bytes) - pace->bytes;
    const uint64_t period_ms = size && growth > size / FLUSHES_PER_FILE / 2
                                   ? size / FLUSHES_PER_FILE * pace->period_ms / growth
                                   : 2 * pace->period_ms;

    g_ptr_array_remove(session->timers, g_main_current_source());
    pace_rotation(session, CLAMP(period_ms, SHORTEST_ROTATION_FLUSH_MS, LONGEST_ROTATION_FLUSH_MS));
    flush_unless_behind(session);
    return G_SOURCE_REMOVE;
}

static void pace_rotation(struct session *session, uint64_t period_ms)
{
    const struct rotation_pace pace = {session, period_ms, atomic_load(&session->status.bytes)};

    add_timer_full(session, period_ms, on_rotation_flush_due, g_memdup2(&pace, sizeof pace),
                   g_free);
}

static gboolean on_rotation_due(void *data)
{
    rotation_request(((struct session *)data)->rotation);
    return on_flush_due(data);
}

static gboolean on_clock_snapshot_due(void *session)
{
    write_clock_snapshot(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_clear_due(void *session)
{
    sources_describe_again(session);
    return G_SOURCE_CONTINUE;
}

static gboolean on_duration_over(void *data)
{
    barrier_stop(((struct session *)data)->barrier);
    return G_SOURCE_CONTINUE;
}

static bool writes_stream(const struct session *session)
{
    struct stat output;

    return session->file_writer && !session->is_replay && fstat(session->fd, &output) == 0 &&
           (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

void timers_start(struct session *session)
{
    const struct probesd_value *options = session->config->options;
    const int64_t clear_period_ms =
        probesd_get_int(probesd_get(options, "incremental_state_config"), "clear_period_ms");
    const int64_t flush_period_ms = session_option(session, "flush_period_ms");

    add_timer(session, COMMIT_PERIOD_MS, on_commit_due);
    add_timer(session, session_option(session, "duration_ms"), on_duration_over);
    add_timer(session, flush_period_ms, on_flush_due);
    if (writes_stream(session) &&
        (!flush_period_ms || flush_period_ms > LONGEST_STREAM_FLUSH_PERIOD_MS))
        add_timer(session, STREAM_FLUSH_PERIOD_MS, flush_unless_behind);
    add_timer(session,
              probesd_get_int(probesd_get(options, "builtin_data_sources"), "snapshot_interval_ms"),
              on_clock_snapshot_due);
    add_timer(session, clear_period_ms || !session->store ? clear_period_ms : RING_CLEAR_PERIOD_MS,
              on_clear_due);
    if (session->rotation) {
        add_timer(session, session_option(session, "rotate_period_ms"), on_rotation_due);
        pace_rotation(session, SHORTEST_ROTATION_FLUSH_MS);
    }
}
