/* One recording: its sources, driven through their lifecycle on GLib's default main context. */
#ifndef PROBESD_HOST_SESSION_H
#define PROBESD_HOST_SESSION_H

#include "host/session_config.h"
#include "host/session_owner.h"

struct session;

struct session_counts {
    uint64_t bytes;
    uint64_t events; /* counted when their writer commits */
    uint64_t lost;
};

/* Checks the configuration against this machine and changes nothing. It must outlive the session.
 */
struct session *session_new(const struct session_config *config, const struct session_owner *owner,
                            GError **error);
bool session_setup(struct session *session, GError **error);
/* `fd` stays the caller's. It is -1 where config_writes_series, or there is a service. */
bool session_start(struct session *session, int fd, GError **error);
/* Calls back once all that happened before now is in the output. `flushed` may be NULL. */
void session_flush(struct session *session, session_flushed_fn *flushed, void *data);
/* Writes what the session's buffers hold to `fd`, which stays the caller's, and goes on recording.
 */
void session_snapshot(struct session *session, int fd, session_snapshot_fn *done, void *data);
/* A NULL name fires the first trigger, or without any takes a snapshot into the owner's series.
 * `time` is the present, and the same for all sessions that one trigger reaches. */
bool session_trigger(struct session *session, const char *name, uint64_t time, GError **error);
/* Writes again what a file that begins here would lack. */
void session_describe_again(struct session *session);
/* Puts a message for the user in the trace, while it is being written. */
void session_note(struct session *session, const char *text);
/* Ends a started session: owner.ended follows. */
void session_stop(struct session *session);
/* Legal in any state. */
void session_free(struct session *session);

struct session_counts session_counts(const struct session *session);

/* Asks every plugin to perform an action; see probesd_plugin.action. */
bool run_action(const struct registry *registry, const struct session_owner *owner,
                const char *action, const char *argument, GError **error);

#endif
