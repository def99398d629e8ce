/* The probesd plugin interface. A plugin includes this header, exports probesd_plugin_entry, and
 * links against nothing of probesd's. */
#ifndef PROBESD_PLUGIN_H
#define PROBESD_PLUGIN_H

#include <probesd/host.h>
#include <probesd/metatrace.h>

#define PROBESD_ABI_MAJOR 1

#define PROBESD_EXPORT __attribute__((visibility("default")))
#define PROBESD_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Callbacks return 0, or a negative errno after probesd_fail. -EINVAL from check or setup blames
 * the configuration and refuses the session. Flush and stop may also return this: */
#define PROBESD_PENDING 1

enum probesd_plugin_flag {
    /* A session does not start without this source. Otherwise it records the others, then fails. */
    PROBESD_ESSENTIAL = 1 << 0,
    /* It records what other sources do, so it is flushed and stopped after them, as subscribers
     * are. */
    PROBESD_OBSERVER = 1 << 1,
    /* It reveals more than tracing does, so the daemon refuses it to everybody but root. */
    PROBESD_FOR_ROOT = 1 << 2
};

/* The order is check, setup, start, then any number of sample, flush and clear_state, then stop and
 * destroy. All run on the host's event loop and must not block for long. Several sources of one
 * plugin can be alive at once. `source` and `state` live until destroy returns.
 *
 * Only `size`, `abi_major`, `name` and one of start and sample are required. The struct only grows,
 * and zero in a new member always means the old behaviour. */
struct probesd_plugin {
    uint32_t size;      /* sizeof(struct probesd_plugin) */
    uint32_t abi_major; /* PROBESD_ABI_MAJOR */
    const char *name;   /* the data source's name in configurations */
    const char *help;
    const struct probesd_option *const *options; /* ends with NULL */
    size_t state_size;                           /* of `state`, which starts zeroed */
    uint32_t flags;
    /* Refuse hosts whose table is smaller. 0 accepts all, and promises to test host->size before
     * using a function that the first release lacked. */
    uint32_t min_host_size;

    /* Validates the options against this machine and changes nothing on it. A dry run ends here,
     * and a failure refuses the session. May not write packets. */
    int (*check)(struct probesd_source *source, void *state);
    /* Does the slow preparation, so that start is quick. May not write packets. */
    int (*setup)(struct probesd_source *source, void *state);
    /* Begins recording. Packets may be written from here until stop is complete. */
    int (*start)(struct probesd_source *source, void *state);
    /* Called after start and then every "sample_period_ms", an option that the host adds. A failure
     * ends the sampling. */
    int (*sample)(struct probesd_source *source, void *state);
    /* Writes and commits everything that happened before the call; source->writer needs no commit.
     * To finish later, return PROBESD_PENDING and acknowledge `ticket` within the session's
     * flush_timeout_ms. Called between start and stop. */
    int (*flush)(struct probesd_source *source, void *state, uint64_t ticket);
    /* Earlier packets may be missing from the trace: describe again what later ones rely on. Called
     * between start and stop. */
    void (*clear_state)(struct probesd_source *source, void *state);
    /* Ends recording and writes what is left, after a successful start. May be pending like flush,
     * and may come while a flush is. No timer, watch or topic callback follows it. */
    int (*stop)(struct probesd_source *source, void *state, uint64_t ticket);
    /* Joins threads and frees. Always called, also after a failure or a missed deadline, and with
     * a zeroed state if nothing else was. May not write packets. */
    void (*destroy)(struct probesd_source *source, void *state);

    /* Answers a command outside any session, and returns 0 for one that it does not know:
     *   "list-events"  with a glob, logs matching names as results
     *   "reset"        removes what a killed probesd has left
     *   "keep-warm"    a daemon has started, so what is dear to set up may outlive a session
     *   "settle"       a session went a second ago: let go of what costs the machine to keep
     *   "cool-down"    it has been idle for a while or is exiting: let go of that
     * Followed by destroy alone; the strings live until the call returns. */
    int (*action)(struct probesd_source *source, void *state, const char *action,
                  const char *argument);
};

#ifdef __cplusplus
extern "C" {
#endif
PROBESD_EXPORT extern const struct probesd_plugin probesd_plugin_entry;
#ifdef __cplusplus
}
#endif

PROBESD_PRINTF(3)
static inline void probesd_log(struct probesd_source *source, enum probesd_log_level level,
                               const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    source->host->log(source, level, format, arguments);
    va_end(arguments);
}

/* Gives the cause of a failure, and its remedy if there is one. Returns `error`. */
PROBESD_PRINTF(3)
static inline int probesd_fail(struct probesd_source *source, int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    source->host->fail(source, format, arguments);
    va_end(arguments);
    return error;
}

static inline uint64_t probesd_now(const struct probesd_source *source)
{
    return source->host->now();
}

static inline bool probesd_begin_packet(struct probesd_writer *writer, size_t room)
{
    return writer->host->begin_packet(writer, room);
}

static inline bool probesd_end_packet(struct probesd_writer *writer)
{
    return writer->host->end_packet(writer);
}

/* Does nothing on a host that is too old for it. */
static inline void probesd_count_events(struct probesd_writer *writer, uint64_t count,
                                        uint64_t until)
{
    if (writer->host->size > offsetof(struct probesd_host, count_events))
        writer->host->count_events(writer, count, until);
}

/* The probesd_emit functions write to a named track, now, from the event loop. They return 0, so
 * that a callback can end with one. */

static inline int probesd_emit_counter(struct probesd_source *source, const char *track,
                                       int64_t value)
{
    const struct probesd_host *host = source->host;

    host->counter(source->writer, host->track(source, track, PROBESD_TRACK_COUNTER), host->now(),
                  value);
    return 0;
}

static inline int probesd_emit_event(struct probesd_source *source, const char *track,
                                     enum probesd_event_kind kind, const char *name)
{
    const struct probesd_host *host = source->host;

    host->event(source->writer, host->track(source, track, PROBESD_TRACK_SLICES), host->now(), kind,
                name, NULL, 0);
    return 0;
}

#endif
