/* libprobesd-client: records traces through the probesd daemon, and reads them.
 *
 * A function that returns int gives 0 or a negative errno, unless it says otherwise. The reason, in
 * words, is then in probesd_client_error or probesd_trace_error. Among the codes:
 *
 *   EINVAL     bad configuration or call      EACCES      not for this user
 *   ESRCH      no such session                EEXIST      the session's name is taken
 *   EDQUOT     over a limit of the daemon     EIO         the session or the request failed
 *   ENOBUFS    lost data, with fail_on_loss   ECONNRESET  the daemon has gone
 *   ENODATA    the trace is cut               EBADMSG     the trace is corrupt
 *
 * After ECONNRESET, what the daemon wrote can still be taken, and the client can connect again.
 *
 * An object is for one thread at a time. The library starts no thread and handles no signal. */
#ifndef PROBESD_CLIENT_H
#define PROBESD_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PROBESD_DEFAULT_SOCKET "/run/probesd/control.sock"

/* A connection to the daemon, with one session at a time. */
struct probesd_client;
/* A trace in memory. */
struct probesd_trace;
/* A kernel event in a trace. */
struct probesd_kernel_event;

enum probesd_state {
    PROBESD_NO_SESSION = 0,
    PROBESD_PRIMED = 1, /* set up with "deferred_start", and not yet started */
    PROBESD_RECORDING = 2,
    PROBESD_STOPPING = 3,
    PROBESD_ENDED = 4 /* also when the daemon has gone */
};

enum probesd_output {
    PROBESD_TO_BUFFER = 0,    /* for probesd_client_take_trace */
    PROBESD_TO_STREAM = 1,    /* for probesd_client_next_packet */
    PROBESD_TO_FD = 2,        /* a file, a pipe or a socket */
    PROBESD_TO_DIRECTORY = 3, /* for a session that writes a series of files */
    /* Since 0.3. The file `series_name` in a directory. An earlier trace there stays until the new
     * one has content, and any other file that is not empty needs PROBESD_FORCE. */
    PROBESD_TO_FILE = 4
};

/* Zero is the default of each member. The struct only grows. */
struct probesd_session_request {
    uint32_t size;           /* sizeof(struct probesd_session_request) */
    uint32_t output;         /* enum probesd_output */
    const char *config;      /* JSON */
    const char *series_name; /* what the files in the directory are named after */
    int32_t fd;              /* the file or the directory; it stays the caller's */
    int32_t command_pid;     /* a child of this process, for trace_command_only */
    uint64_t flags;
};

/* The session outlives this client. It needs a "unique_session_name", and a file or a directory. */
#define PROBESD_DETACH 1u
#define PROBESD_FORCE 2u

/* The library makes these, and may add members. */
struct probesd_session_info {
    uint64_t id;
    const char *name; /* empty if it has none */
    uint64_t bytes_written;
    uint32_t uid;
    uint32_t state; /* enum probesd_state */
    bool is_detached;
    uint64_t events; /* these two since 0.2 */
    uint64_t events_lost;
};

/* Callbacks must not call the client. What they are given lasts until they return. */
typedef void probesd_message_fn(void *data, bool is_warning, const char *text);
typedef void probesd_snapshot_fn(void *data, const char *name);
typedef void probesd_session_fn(void *data, const struct probesd_session_info *session);

/* Connecting */

struct probesd_client *probesd_client_new(void);
/* Legal in any state, and does not wait. A session that this client created stops, unless it is
 * detached. Accepts NULL. */
void probesd_client_free(struct probesd_client *client);
/* Why the last call that failed did so. Never NULL. */
const char *probesd_client_error(const struct probesd_client *client);
/* Receives what the session has to say, such as its losses. */
void probesd_client_on_message(struct probesd_client *client, probesd_message_fn *callback,
                               void *data);
/* Receives the name of each file that a trigger saves, which is otherwise a message. Since 0.3. */
void probesd_client_on_snapshot(struct probesd_client *client, probesd_snapshot_fn *callback,
                                void *data);
/* NULL is PROBESD_DEFAULT_SOCKET. */
int probesd_client_connect(struct probesd_client *client, const char *socket_path);

/* Questions, which always block */

/* Checks a configuration, or part of one, against the daemon's plugins. Sets `canonical` to its one
 * spelling, for free(), and `writes_series` to whether it needs PROBESD_TO_DIRECTORY. Either may be
 * NULL. */
int probesd_client_validate(struct probesd_client *client, const char *config, char **canonical,
                            bool *writes_series);
/* Checks a session against the machine and the limits too, and changes nothing. */
int probesd_client_check(struct probesd_client *client,
                         const struct probesd_session_request *request);
/* This user's sessions, or everybody's for root. */
int probesd_client_list(struct probesd_client *client, probesd_session_fn *callback, void *data);
/* This client's session alone, until it ends. Since 0.2. */
int probesd_client_describe(struct probesd_client *client, probesd_session_fn *callback,
                            void *data);

/* Controlling a session */

/* Sets a session up, and starts it unless it has "deferred_start". */
int probesd_client_create(struct probesd_client *client,
                          const struct probesd_session_request *request);
/* Controls an existing session, by name or number. It does not end with this client. */
int probesd_client_attach(struct probesd_client *client, const char *name);
/* Quick, unless a source has work to do then, such as scan_all_processes_on_start. */
int probesd_client_start(struct probesd_client *client);
/* Returns once all that happened before the call is in the output. */
int probesd_client_flush(struct probesd_client *client);
/* Writes a ring's contents to `fd`, which stays the caller's. */
int probesd_client_snapshot(struct probesd_client *client, int fd);
/* Fires a trigger of the session, or its first for NULL. A client that has had no session fires it
 * in all of this user's. */
int probesd_client_trigger(struct probesd_client *client, const char *name);
/* Returns the session's result once the output is whole, also if it had already ended. */
int probesd_client_stop(struct probesd_client *client);
/* Blocks until the session ends and returns its result, or -ETIMEDOUT. -1 is no timeout. */
int probesd_client_wait(struct probesd_client *client, int timeout_ms);

enum probesd_state probesd_client_state(const struct probesd_client *client);
/* The size of the output of a session that has ended. */
uint64_t probesd_client_bytes_written(const struct probesd_client *client);
/* The name of the newest file of a series that has ended, or "". It lasts until the client's next
 * session. Since 0.2. */
const char *probesd_client_last_file(const struct probesd_client *client);

/* Event loops */

/* Without blocking, the calls from create to stop return -EINPROGRESS once they have asked, and
 * -EBUSY while another is in progress. */
void probesd_client_set_blocking(struct probesd_client *client, bool is_blocking);
/* Readable when there is work for probesd_client_dispatch or probesd_client_next_packet. It stays
 * the client's, and the same from connect on. */
int probesd_client_fd(const struct probesd_client *client);
/* Takes in what the daemon has sent, without blocking. Returns -EINPROGRESS while a call is in
 * progress, then its result once, and otherwise 0. */
int probesd_client_dispatch(struct probesd_client *client);

/* Taking the trace */

/* Gives the next encoded TracePacket of a stream, which lasts until the next call on the client.
 * Returns 1, or 0 after the last, or -EAGAIN when `timeout_ms` is over; -1 is no timeout. Any call
 * may take packets in, so read until -EAGAIN before polling. Compressed packets are given as they
 * are. */
int probesd_client_next_packet(struct probesd_client *client, const void **packet, size_t *size,
                               int timeout_ms);
/* Hands over the buffer of a session that has ended, however it did. The trace of one that never
 * started is empty. */
int probesd_client_take_trace(struct probesd_client *client, struct probesd_trace **trace);

/* Reading and saving a trace */

/* Reads a file from its beginning, or a pipe to its end. Returns NULL and sets errno on failure. */
struct probesd_trace *probesd_trace_read(int fd);
/* Accepts NULL. */
void probesd_trace_free(struct probesd_trace *trace);
const char *probesd_trace_error(const struct probesd_trace *trace);
const void *probesd_trace_data(const struct probesd_trace *trace, size_t *size);
/* Whether it is whole and sound. */
int probesd_trace_check(struct probesd_trace *trace);
/* Gives the packet at `*offset`, which starts at 0, and moves past it. Returns 1, or 0 at the end,
 * or an error where the whole packets end. */
int probesd_trace_next_packet(struct probesd_trace *trace, size_t *offset, const void **packet,
                              size_t *size);

#define PROBESD_FOLLOW_LINKS 1u
/* Makes or replaces a file of mode 0600, whole or not at all. Fails with -ELOOP at a symbolic link
 * anywhere in the path, unless `flags` has PROBESD_FOLLOW_LINKS, and with -EBUSY at a file that a
 * running session is writing. */
int probesd_trace_save(struct probesd_trace *trace, const char *path, unsigned flags);

typedef void probesd_kernel_event_fn(void *data, const struct probesd_kernel_event *event);
/* `device` is a dev_t. */
typedef void probesd_file_fn(void *data, uint64_t device, uint64_t inode, const char *path);

/* Decodes the kernel's events, in order of time on each CPU, and the paths that
 * linux.inode_file_map found. Either callback may be NULL. Returns as probesd_trace_check does,
 * after visiting all that is whole, compressed packets included. */
int probesd_trace_visit(struct probesd_trace *trace, probesd_kernel_event_fn *on_event,
                        probesd_file_fn *on_file, void *data);

/* Without its group, as in "sched_switch". */
const char *probesd_kernel_event_name(const struct probesd_kernel_event *event);
uint64_t probesd_kernel_event_time(const struct probesd_kernel_event *event);
uint32_t probesd_kernel_event_cpu(const struct probesd_kernel_event *event);
/* The thread that was running, or -1 if the trace does not tell. */
int32_t probesd_kernel_event_thread(const struct probesd_kernel_event *event);
/* A field's value, or 0 if there is no such field. */
uint64_t probesd_kernel_event_number(const struct probesd_kernel_event *event, const char *field);
/* A field's text, which is not terminated, or NULL if it has none. */
const char *probesd_kernel_event_text(const struct probesd_kernel_event *event, const char *field,
                                      size_t *size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
