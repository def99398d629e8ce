/* The marks that the host leaves on its "Lost data" track. */
#ifndef PROBESD_READER_LOSS_H
#define PROBESD_READER_LOSS_H

#include "trace.pb-c.h"

#include <stdbool.h>

#define LOSS_TRACK_NAME "Lost data"

struct trace_loss {
    uint64_t time;
    const char *source; /* the strings are the packet's */
    const char *stage;
    int32_t cpu;    /* negative if it concerns none */
    uint64_t count; /* 0 if it is not known */
};

/* Starts zeroed, and must be shown every packet. */
struct loss_finder {
    bool has_track;
    uint64_t track;
};

/* Returns whether the packet is such a mark. */
bool trace_find_loss(struct loss_finder *finder, const Pftrace__Packet *packet,
                     struct trace_loss *loss);

#endif
