/* The probesctl that shows a recording while it is made. It gets the stream from a thread of ours,
 * so that its end is no failure of the recording. */
#ifndef PROBESD_TOOLS_COMMON_VIEWER_H
#define PROBESD_TOOLS_COMMON_VIEWER_H

#include "lib/error.h"

#include <sys/types.h>

struct viewer;

/* Runs "probesctl COMMAND -". Call before blocking signals. */
struct viewer *viewer_start(const char *command, pid_t *pid, GError **error);
/* Its process must have ended. */
void viewer_free(struct viewer *viewer);

/* One of these two, after blocking signals. The viewer follows the file as it grows, however far
 * behind it is. */
bool viewer_follow_file(struct viewer *viewer, int fd, GError **error);
/* Returns a descriptor for the session to write to, which stays the viewer's; or -1. What a slow
 * viewer does not take is then counted as lost, as with any pipe. */
int viewer_open_pipe(struct viewer *viewer, GError **error);
/* Nothing more will be written. */
void viewer_end_input(struct viewer *viewer);

#endif
