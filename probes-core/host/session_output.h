/* Where a session's chunks go: one file or stream, rotated files, its buffers or an outer service.
 */
#ifndef PROBESD_HOST_SESSION_OUTPUT_H
#define PROBESD_HOST_SESSION_OUTPUT_H

#include "host/session_state.h"

bool session_output_start(struct session *session, int fd, GError **error);
/* Legal in any state. Gives up on what is not yet written. */
void session_output_free(struct session *session);
struct file_settings session_file_settings(const struct session *session);

/* While recording: lets the trace replace an earlier one, once it has content. */
void session_output_check_content(struct session *session);
/* Tells the user of an output that failed, stalled or was filled. Returns whether it is whole. */
bool session_output_report(struct session *session);
/* At the end: decides between the trace and an earlier one that it has yet to replace. */
void session_output_finish(struct session *session, bool is_whole);

#endif
