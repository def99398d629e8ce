/* A source's timers and descriptor watches. See probesd/host.h. */
#ifndef PROBESD_HOST_WATCH_H
#define PROBESD_HOST_WATCH_H

#include "host/source.h"

struct probesd_watch *watch_timer(struct probesd_source *source, uint32_t period_ms,
                                  probesd_watch_fn *callback, void *data);
struct probesd_watch *watch_fd(struct probesd_source *source, int fd, probesd_watch_fn *callback,
                               void *data);
/* Harmless on a watch that the source's stop has already cancelled. */
void watch_cancel(struct probesd_watch *watch);

#endif
