/* The slices that are open on each track, so that an end can be shown with its name and length. */
#ifndef PROBESD_MODEL_SLICES_H
#define PROBESD_MODEL_SLICES_H

#include "reader/track_point.h"

struct open_slice {
    uint64_t start;
    size_t name_size;
    char name[128];
};

struct slice_stack {
    GArray *open;
    uint64_t too_deep; /* those that were not kept */
};

/* A stack starts zeroed. */
void slice_stack_clear(struct slice_stack *stack);
/* Returns whether the point ends a slice whose beginning is known, and then sets `ended`. */
bool slice_stack_note(struct slice_stack *stack, uint64_t time, const struct track_point *point,
                      struct open_slice *ended);

#endif
