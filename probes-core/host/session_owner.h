/* What a session needs from whoever runs it: probesd itself, the daemon or the producer. */
#ifndef PROBESD_HOST_SESSION_OWNER_H
#define PROBESD_HOST_SESSION_OWNER_H

#include "lib/error.h"
#include "output/output.h"
#include "output/trace_file.h"

/* Levels beside probesd_log_level's: the host's own reports of failure and loss, */
#define SESSION_LOG_FAULT ((enum probesd_log_level)0x40)
/* and the name of a snapshot in the owner's series, which was asked for or which a trigger saved.
 */
#define SESSION_LOG_SNAPSHOT ((enum probesd_log_level)0x41)
#define SESSION_LOG_TRIGGERED_SNAPSHOT ((enum probesd_log_level)0x42)

/* A tracing service that keeps the trace, and writes the packets about the trace itself. Since it
 * cannot refuse a session, one with a failed source goes on without it. */
struct outer_service {
    chunk_delivery_fn *deliver;
    void *destination;
    uint32_t host_buffer; /* for losses and notes */
    void (*trigger)(void *owner_data, const char *name);
};

/* The calls come on the event loop, and must not free the session. */
struct session_owner {
    void (*message)(void *data, enum probesd_log_level level, const char *text);
    /* The output is whole, or has been given up on. */
    void (*ended)(void *data, enum status status);
    void *data;
    uid_t uid;
    pid_t command_pid;
    /* Or NULL; it must outlive the session. The session adds to its series, and publishes it if it
     * awaits content. */
    struct trace_file *file;
    /* A pause between a source's stop and its destroy, in which to catch it writing. */
    uint32_t linger_ms;
    struct outer_service service; /* or all zero */
};

typedef void session_snapshot_fn(void *data, const GError *error);
typedef void session_flushed_fn(void *data, bool is_complete);

#endif
