/* What a plugin or the host wrote on a track: an end of a slice, an instant or a counter's value.
 */
#ifndef PROBESD_READER_TRACK_POINT_H
#define PROBESD_READER_TRACK_POINT_H

#include "reader/event.h"
#include "reader/facts.h"

enum point_type {
    POINT_BEGIN = 1,
    POINT_END = 2,
    POINT_INSTANT = 3,
    POINT_COUNTER = 4,
};

struct track_point {
    const struct track *track;
    enum point_type type;
    struct wire name;
    struct trace_field value; /* of a counter */
    struct wire arguments;
};

static inline bool packet_has_track_point(const struct packet *packet)
{
    return (packet->track_event.at || packet->trigger.at) && !packet->needs_sdk_state;
}

/* A trigger becomes an instant on a track of its own. */
bool track_point_parse(const struct trace_facts *facts, const struct packet *packet,
                       struct track_point *point);
/* Takes the next from a copy of a point's `arguments`. */
bool track_point_next_argument(struct wire *arguments, struct wire *name,
                               struct trace_field *value);

#endif
