/* A flush or a stop in progress. It waits for the sources that publish, then for those that
 * subscribe, then for the output, each under a deadline. */
#ifndef PROBESD_HOST_BARRIER_H
#define PROBESD_HOST_BARRIER_H

#include "host/session_state.h"

struct barrier;

/* `stopped` is called when a stop is complete. */
struct barrier *barrier_new(struct session *session, void (*stopped)(struct session *));
void barrier_free(struct barrier *barrier);

/* Flushes that are asked for during another are served together by the next. */
void barrier_flush(struct barrier *barrier, session_flushed_fn *flushed, void *data);
bool barrier_is_idle(const struct barrier *barrier);
/* Stops the session, if it is running. Takes over from any flush. */
void barrier_stop(struct barrier *barrier);
/* From any thread: something that the barrier may be waiting for has happened. */
void barrier_poke(struct barrier *barrier);
/* The host table's acknowledge. */
void barrier_acknowledge(struct probesd_source *public, uint64_t ticket);

#endif
