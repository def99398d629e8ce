/* The marks that the host leaves on its "Lost data" track. */
#ifndef PROBESD_READER_LOSS_H
#define PROBESD_READER_LOSS_H

#include "reader/record.h"

#include <stdbool.h>

#define LOSS_TRACK_NAME "Lost data"

/* Starts zeroed, and must be shown every packet. */
struct loss_finder {
    bool has_track;
    uint64_t track;
};

/* Returns whether the packet is such a mark. */
bool trace_find_loss(struct loss_finder *finder, const Pftrace__Packet *packet,
                     struct trace_loss *loss);

#endif
