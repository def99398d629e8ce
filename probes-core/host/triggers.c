#include "host/triggers.h"

#include "host/barrier.h"
#include "host/service_packets.h"
#include "host/snapshot.h"
#include "host/sources.h"
#include "host/timers.h"
#include "host/trigger_history.h"
#include "lib/clock.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_WAITING = 64
};

struct triggers {
    struct session *session;
    const struct probesd_value *config;
    enum trigger_mode mode;
    GQueue waiting; /* for a snapshot to end: triggers, and NULL for a plain request */
    guint timeout;
    guint delay;
    int64_t count;
    uint64_t ignored_count;
    uint64_t since; /* of the snapshot that is due */
    int snapshot_fd;
    uint64_t rearm_time;
};

struct triggers *triggers_new(struct session *session)
{
    struct triggers *triggers = g_new(struct triggers, 1);

    *triggers = (struct triggers){.session = session,
                                  .config = probesd_get(session->config->options, "trigger_config"),
                                  .mode = config_trigger_mode(session->config),
                                  .snapshot_fd = -1};
    return triggers;
}

void triggers_free(struct triggers *triggers)
{
    g_clear_handle_id(&triggers->timeout, g_source_remove);
    g_clear_handle_id(&triggers->delay, g_source_remove);
    if (triggers->snapshot_fd >= 0)
        close(triggers->snapshot_fd);
    g_queue_clear(&triggers->waiting);
    g_free(triggers);
}

static gboolean on_timeout(void *data)
{
    struct triggers *triggers = data;

    triggers->timeout = 0;
    barrier_stop(triggers->session->barrier);
    return G_SOURCE_REMOVE;
}

void triggers_arm(struct triggers *triggers)
{
    const int64_t timeout_ms = probesd_get_int(triggers->config, "trigger_timeout_ms");

    if (triggers->mode && timeout_ms)
        triggers->timeout = g_timeout_add((guint)timeout_ms, on_timeout, triggers);
}

static void serve_waiting(struct triggers *triggers);

static void on_snapshot_written(void *data, const GError *problem)
{
    struct triggers *triggers = data;
    struct session *session = triggers->session;
    struct file_series *series = session_series(session);
    const uint64_t disk_cap = (uint64_t)session_option(session, "max_total_size_bytes");
    const bool is_triggered = triggers->mode == TRIGGER_SNAPSHOT;
    g_autoptr(GError) error = NULL;

    close(triggers->snapshot_fd);
    triggers->snapshot_fd = -1;
    triggers->rearm_time =
        trace_time() + (uint64_t)probesd_get_int(triggers->config, "rearm_ms") * NS_PER_MS;
    if (file_series_finish(series, !problem, &error))
        session_tell(session, is_triggered ? SESSION_LOG_TRIGGERED_SNAPSHOT : SESSION_LOG_SNAPSHOT,
                     "%s", file_series_last_name(series));
    else
        session_fail(session, problem ? problem->message : error->message);
    if (disk_cap)
        file_series_trim(series, disk_cap);
    if (is_triggered && triggers->count == probesd_get_int(triggers->config, "max_snapshots"))
        barrier_stop(session->barrier);
    serve_waiting(triggers);
}

static void take_snapshot(struct triggers *triggers)
{
    struct session *session = triggers->session;
    g_autoptr(GError) error = NULL;

    triggers->snapshot_fd = file_series_add(session_series(session), true, &error);
    if (triggers->snapshot_fd >= 0)
        snapshot_take(session, (struct snapshot_request){triggers->snapshot_fd, triggers->since,
                                                         on_snapshot_written, triggers});
    else
        session_fail(session, error->message);
}

static gboolean on_delay_over(void *data)
{
    struct triggers *triggers = data;

    triggers->delay = 0;
    if (triggers->mode == TRIGGER_SNAPSHOT) {
        take_snapshot(triggers);
        serve_waiting(triggers);
    } else {
        barrier_stop(triggers->session->barrier);
    }
    return G_SOURCE_REMOVE;
}

static void start_sources(struct session *session)
{
    g_autoptr(GError) error = NULL;

    if (sources_start(session, &error)) {
        timers_start(session);
    } else {
        session_fail(session, error->message);
        barrier_stop(session->barrier);
    }
}

static void fire(struct triggers *triggers, const struct probesd_value *trigger)
{
    struct session *session = triggers->session;
    const uint64_t before_ns = (uint64_t)probesd_get_int(trigger, "before_ms") * NS_PER_MS;
    const int64_t delay_ms = probesd_get_int(trigger, "stop_delay_ms");

    triggers->count++;
    triggers->since = before_ns ? trace_time() - MIN(trace_time(), before_ns) : 0;
    if (session->phase == SESSION_STOPPED) {
        take_snapshot(triggers);
        return;
    }
    if (triggers->mode != TRIGGER_SNAPSHOT) {
        g_clear_handle_id(&triggers->timeout, g_source_remove);
        session->final_snapshot_since = triggers->since;
    }
    if (triggers->mode == TRIGGER_START && session->phase == SESSION_RUNNING)
        start_sources(session);
    write_trigger(session, probesd_get_string(trigger, "name"));
    if (delay_ms || triggers->mode != TRIGGER_START)
        triggers->delay = g_timeout_add((guint)delay_ms, on_delay_over, triggers);
}

static bool is_busy(const struct triggers *triggers)
{
    return triggers->delay || triggers->snapshot_fd >= 0;
}

static void serve_waiting(struct triggers *triggers)
{
    while (triggers->waiting.length && !is_busy(triggers)) {
        const struct probesd_value *trigger = g_queue_pop_head(&triggers->waiting);

        if (trigger)
            fire(triggers, trigger);
        else
            take_snapshot(triggers);
    }
}

void triggers_finish(struct triggers *triggers)
{
    const bool is_due = triggers->delay && triggers->mode == TRIGGER_SNAPSHOT;

    g_clear_handle_id(&triggers->timeout, g_source_remove);
    g_clear_handle_id(&triggers->delay, g_source_remove);
    if (is_due)
        take_snapshot(triggers);
    if (triggers->mode && !triggers->count)
        session_tell(triggers->session, PROBESD_LOG_WARNING, "no trigger fired%s",
                     triggers->mode == TRIGGER_SNAPSHOT ? ", so no file was written" : "");
    if (triggers->ignored_count)
        session_tell(triggers->session, PROBESD_LOG_INFO,
                     "%" PRIu64 " triggers came while the session took none",
                     triggers->ignored_count);
}

/* Returns why it is ignored, or NULL. */
static const char *obstacle_to(const struct triggers *triggers, const struct probesd_value *trigger,
                               uint64_t time, enum trigger_origin origin)
{
    const int64_t max_count =
        triggers->mode == TRIGGER_SNAPSHOT ? probesd_get_int(triggers->config, "max_snapshots") : 1;
    const uint64_t max_per_day = (uint64_t)probesd_get_int(trigger, "max_per_24_h");

    if (max_count && triggers->count + triggers->waiting.length >= max_count)
        return "the session takes no more";
    if (is_busy(triggers) &&
        (origin == TRIGGER_FROM_SOURCE || triggers->waiting.length == MAX_WAITING))
        return "earlier snapshots are still to be written";
    if (time < triggers->rearm_time && !is_busy(triggers))
        return "rearm_ms has not passed";
    if (g_random_double() < probesd_get(trigger, "skip_probability")->real)
        return "skip_probability";
    if (max_per_day &&
        trigger_history_count(triggers->session->owner.uid, probesd_get_string(trigger, "name"),
                              time) >= max_per_day)
        return "it has reached max_per_24_h";
    return NULL;
}

static void consider(struct triggers *triggers, const struct probesd_value *trigger, uint64_t time,
                     enum trigger_origin origin)
{
    const char *name = probesd_get_string(trigger, "name");
    const char *obstacle = obstacle_to(triggers, trigger, time, origin);

    if (!obstacle) {
        trigger_history_add(triggers->session->owner.uid, name, time);
        g_queue_push_tail(&triggers->waiting, (void *)trigger);
        serve_waiting(triggers);
    } else if (origin == TRIGGER_FROM_OWNER) {
        session_tell(triggers->session, PROBESD_LOG_WARNING, "the trigger \"%s\" is ignored: %s",
                     name, obstacle);
    } else {
        triggers->ignored_count++;
    }
}

/* Without a trigger_config, a ring still takes a snapshot on request. */
static bool request_snapshot(struct triggers *triggers, GError **error)
{
    if (!triggers->session->store || !session_series(triggers->session))
        return fail(error, EINVAL,
                    "the session has neither a trigger_config nor a ring with a file name");
    if (triggers->waiting.length == MAX_WAITING)
        return fail(error, EIO, "%d snapshots are already waiting to be written", MAX_WAITING);
    g_queue_push_tail(&triggers->waiting, NULL);
    serve_waiting(triggers);
    return true;
}

bool triggers_fire(struct triggers *triggers, const char *name, uint64_t time,
                   enum trigger_origin origin, GError **error)
{
    struct session *session = triggers->session;

    if (session->phase != SESSION_RUNNING && session->phase != SESSION_STOPPING)
        return fail(error, EIO, "the session is not recording");
    if (!triggers->mode && !name)
        return request_snapshot(triggers, error);
    if (!triggers->mode) {
        write_trigger(session, name);
        return true;
    }
    PROBESD_FOR_EACH (trigger, triggers->config, "triggers") {
        if (!name || strcmp(probesd_get_string(trigger, "name"), name) == 0) {
            consider(triggers, trigger, time, origin);
            return true;
        }
    }
    return fail(error, EINVAL, "the session has no trigger \"%s\"", name);
}
