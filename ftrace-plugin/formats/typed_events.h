#ifndef PROBESD_FTRACE_FORMATS_TYPED_EVENTS_H
#define PROBESD_FTRACE_FORMATS_TYPED_EVENTS_H

#include "lib/typed_events.h"

#define typed_event_find(group, name, unused) typed_event_named(group, name)

#endif
