/* How a session's chunks become files: one stream, rotating pieces, or snapshots of its buffers. */
#ifndef PROBESD_HOST_DELIVERY_H
#define PROBESD_HOST_DELIVERY_H

#include "host/session_state.h"

/* Makes the session's sink, and its store if it has buffers. */
bool delivery_start(struct session *session, int fd, GError **error);
/* Begins the next piece, after a flush. */
void delivery_rotate(struct session *session);
/* Applies max_total_size_bytes, leaving room for a file of `coming_bytes`. */
void delivery_trim(struct session *session, uint64_t coming_bytes);
struct file_settings delivery_file_settings(const struct plan *plan);
/* Tells the user of an output that failed, stalled or was filled. */
void delivery_report(struct session *session);

#endif
