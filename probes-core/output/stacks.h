/* Packets that refer to interned stacks. */
#ifndef PROBESD_OUTPUT_STACKS_H
#define PROBESD_OUTPUT_STACKS_H

#include "output/interner.h"

extern const struct probesd_stack_service stack_service;

/* That of the open packet's epoch. */
struct interner *writer_interner(struct probesd_writer *writer);
/* Ends a packet that only prepares for the next, and so is not counted as an event. */
void end_preparing_packet(struct probesd_writer *writer);

#endif
