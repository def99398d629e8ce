/* Follows the calls of one sample's user part, and names them. */
#ifndef PROBESD_SERVICES_UNWIND_WALK_H
#define PROBESD_SERVICES_UNWIND_WALK_H

#include "services/unwind/code_cache.h"
#include "services/unwind/processes.h"

struct walk {
    const struct machine *machine; /* or NULL */
    struct code_cache *cache;
    struct process *process;
    const struct probesd_sample *sample;

    struct probesd_frame *frames; /* has room for PROBESD_MAX_FRAMES */
    uint32_t count;
    bool has_read_jit_map;
};

/* Adds frames. Returns whether they reach the outermost. */
bool walk_user_stack(struct walk *walk);

#endif
