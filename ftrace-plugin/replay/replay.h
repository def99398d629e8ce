/* A source that decodes a snapshot of tracefs or a trace.dat. The functions follow the plugin's
 * lifecycle. */
#ifndef PROBESD_FTRACE_REPLAY_REPLAY_H
#define PROBESD_FTRACE_REPLAY_REPLAY_H

#include "lib/error.h"

#include <probesd/plugin.h>

struct replay;

struct replay *replay_new(struct probesd_source *source, const char *path, GError **error);
void replay_setup(struct replay *replay);
bool replay_start(struct replay *replay, GError **error);
/* Writes again what every rotated file needs. */
void replay_describe(struct replay *replay);
bool replay_stop(struct replay *replay, GError **error);
void replay_free(struct replay *replay);

#endif
