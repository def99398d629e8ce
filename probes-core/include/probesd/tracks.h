/* The track service: slices, instants and counters that belong to a thread or a process, and may
 * have a stack. */
#ifndef PROBESD_TRACKS_H
#define PROBESD_TRACKS_H

#include <probesd/stacks.h>

/* Equal keys mean the same track, for every writer of the session. A track needs neither making nor
 * freeing: the host describes it where it is used. This struct never grows. */
struct probesd_track_key {
    int32_t pid; /* as the first pid namespace knows it; 0 for a track of the machine */
    int32_t tid; /* a thread of that process; 0 for a track of the process */
    /* NULL, for slices and instants, means the thread's or the process's own track. */
    const char *name;
    /* Slices on a track must nest. Give those that overlap different lanes, which Perfetto draws
     * together under the one name. */
    uint64_t lane;
};

struct probesd_track_service {
    uint32_t size;

    /* [writer; between packets] An end needs no name. `stack` may be NULL. */
    void (*event)(struct probesd_writer *writer, const struct probesd_track_key *track,
                  uint64_t time, enum probesd_event_kind kind, const char *name,
                  const struct probesd_argument *arguments, size_t argument_count,
                  const struct probesd_stack *stack);
    /* [writer; between packets] */
    void (*counter)(struct probesd_writer *writer, const struct probesd_track_key *track,
                    uint64_t time, int64_t value);
};

static inline const struct probesd_track_service *probesd_tracks(struct probesd_source *source)
{
    return (const struct probesd_track_service *)probesd_get_service(source, "tracks", 1);
}

#endif
