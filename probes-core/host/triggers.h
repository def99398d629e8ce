/* A session's trigger_config: what a trigger does, after how long, and how often. */
#ifndef PROBESD_HOST_TRIGGERS_H
#define PROBESD_HOST_TRIGGERS_H

#include "host/session_state.h"

struct triggers;

enum trigger_origin {
    /* These come in bursts, so those during a snapshot are only counted. */
    TRIGGER_FROM_SOURCE,
    /* Each of these gets a snapshot in its turn. */
    TRIGGER_FROM_OWNER,
};

struct triggers *triggers_new(struct session *session);
void triggers_free(struct triggers *triggers);

/* Starts the wait that trigger_timeout_ms limits. */
void triggers_arm(struct triggers *triggers);
/* See session_trigger. */
bool triggers_fire(struct triggers *triggers, const char *name, uint64_t time,
                   enum trigger_origin origin, GError **error);
/* The session has stopped, so a snapshot that was waiting for its delay is taken now. */
void triggers_finish(struct triggers *triggers);

#endif
