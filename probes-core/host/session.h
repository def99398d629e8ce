/* One recording: its sources, driven through their lifecycle on GLib's default main context. */
#ifndef PROBESD_HOST_SESSION_H
#define PROBESD_HOST_SESSION_H

#include "host/session_config.h"
#include "lib/error.h"
#include "output/file_series.h"
#include "output/output.h"

struct session;

/* A level beside probesd_log_level's, for the host's own reports of failure and loss. */
#define SESSION_LOG_FAULT ((enum probesd_log_level)0x40)

/* A tracing service that keeps the trace, and writes the packets about the trace itself. Since it
 * cannot refuse a session, one with a failed source goes on without it. */
struct outer_service {
    chunk_delivery_fn *deliver;
    void *courier;
    uint32_t host_buffer; /* for losses and notes */
    void (*trigger)(void *owner_data, const char *name);
};

/* Whoever runs the session. The calls come on the event loop, and must not free the session. */
struct session_owner {
    void (*message)(void *data, enum probesd_log_level level, const char *text);
    /* The output is whole, or has been given up on. */
    void (*ended)(void *data, enum status status);
    void *data;
    uid_t uid;
    pid_t command_pid;
    /* Needed where plan_writes_series; it must outlive the session. */
    struct file_series *series;
    /* A pause between a source's stop and its destroy, in which to catch it writing. */
    uint32_t linger_ms;
    struct outer_service service; /* or all zero */
};

typedef void session_snapshot_fn(void *data, const GError *error);
typedef void session_flushed_fn(void *data, bool is_complete);

/* Checks the plan against this machine and changes nothing. The plan must outlive the session. */
struct session *session_new(const struct plan *plan, const struct session_owner *owner,
                            GError **error);
bool session_setup(struct session *session, GError **error);
/* `fd` stays the caller's. It is -1 where plan_writes_series, or there is a service. */
bool session_start(struct session *session, int fd, GError **error);
/* Calls back once all that happened before now is in the output. `flushed` may be NULL. */
void session_flush(struct session *session, session_flushed_fn *flushed, void *data);
/* Writes what the session's buffers hold to `fd`, which stays the caller's, and goes on recording.
 */
void session_snapshot(struct session *session, int fd, session_snapshot_fn *done, void *data);
/* A NULL name fires the first trigger, or without any takes a snapshot into owner.series. */
bool session_trigger(struct session *session, const char *name, GError **error);
/* Writes again what a file that begins here would lack. */
void session_describe_again(struct session *session);
/* Puts a message for the user in the trace, while it is being written. */
void session_note(struct session *session, const char *text);
/* Ends a started session: owner.ended follows. */
void session_stop(struct session *session);
/* Legal in any state. */
void session_free(struct session *session);

bool session_is_replay(const struct session *session);
/* So far. Events are counted when their writer commits. */
uint64_t session_bytes_written(const struct session *session);
uint64_t session_events(const struct session *session);
uint64_t session_events_lost(const struct session *session);

/* Asks every plugin to perform an action; see probesd_plugin.action. */
bool run_action(const struct registry *registry, const struct session_owner *owner,
                const char *action, const char *argument, GError **error);

#endif
