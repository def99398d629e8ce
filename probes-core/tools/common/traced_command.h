/* The command after "--". It is forked early and held, so that sources know its pid at setup and it
 * inherits nothing of theirs. Only a time limit and a signal to this process end it. */
#ifndef PROBESD_TOOLS_COMMON_TRACED_COMMAND_H
#define PROBESD_TOOLS_COMMON_TRACED_COMMAND_H

#include "tools/common/signals.h"

#include <sys/types.h>

struct command_request {
    char *const *argv;
    const char *user; /* or NULL */
    bool keeps_off_stdout;
    int64_t time_limit_ms; /* or 0 */
};

struct traced_command {
    struct command_request request;
    pid_t pid; /* 0 when there is none, or it has been reaped */
    bool is_held;
    int gate;
    GHashTable *strangers; /* processes below this one that are not the command's */
    gint64 deadline_us;
    bool is_being_ended;
    bool ended_by_sigint; /* which it got along with this process */
    int failure;          /* its status as a shell gives it, if it ended of its own accord */
};

/* Call before blocking signals or starting threads. */
bool traced_command_hold(struct traced_command *command, const struct command_request *request,
                         GError **error);
/* Lets it run. If it cannot be executed, says so, sets `failure` and returns false. */
bool traced_command_release(struct traced_command *command);
/* It has been reaped, with this status from wait. */
void traced_command_note_end(struct traced_command *command, int status,
                             const struct signals *signals);
/* After the recording: runs the event loop until the command has ended, or has been ended together
 * with all that it started. */
void traced_command_finish(struct traced_command *command, const struct signals *signals);
void traced_command_clear(struct traced_command *command);

#endif
