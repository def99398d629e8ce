/* What surrounds a session that is recorded from the command line, by probesd or by the daemon: its
 * file, its command, its viewer and the user's signals. */
#ifndef PROBESD_TOOLS_COMMON_RECORDING_H
#define PROBESD_TOOLS_COMMON_RECORDING_H

#include "lib/error.h"
#include "tools/common/progress.h"
#include "tools/common/session_flags.h"
#include "tools/common/traced_command.h"

struct recording {
    const struct session_flags *flags;
    bool writes_series;
    struct trace_file *file; /* NULL if the events are only shown */
    int fd;                  /* for the session, or -1 for a series */
    struct traced_command command;
    struct signals signals;
    struct viewer *viewer;
    pid_t viewer_pid; /* until it has been reaped */
    bool viewer_has_failed;
    bool has_time_limit;
};

/* What became of the session. */
struct recording_result {
    int status;
    uint64_t bytes;
    const char *last_name; /* in a series, or "" */
};

/* Checks the output, and forks what will run. It may add to `config`, which is canonical. Call
 * recording_clear whatever this returns. */
bool recording_prepare(struct recording *recording, const struct session_flags *flags,
                       json_t *config, bool writes_series, GError **error);
/* For --dry-run. */
void recording_describe(const struct recording *recording);
/* Just before the session is set up. Sets `fd`, unless the session will open the file itself. */
bool recording_open(struct recording *recording, bool opens_file, GError **error);
/* Once the session exists: gives the file its name. */
bool recording_claim(struct recording *recording, GError **error);
/* Once it is recording: lets a command run. Fails without an error if it cannot be executed. */
bool recording_release(struct recording *recording);
/* After a start that failed, once the session has gone. Returns the exit status. */
int recording_withdraw(struct recording *recording);

bool recording_must_stop(const struct recording *recording);
/* Returns NULL if there is to be no live line. */
struct progress *recording_show_progress(const struct recording *recording, progress_fn *count,
                                         void *data);
/* Once the session has gone: waits for the command and the viewer. Returns the exit status. */
int recording_finish(struct recording *recording, const struct recording_result *result);
/* Does not return after a Ctrl-C that is to stop the user's shell too. */
void recording_clear(struct recording *recording);

#endif
