/* What a session does by the clock, from the start of its sources until it stops. */
#ifndef PROBESD_HOST_TIMERS_H
#define PROBESD_HOST_TIMERS_H

#include "host/session_state.h"

void timers_start(struct session *session);

#endif
