/* A source that records the running kernel. The functions follow the plugin's lifecycle. */
#ifndef PROBESD_FTRACE_CONTROL_LIVE_H
#define PROBESD_FTRACE_CONTROL_LIVE_H

#include "lib/error.h"

#include <probesd/plugin.h>

struct live;

struct live *live_new(struct probesd_source *source, GError **error);
bool live_setup(struct live *live, GError **error);
bool live_start(struct live *live, GError **error);
/* Writes what the events in a file rely on. */
void live_describe(const struct live *live);
/* These two acknowledge `ticket` later. */
void live_flush(struct live *live, uint64_t ticket);
void live_stop(struct live *live, uint64_t ticket);
void live_free(struct live *live);

#endif
