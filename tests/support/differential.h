/* Judges probesd's decoder by libtraceevent's. */
#ifndef PROBESD_TESTS_DIFFERENTIAL_H
#define PROBESD_TESTS_DIFFERENTIAL_H

#include <stddef.h>

/* Replays a snapshot, with compact_sched and without, into the current directory. Fails the test
 * unless probesd can use every format file, and both find the same events with the same value in
 * every field. Returns the number of events. */
size_t assert_replay_matches_libtraceevent(const char *snapshot);

#endif
