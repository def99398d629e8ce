/* The triggers that fired in this process in the last day, for max_per_24_h. As in Perfetto, they
 * count by name across sessions, but each user has their own count. For the event loop. */
#ifndef PROBESD_HOST_TRIGGER_HISTORY_H
#define PROBESD_HOST_TRIGGER_HISTORY_H

#include <stdint.h>
#include <sys/types.h>

/* A trigger that reaches several sessions has the same `time` in each, and counts once. */
void trigger_history_add(uid_t uid, const char *name, uint64_t time);
/* In the day before `time`. */
uint64_t trigger_history_count(uid_t uid, const char *name, uint64_t time);

#endif
