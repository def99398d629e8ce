/* Counters, slices and instants, as Perfetto's track events. */
#ifndef PROBESD_OUTPUT_TRACKS_H
#define PROBESD_OUTPUT_TRACKS_H

#include <probesd/tracks.h>

extern const struct probesd_track_service track_service;

/* The tracks of one source. */
struct track_set;

/* `id` tells the set from the others in its trace. */
struct track_set *track_set_new(uint32_t id);
void track_set_free(struct track_set *set);
const struct probesd_track *track_set_get(struct track_set *set, const char *name,
                                          enum probesd_track_kind kind);

/* The host table's functions; see probesd/host.h. */
void track_write_counter(struct probesd_writer *writer, const struct probesd_track *track,
                         uint64_t time, int64_t value);
void track_write_real_counter(struct probesd_writer *writer, const struct probesd_track *track,
                              uint64_t time, double value);
void track_write_event(struct probesd_writer *writer, const struct probesd_track *track,
                       uint64_t time, enum probesd_event_kind kind, const char *name,
                       const struct probesd_argument *arguments, size_t argument_count);

/* For a process that writes into traces beside others: gives its tracks longer ids, of its own. */
void tracks_share_trace(void);

#endif
