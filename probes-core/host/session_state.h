/* What the files of the host share about a session. */
#ifndef PROBESD_HOST_SESSION_STATE_H
#define PROBESD_HOST_SESSION_STATE_H

#include "base/mailbox.h"
#include "host/session.h"
#include "output/stream_sink.h"
#include "output/writer.h"

#include <pthread.h>

#define HOST_TRACK_SET 1

enum session_phase {
    SESSION_PREPARING,
    SESSION_RUNNING,
    SESSION_STOPPING,
    SESSION_ENDED,
};

struct session {
    const struct plan *plan;
    struct session_owner owner;
#define HOST_TRACK_SET 1

    enum session_phase phase;
    pthread_t loop_thread;
    struct mailbox *mailbox;
    GPtrArray *sources;
    GArray *subscriptions;
    GArray *timers; /* GLib's ids */
    bool is_replay;
    bool was_interrupted; /* stopped from outside, rather than by a source */
    bool has_failed;

    struct chunk_pool *pool;
    struct stream_sink *sink;
    uint32_t writer_count;
    struct writer *writer; /* for the host's own packets */
    struct losses *losses;
    struct barrier *barrier;
};

/* From any thread. */
void session_tell(struct session *session, enum probesd_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
struct writer *session_new_writer(struct session *session);
/* Hands the output what was written on the event loop. */
void session_commit(struct session *session);
void session_begin_stop(struct session *session);
/* The steps of a stop that follow the sources' acknowledgements, and then the output's. */
void session_write_ending(struct session *session);
void session_end(struct session *session);

#endif
