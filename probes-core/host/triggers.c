#include "host/triggers.h"

#include "host/delivery.h"
#include "host/service_packets.h"
#include "host/snapshot.h"
#include "lib/clock.h"

#include <unistd.h>

#define NS_PER_DAY (86400 * NS_PER_SECOND)

struct triggers {
    struct session *session;
    const struct probesd_value *config;
    enum trigger_mode mode;
    GHashTable *history; /* from a trigger's value to the times it fired in the last day */
    guint timeout;
    guint delay;
    int64_t count;
    uint64_t since; /* of the snapshot that is due */
    int snapshot_fd;
    uint64_t rearm_time;
};

struct triggers *triggers_new(struct session *session)
{
    struct triggers *triggers = g_new(struct triggers, 1);

    *triggers = (struct triggers){
        .session = session,
        .config = probesd_get(session->plan->options, "trigger_config"),
        .mode = plan_trigger_mode(session->plan),
        .history = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .snapshot_fd = -1};
    return triggers;
}

void triggers_free(struct triggers *triggers)
{
    g_clear_handle_id(&triggers->timeout, g_source_remove);
    g_clear_handle_id(&triggers->delay, g_source_remove);
    if (triggers->snapshot_fd >= 0)
        close(triggers->snapshot_fd);
    g_hash_table_unref(triggers->history);
    g_free(triggers);
}

static gboolean on_timeout(void *data)
{
    struct triggers *triggers = data;

    triggers->timeout = 0;
    session_begin_stop(triggers->session);
    return G_SOURCE_REMOVE;
}

void triggers_arm(struct triggers *triggers)
{
    const int64_t timeout_ms = probesd_get_int(triggers->config, "trigger_timeout_ms");

    if (triggers->mode && timeout_ms)
        triggers->timeout = g_timeout_add((guint)timeout_ms, on_timeout, triggers);
}

static void on_snapshot_written(void *data, const GError *problem)
{
    struct triggers *triggers = data;
    struct session *session = triggers->session;
    g_autoptr(GError) error = NULL;

    close(triggers->snapshot_fd);
    triggers->snapshot_fd = -1;
    triggers->rearm_time =
        trace_time() + (uint64_t)probesd_get_int(triggers->config, "rearm_ms") * NS_PER_MS;
    if (file_series_finish(session->owner.series, !problem, &error))
        session_tell(session, PROBESD_LOG_RESULT, "%s",
                     file_series_last_name(session->owner.series));
    else
        session_fail(session, problem ? problem->message : error->message);
    delivery_trim(session, 0);
    if (triggers->mode == TRIGGER_SNAPSHOT &&
        triggers->count == probesd_get_int(triggers->config, "max_snapshots"))
        session_begin_stop(session);
}

static void take_snapshot(struct triggers *triggers)
{
    g_autoptr(GError) error = NULL;

    triggers->snapshot_fd = file_series_add(triggers->session->owner.series, true, &error);
    if (triggers->snapshot_fd >= 0)
        snapshot_take(triggers->session,
                      (struct snapshot_request){triggers->snapshot_fd, triggers->since,
                                                on_snapshot_written, triggers});
    else
        session_fail(triggers->session, error->message);
}

static gboolean on_delay_over(void *data)
{
    struct triggers *triggers = data;

    triggers->delay = 0;
    if (triggers->mode == TRIGGER_SNAPSHOT)
        take_snapshot(triggers);
    else
        session_begin_stop(triggers->session);
    return G_SOURCE_REMOVE;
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
}

static bool is_armed(const struct triggers *triggers)
{
    const int64_t most =
        triggers->mode == TRIGGER_SNAPSHOT ? probesd_get_int(triggers->config, "max_snapshots") : 1;

    return (!most || triggers->count < most) && !triggers->delay && triggers->snapshot_fd < 0 &&
           trace_time() >= triggers->rearm_time;
}

static bool passes_limits(struct triggers *triggers, const struct probesd_value *trigger)
{
    const int64_t most = probesd_get_int(trigger, "max_per_24_h");
    const uint64_t now = trace_time();
    GArray *times = g_hash_table_lookup(triggers->history, trigger);

    if (g_random_double() < probesd_get(trigger, "skip_probability")->real)
        return false;
    if (!most)
        return true;
    if (!times)
        g_hash_table_insert(triggers->history, (void *)trigger,
                            times = g_array_new(false, false, sizeof now));
    while (times->len && now - g_array_index(times, uint64_t, 0) >= NS_PER_DAY)
        g_array_remove_index(times, 0);
    return times->len < most && g_array_append_val(times, now);
}

static void fire(struct triggers *triggers, const struct probesd_value *trigger)
{
    struct session *session = triggers->session;
    const uint64_t before_ns = (uint64_t)probesd_get_int(trigger, "before_ms") * NS_PER_MS;
    const int64_t delay_ms = probesd_get_int(trigger, "stop_delay_ms");
    g_autoptr(GError) error = NULL;

    triggers->count++;
    triggers->since = before_ns ? trace_time() - MIN(trace_time(), before_ns) : 0;
    if (triggers->mode != TRIGGER_SNAPSHOT) {
        g_clear_handle_id(&triggers->timeout, g_source_remove);
        session->final_snapshot_since = triggers->since;
    }
    if (triggers->mode == TRIGGER_START && session->phase == SESSION_RUNNING &&
        !session_start_sources(session, &error)) {
        session_fail(session, error->message);
        session_begin_stop(session);
    }
    write_trigger(session, probesd_get_string(trigger, "name"));
    if (delay_ms || triggers->mode != TRIGGER_START)
        triggers->delay = g_timeout_add((guint)delay_ms, on_delay_over, triggers);
}

/* Without a trigger_config, a ring still takes a snapshot on request. */
static bool snapshot_by_hand(struct triggers *triggers, GError **error)
{
    if (!triggers->session->store || !triggers->session->owner.series)
        return fail(error, EINVAL,
                    "the session has neither a trigger_config nor a ring with a file name");
    if (triggers->snapshot_fd < 0)
        take_snapshot(triggers);
    return true;
}

bool session_trigger(struct session *session, const char *name, GError **error)
{
    struct triggers *triggers = session->triggers;

    if (session->phase != SESSION_RUNNING && session->phase != SESSION_STOPPING)
        return fail(error, EIO, "the session is not recording");
    if (!triggers->mode && !name)
        return snapshot_by_hand(triggers, error);
    if (!triggers->mode) {
        write_trigger(session, name);
        return true;
    }
    PROBESD_FOR_EACH (trigger, triggers->config, "triggers") {
        if (name && strcmp(probesd_get_string(trigger, "name"), name) != 0)
            continue;
        if (is_armed(triggers) && passes_limits(triggers, trigger))
            fire(triggers, trigger);
        return true;
    }
    return fail(error, EINVAL, "the session has no trigger \"%s\"", name);
}
