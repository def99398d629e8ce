/* A session in the daemon: whose it is, who follows it, and who waits for it. */
#ifndef PROBESD_DAEMON_SERVED_SESSION_H
#define PROBESD_DAEMON_SERVED_SESSION_H

#include "daemon/connection.h"
#include "host/session.h"

struct served_session {
    struct daemon *daemon;
    uint64_t id;
    char *name; /* empty if it has none */
    struct peer user;
    struct session_config *config;
    struct session *session;
    struct trace_file *file; /* if the client passed a directory */
    int output;              /* the file's, the client's, or -1 for a series */

    Control__State state;
    struct connection *holder; /* with which it ends; NULL if it is detached */
    bool is_detached;
    GPtrArray *followers; /* connections */
    GPtrArray *waits;     /* requests that are not yet answered */
    guint snapshot_count; /* among those */
    guint unheard_count;  /* of messages */
    GString *faults;
    bool has_failed_to_start;
    enum status status;
    guint finisher;
    guint forced_stop;
};

/* Primes a session for `creator`, and starts it unless that is deferred. Takes `config`, and `*fd`
 * if it keeps it. */
bool served_session_create(struct connection *creator, const Control__Request *request,
                           struct session_config *config, int *fd, GError **error);
/* The same checks, with nothing changed. */
bool served_session_check(struct connection *creator, const Control__Request *request,
                          const struct session_config *config, GError **error);

void served_session_join(struct served_session *served, struct connection *connection);
void served_session_leave(struct served_session *served, struct connection *connection);

bool served_session_start(struct served_session *served, GError **error);
bool served_session_trigger(struct served_session *served, const char *name, uint64_t time,
                            GError **error);
/* Unless they fail, these three answer `asker` when they are done. It is optional for a stop. */
bool served_session_flush(struct served_session *served, struct connection *asker, GError **error);
bool served_session_snapshot(struct served_session *served, struct connection *asker, int *fd,
                             GError **error);
void served_session_stop(struct served_session *served, struct connection *asker);
/* Ends and frees it now, whatever becomes of its output. */
void served_session_abandon(struct served_session *served, const char *reason);

#endif
