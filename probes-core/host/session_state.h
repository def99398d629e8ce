/* What the files of the host share about a session. */
#ifndef PROBESD_HOST_SESSION_STATE_H
#define PROBESD_HOST_SESSION_STATE_H

#include "host/session.h"
#include "lib/mailbox.h"
#include "output/output.h"
#include "output/writer.h"

#include <pthread.h>

#define HOST_TRACK_SET 1

enum session_phase {
    SESSION_PREPARING,
    SESSION_RUNNING,
    SESSION_STOPPING,
    SESSION_STOPPED, /* the sources have, and snapshots may still be being written */
    SESSION_ENDED,
};

struct session {
    const struct plan *plan;
    struct session_owner owner;

    enum session_phase phase;
    pthread_t loop_thread;
    struct mailbox *mailbox;
    GPtrArray *sources;
    GArray *subscriptions;
    GArray *timers; /* GLib's ids */
    bool is_replay;
    bool was_interrupted; /* stopped from outside, rather than by a source */
    bool has_failed;
    uint64_t pointer_key[3]; /* for hashing the kernel's pointers */

    struct chunk_pool *pool;
    struct sink *sink;
    uint32_t writer_count;
    struct writer *writer;    /* for the host's own packets */
    struct track_set *tracks; /* that it writes to */
    struct losses *losses;
    struct barrier *barrier;
    struct triggers *triggers;
    int fd;
    bool is_rotating;

    /* With buffers. */
    struct memory_store *store;
    GSList *snapshots;
    uint64_t snapshot_count;
    uint64_t snapshot_bytes;
    uint64_t final_snapshot_since;
    uint64_t start_time;
    uint64_t whole_until; /* when the last flush began of which every chunk was kept */
};

static inline bool has_outer_service(const struct session *session)
{
    return session->owner.service.deliver != NULL;
}

/* From any thread. */
void session_tell(struct session *session, enum probesd_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void session_fail(struct session *session, const char *reason);
struct writer *session_new_writer(struct session *session);
bool session_start_sources(struct session *session, GError **error);

/* Hands the output what was written on the event loop. */
void session_commit(struct session *session);
void session_begin_stop(struct session *session);
/* The steps of a stop that follow the sources' acknowledgements, and then the output's. */
void session_write_ending(struct session *session);
void session_end(struct session *session);
void session_end_if_done(struct session *session);

#endif
