/* The slices of a trace: probed calls, markers, and what was written on tracks. */
#ifndef PROBESD_MODEL_SLICES_H
#define PROBESD_MODEL_SLICES_H

#include "reader/trace_facts.h"

struct open_slice {
    uint64_t start;
    size_t name_size;
    char name[128];
};

/* Those that are open on one track, so that an end can be shown with its name and length. */
struct slice_stack {
    GArray *open;
    uint64_t too_deep; /* those that were not kept */
};

/* A stack starts zeroed. */
void slice_stack_clear(struct slice_stack *stack);
/* Returns whether the point ends a slice whose beginning is known, and then sets `ended`. */
bool slice_stack_note(struct slice_stack *stack, uint64_t time, const struct track_point *point,
                      struct open_slice *ended);

/* It lasts until the next record. */
struct slice {
    struct wire name;
    int32_t thread; /* or 0 */
    uint64_t start;
    uint64_t end;
    bool is_call;          /* of a probed function */
    struct wire arguments; /* those of its end, for track_point_next_argument */
};

/* The events that slices_note needs, as globs. */
#define SLICE_EVENTS "ftrace/print */kprobe_event"

struct slices;

struct slices *slices_new(const struct trace_facts *facts);
void slices_free(struct slices *slices);

/* Must be shown those events, points, gaps and losses, and ignores all other records. Returns the
 * slice that this one ends, or NULL. */
const struct slice *slices_note(struct slices *slices, const struct trace_record *record);
/* How many have begun and have no known end. */
uint64_t slices_unfinished(const struct slices *slices);

#endif
