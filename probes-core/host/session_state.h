/* What the files of the host share about a session. From the bottom up, they are: this one,
 * service_packets, source, sources, barrier, session_output, timers, snapshot, triggers, host_table
 * and session. */
#ifndef PROBESD_HOST_SESSION_STATE_H
#define PROBESD_HOST_SESSION_STATE_H

#include "host/losses.h"
#include "host/session_config.h"
#include "host/session_owner.h"
#include "lib/mailbox.h"
#include "output/memory_store.h"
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
    const struct session_config *config;
    struct session_owner owner;
    const struct probesd_host *host;

    enum session_phase phase;
    pthread_t loop_thread;
    struct mailbox *mailbox;
    GPtrArray *sources;
    GArray *subscriptions;
    GPtrArray *timers;   /* GSource, until it stops */
    uint64_t start_time; /* of the sources, or 0 */
    bool is_replay;
    bool was_interrupted; /* stopped from outside, rather than by a source */
    bool has_failed;
    uint64_t pointer_key[3]; /* for hashing the kernel's pointers */

    struct chunk_pool *pool;
    uint32_t writer_count;
    struct writer *writer;    /* for the host's own packets */
    struct track_set *tracks; /* that it writes to */
    struct losses *losses;
    struct barrier *barrier;
    uint64_t completed_flushes;
    uint64_t missed_flushes;
    struct triggers *triggers;

    /* The output thread writes to one of the first three, unless there is an outer service. */
    struct file_writer *file_writer;
    struct rotation *rotation;
    struct memory_store *store;
    struct output *output;
    struct file_status status;
    int fd; /* the owner's, or -1 */
    bool is_publishing;

    /* With buffers. */
    GSList *snapshots;
    uint64_t snapshot_count;
    uint64_t final_snapshot_since;
    uint64_t whole_until; /* when the last flush began of which every chunk was kept */
};

static inline bool has_outer_service(const struct session *session)
{
    return session->owner.service.deliver != NULL;
}

static inline int64_t session_option(const struct session *session, const char *name)
{
    return probesd_get_int(session->config->options, name);
}

/* Or NULL. */
static inline struct file_series *session_series(const struct session *session)
{
    return session->owner.file ? trace_file_series(session->owner.file) : NULL;
}

/* From any thread. */
void session_tell(struct session *session, enum probesd_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void session_fail(struct session *session, const char *reason);
struct writer *session_new_writer(struct session *session);
/* Tells the owner of the end, once the session has stopped and no snapshot is being written. */
void session_end_if_done(struct session *session);

#endif
