/* What the host does for a plugin. plugin.h wraps the common calls. */
#ifndef PROBESD_HOST_H
#define PROBESD_HOST_H

#include <probesd/options.h>
#include <probesd/writer.h>

#include <stdarg.h>

/* One use of a plugin by one session. The host owns it; it lives until destroy returns. */
struct probesd_source {
    uint32_t size;
    int32_t command_pid; /* the command that the session traces, not yet running at setup; or 0 */
    const struct probesd_host *host;
    const struct probesd_value *options; /* the source's "config" object */
    struct probesd_writer *writer;       /* for the event loop's thread; the host commits it */
    /* Since 0.2, so test `size` first. Whether the session's owner is refused the options that are
     * for root, for what a source can judge only from their values. */
    uint64_t is_restricted;
    uint32_t owner_uid; /* since 0.3: the user whose session it is */
    uint32_t reserved;
};

enum probesd_log_level {
    PROBESD_LOG_WARNING = 1,
    PROBESD_LOG_INFO = 2,  /* shown by --verbose and --dry-run */
    PROBESD_LOG_RESULT = 3 /* a line of an action's answer, for standard output */
};

enum probesd_track_kind {
    PROBESD_TRACK_SLICES = 1, /* slices and instants */
    PROBESD_TRACK_COUNTER = 2
};

enum probesd_event_kind {
    PROBESD_SLICE_BEGIN = 1,
    PROBESD_SLICE_END = 2,
    PROBESD_INSTANT = 3,
    /* Since 0.3, add this to a kind for an event that is written after later ones, as the beginning
     * of a slice is once its end is known. Perfetto sorts it into place; readers of streams skip
     * it. */
    PROBESD_EVENT_IS_LATE = 0x100
};

/* An argument of a slice or an instant: `text`, or `number` where that is NULL. Never grows. */
struct probesd_argument {
    const char *name;
    const char *text;
    int64_t number;
};

#define PROBESD_NO_CPU (-1)

/* These headers have probesd_host.count_events. */
#define PROBESD_HOST_COUNTS_EVENTS 1
/* These headers have probesd_host.get_service. */
#define PROBESD_HOST_HAS_SERVICES 1

struct probesd_track;
struct probesd_watch;

typedef void probesd_watch_fn(struct probesd_source *source, void *data);
/* `message` is aligned for any type, and lives until the call returns. */
typedef void probesd_topic_fn(struct probesd_source *source, void *state, const void *message,
                              size_t size);

/* `value` is a counter's, or else the duration of an event that began at `time`. */
typedef void probesd_metatrace_fn(const char *name, uint64_t time, int64_t value, bool is_counter);

/* Functions marked [loop] are for the event loop's thread, on which all callbacks run. [any] is any
 * thread. [writer] is the thread that is using that writer. The host copies the strings and
 * messages that it keeps. Times are nanoseconds of CLOCK_BOOTTIME.
 *
 * The table only grows: see probesd_plugin.min_host_size. */
struct probesd_host {
    uint32_t size;
    uint32_t metatrace_tags; /* those that are on; changes at any time */

    /* [any] */
    uint64_t (*now)(void);
    /* [any] */
    void (*log)(struct probesd_source *source, enum probesd_log_level level, const char *format,
                va_list arguments);
    /* [any] Gives the reason for a failure. The session ends with a failing status. */
    void (*fail)(struct probesd_source *source, const char *format, va_list arguments);
    /* [any] The candidate that `name` is most likely a misspelling of, or NULL. */
    const char *(*nearest_name)(const char *name, const char *const *candidates, size_t count);
    /* [any] Completes a flush or a stop that returned PROBESD_PENDING. */
    void (*acknowledge)(struct probesd_source *source, uint64_t ticket);
    /* [any] Counts data that will not reach the trace; the host marks it there and tells the user.
     * `stage` says where it went, as in "kernel buffer". A count of 0 means an unknown number. */
    void (*report_loss)(struct probesd_source *source, uint64_t time, int32_t cpu,
                        const char *stage, uint64_t count);
    /* [loop; check or setup] The source replays a recording. The trace then says nothing of this
     * machine or its clocks, and the source's writers wait for room as long as it takes. */
    void (*declare_replay)(struct probesd_source *source);
    /* [any] Asks the session to stop, unless it is one of Perfetto's service. */
    void (*finish)(struct probesd_source *source);

    /* [loop] A writer for one of the plugin's own threads. It lives until destroy returns. */
    struct probesd_writer *(*new_writer)(struct probesd_source *source);
    /* [writer] How long begin_packet waits for an output that has stopped moving; at first 2 s. */
    void (*set_patience)(struct probesd_writer *writer, uint32_t milliseconds);
    /* [writer] Opens a TracePacket with at least `room` bytes, for its timestamp and payload. When
     * there is no room it returns false, and the puts that follow do nothing. */
    bool (*begin_packet)(struct probesd_writer *writer, size_t room);
    /* [writer] Closes the packet, or counts it as lost and returns false. */
    bool (*end_packet)(struct probesd_writer *writer);
    /* [writer; between packets] Hands what was written to the output. Do so before acknowledging a
     * flush, and now and then when packets are few. */
    void (*commit)(struct probesd_writer *writer);

    /* [loop] The source's track of that name and kind, made on first use. Any of the source's
     * writers may use it, until destroy returns. */
    const struct probesd_track *(*track)(struct probesd_source *source, const char *name,
                                         enum probesd_track_kind kind);
    /* [writer; between packets] */
    void (*counter)(struct probesd_writer *writer, const struct probesd_track *track, uint64_t time,
                    int64_t value);
    void (*real_counter)(struct probesd_writer *writer, const struct probesd_track *track,
                         uint64_t time, double value);
    /* [writer; between packets] Slices on a track nest. An end needs no name. */
    void (*event)(struct probesd_writer *writer, const struct probesd_track *track, uint64_t time,
                  enum probesd_event_kind kind, const char *name,
                  const struct probesd_argument *arguments, size_t argument_count);

    /* [loop; start or later] Calls `callback` on the loop every period, or while `fd` is readable,
     * until the watch is cancelled. The host cancels all of them just before stop. */
    struct probesd_watch *(*watch_timer)(struct probesd_source *source, uint32_t period_ms,
                                         probesd_watch_fn *callback, void *data);
    struct probesd_watch *(*watch_fd)(struct probesd_source *source, int fd,
                                      probesd_watch_fn *callback, void *data);
    void (*cancel_watch)(struct probesd_watch *watch);

    /* [loop; check or setup] Messages of the session's sources arrive on the loop, between start
     * and stop. Subscribers are flushed and stopped after the others, so they miss none. */
    void (*subscribe)(struct probesd_source *source, const char *topic, probesd_topic_fn *callback);
    /* [loop; setup or later] Sources that subscribe in check are sure to be counted. */
    bool (*has_subscribers)(struct probesd_source *source, const char *topic);
    /* [any; start or later] */
    void (*publish)(struct probesd_source *source, const char *topic, const void *message,
                    size_t size);

    /* [any; start or later] Marks the moment in the trace, and fires the session's trigger of that
     * name. */
    void (*trigger)(struct probesd_source *source, const char *name);

    /* [any] See probesd/metatrace.h. */
    probesd_metatrace_fn *metatrace;
    /* [loop] For the one plugin that records the metatrace of the whole process. `recorder` runs on
     * any thread, and may still be called after its tags are turned off. */
    void (*record_metatrace)(uint32_t tags, probesd_metatrace_fn *recorder);

    /* [writer; since 0.2] For a source that puts many events in a packet: counts those written
     * since the last call. Call it before the next packet begins, so that losses are exact. A
     * writer on which it is never called counts one for a packet. No event so far is later than
     * `until`, which a ring uses to say what it has dropped; 0 stands for the present. */
    void (*count_events)(struct probesd_writer *writer, uint64_t count, uint64_t until);

    /* [any; since 0.3] Returns a service's table of functions, which lives as long as the process;
     * or NULL if this host lacks that revision of it. Each service has a header that wraps this
     * call. A table begins with its size and only grows; any other change makes a new revision. */
    const void *(*get_service)(struct probesd_source *source, const char *name, uint32_t revision);
};

/* Returns NULL on a host that is too old for services, too. */
static inline const void *probesd_get_service(struct probesd_source *source, const char *name,
                                              uint32_t revision)
{
    return source->host->size > offsetof(struct probesd_host, get_service)
               ? source->host->get_service(source, name, revision)
               : NULL;
}

#endif
