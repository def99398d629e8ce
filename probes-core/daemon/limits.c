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
    /* The output's thread has the highest priority, and slower levels would keep a CPU busy. */
    USER_ZSTD_LEVEL = 3,
    /* About what a session's chunks come to. */
    SESSION_KB = 8 * 1024,
    /* A reader's pages and its chunk. */
    READER_KB = 512,
    /* For a source that is left to choose the size of its buffers. */
    ASSUMED_KB_PER_CPU = 16 * 1024,
    ASSUMED_MAX_KB = 512 * 1024,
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
    if (!settings->max_sessions)
        settings->max_sessions = DEFAULT_SESSIONS;
    if (!settings->max_memory_kb)
        settings->max_memory_kb = machine_kb() / DEFAULT_SHARE_OF_MEMORY;
}

bool limits_admit_connection(const struct daemon *daemon, const struct peer *peer, GError **error)
{
    guint own = 0;

    for (guint i = 0; i < daemon->connections->len; i++)
        own += ((const struct connection *)daemon->connections->pdata[i])->peer.uid == peer->uid;
    return peer->is_root || own < CONNECTIONS_PER_USER ||
           fail(error, EDQUOT, "you have reached the limit of %d connections for a user",
                CONNECTIONS_PER_USER);
}

/* By convention, a source's "buffer_size_kb" is the size of a buffer on each CPU, and the source
 * may choose a larger one under "buffer_size_lower_bound". */
static int64_t source_buffers_kb(const struct probesd_value *value, int64_t cpus)
{
    const struct probesd_value *size = probesd_get(value, "buffer_size_kb");
    int64_t total = 0;

    if (*size->name) {
        const int64_t max_kb = MIN(ASSUMED_MAX_KB, machine_kb() / ASSUMED_SHARE_OF_MEMORY);
        const int64_t assumed_kb = MIN(ASSUMED_KB_PER_CPU * cpus, max_kb);
        const int64_t asked_kb = CLAMP(size->integer, 0, INT32_MAX) * cpus;
        const bool chooses = !asked_kb || probesd_get_bool(value, "buffer_size_lower_bound");

        return (chooses ? MAX(asked_kb, assumed_kb) : asked_kb) + READER_KB * cpus;
    }
    for (size_t i = 0; i < value->count; i++)
        total += source_buffers_kb(value->items[i], cpus);
    return total;
}

static int64_t rings_kb(const struct session_config *config)
{
    int64_t total = 0;

    if (config_has_buffers(config))
        PROBESD_FOR_EACH (buffer, config->options, "buffers")
            total += probesd_get_int(buffer, "size_kb");
    return total;
}

static int64_t memory_kb(const struct session_config *config)
{
    const int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
    int64_t total = SESSION_KB + rings_kb(config);

    for (guint i = 0; i < config->sources->len; i++)
        total += source_buffers_kb(g_array_index(config->sources, struct source_config, i).options,
                                   cpus);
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
            usage.memory_kb += memory_kb(served->config) +
                               rings_kb(served->config) * (MAX(served->snapshot_count, 1) - 1);
        }
    }
    return usage;
}

static bool has_room(struct usage used, struct usage limit, struct usage wanted, const char *whose,
                     GError **error)
{
    if (used.sessions + wanted.sessions > limit.sessions)
        return fail(error, EDQUOT,
                    "%s limit of %" PRId64 " sessions is reached; stop one, or raise the "
                    "daemon's --max-sessions",
                    whose, limit.sessions);
    if (used.memory_kb + wanted.memory_kb > limit.memory_kb)
        return fail(error, EDQUOT,
                    "%s needs %" PRId64 " MiB, and %" PRId64 " MiB are left of %s "
                    "memory limit; ask for smaller buffers, or raise the daemon's --max-memory",
                    wanted.sessions ? "the session" : "another snapshot at the same time",
                    wanted.memory_kb / 1024, (limit.memory_kb - used.memory_kb) / 1024, whose);
    return true;
}

static bool admit(const struct daemon *daemon, const struct peer *peer, struct usage wanted,
                  GError **error)
{
    const struct usage whole = {daemon->settings.max_sessions, daemon->settings.max_memory_kb};
    const struct usage half = {(whole.sessions + 1) / 2, whole.memory_kb / 2};

    return (peer->is_root || has_room(usage_of(daemon, peer), half, wanted, "your", error)) &&
           has_room(usage_of(daemon, NULL), whole, wanted, "the daemon's", error);
}

bool limits_admit_session(const struct daemon *daemon, const struct peer *peer,
                          const struct session_config *config, GError **error)
{
    const struct probesd_value *zstd =
        probesd_get(probesd_get(config->options, "compression"), "zstd");

    if (!peer->is_root && config->sources->len > SOURCES_PER_USER_SESSION)
        return fail(error, EDQUOT, "only root may have over %d data sources in a session",
                    SOURCES_PER_USER_SESSION);
    if (!peer->is_root && probesd_get_int(zstd, "level") > USER_ZSTD_LEVEL)
        return fail(error, EDQUOT, "only root may use a zstd level over %d", USER_ZSTD_LEVEL);
    return admit(daemon, peer, (struct usage){1, memory_kb(config)}, error);
}

bool limits_admit_snapshot(const struct served_session *served, const struct peer *peer,
                           GError **error)
{
    return !served->snapshot_count ||
           admit(served->daemon, peer, (struct usage){0, rings_kb(served->config)}, error);
}
