/* The command after "--". It is forked early and held, so that sources know its pid at setup and it
 * inherits nothing of theirs. */
#ifndef PROBESD_TOOLS_COMMON_TRACED_COMMAND_H
#define PROBESD_TOOLS_COMMON_TRACED_COMMAND_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct traced_command {
    const char *name;
    pid_t pid; /* 0 when there is none, or it has been reaped */
    int gate;  /* open while it is held */
    bool was_interrupted;
    int failure; /* its status as a shell gives it, if it ended of its own accord */
};

/* Call before blocking signals or starting threads. */
bool traced_command_hold(struct traced_command *command, char *const *argv, bool keep_off_stdout,
                         GError **error);
/* Lets it run, and fails if it cannot be executed. */
bool traced_command_release(struct traced_command *command, GError **error);
/* For SIGCHLD and the signals that interrupt. Returns whether the recording is to stop. */
bool traced_command_note_signal(struct traced_command *command, int signal_number);
/* Ends it if it is still there, which is no failure of it. */
void traced_command_end(struct traced_command *command);

#endif
