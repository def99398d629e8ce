#include "daemon/limits.h"

#include "daemon/connection.h"
#include "daemon/served_session.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    DEFAULT_SESSIONS = 128,
    DEFAULT_SHARE_OF_MEMORY = 4,
    CONNECTIONS_PER_USER = 256,
    SOURCES_PER_USER_SESSION = 16,
    /* About what a session's chunks come to. */
    SESSION_KB = 8 * 1024,
    /* For a source that is left to choose the size of its buffers. */
    ASSUMED_KB_PER_CPU = 16 * 1024,
    ASSUMED_MOST_KB = 512 * 1024,
    ASSUMED_SHARE_OF_MEMORY = 32,
};

struct usage {
    int64_t sessions;
    int64_t memory_kb;
};

static int64_t machine_kb(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
}

void limits_set_defaults(struct daemon_settings *settings)
{
    if (!settings->most_sessions)
        settings->most_sessions = DEFAULT_SESSIONS;
    if (!settings->most_memory_kb)
        settings->most_memory_kb = machine_kb() / DEFAULT_SHARE_OF_MEMORY;
}

bool limits_admit_connection(const struct daemon *daemon, const struct peer *peer, GError **error)
{
    guint own = 0;

    for (guint i = 0; i < daemon->connections->len; i++)
        own += ((const struct connection *)daemon->connections->pdata[i])->peer.uid == peer->uid;
    return peer->is_root || own < CONNECTIONS_PER_USER ||
           refuse(error, OVER_LIMIT, "you have reached the limit of %d connections for a user",
                  CONNECTIONS_PER_USER);
}

/* By convention, a source's option of this name is the size of a buffer on each CPU. */
static int64_t source_buffers_kb(const struct probesd_value *value, int64_t cpus)
{
    const int64_t most_kb = MIN(ASSUMED_MOST_KB, machine_kb() / ASSUMED_SHARE_OF_MEMORY);
    int64_t total = 0;

    if (strcmp(value->name, "buffer_size_kb") == 0)
        return value->integer > 0 ? MIN(value->integer, INT32_MAX) * cpus
                                  : MIN(ASSUMED_KB_PER_CPU * cpus, most_kb);
    for (size_t i = 0; i < value->count; i++)
        total += source_buffers_kb(value->items[i], cpus);
    return total;
}

static int64_t memory_kb(const struct plan *plan)
{
    const int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
    int64_t total = SESSION_KB;

    if (plan_has_buffers(plan))
        PROBESD_FOR_EACH (buffer, plan->options, "buffers")
            total += probesd_get_int(buffer, "size_kb");
    for (guint i = 0; i < plan->sources->len; i++)
        total +=
            source_buffers_kb(g_array_index(plan->sources, struct planned_source, i).options, cpus);
    return total;
}

/* Of everybody if `peer` is NULL. */
static struct usage usage_of(const struct daemon *daemon, const struct peer *peer)
{
    struct usage usage = {0};

    for (guint i = 0; i < daemon->sessions->len; i++) {
        const struct served_session *served = daemon->sessions->pdata[i];

        if (!peer || served->user.uid == peer->uid) {
            usage.sessions++;
            usage.memory_kb += memory_kb(served->plan);
        }
    }
    return usage;
}

static bool has_room(struct usage used, struct usage limit, int64_t wanted_kb, const char *whose,
                     GError **error)
{
    if (used.sessions >= limit.sessions)
        return refuse(error, OVER_LIMIT,
                      "%s limit of %" PRId64 " sessions is reached; stop one, or raise the "
                      "daemon's --max-sessions",
                      whose, limit.sessions);
    if (used.memory_kb + wanted_kb > limit.memory_kb)
        return refuse(error, OVER_LIMIT,
                      "the session needs %" PRId64 " MiB, and %" PRId64 " MiB are left of %s "
                      "memory limit; ask for smaller buffers, or raise the daemon's --max-memory",
                      wanted_kb / 1024, (limit.memory_kb - used.memory_kb) / 1024, whose);
    return true;
}

bool limits_admit_session(const struct daemon *daemon, const struct peer *peer,
                          const struct plan *plan, GError **error)
{
    const struct usage whole = {daemon->settings.most_sessions, daemon->settings.most_memory_kb};
    const struct usage half = {(whole.sessions + 1) / 2, whole.memory_kb / 2};
    const int64_t wanted_kb = memory_kb(plan);

    if (!peer->is_root && plan->sources->len > SOURCES_PER_USER_SESSION)
        return refuse(error, OVER_LIMIT, "only root may have over %d data sources in a session",
                      SOURCES_PER_USER_SESSION);
    return (peer->is_root || has_room(usage_of(daemon, peer), half, wanted_kb, "your", error)) &&
           has_room(usage_of(daemon, NULL), whole, wanted_kb, "the daemon's", error);
}
