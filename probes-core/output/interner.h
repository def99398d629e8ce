/* What one writer has put in the trace during its epoch: callstacks, their parts, and tracks. */
#ifndef PROBESD_OUTPUT_INTERNER_H
#define PROBESD_OUTPUT_INTERNER_H

#include <probesd/stacks.h>

struct interner;

struct interner *interner_new(void);
/* Takes NULL too. */
void interner_free(struct interner *interner);
/* Forgets everything if the epoch has changed. */
void interner_enter_epoch(struct interner *interner, uint32_t epoch);

/* Returns the id, or 0 for no stack. What is new is added to the pending fields of InternedData. */
uint64_t interner_add_stack(struct interner *interner, const struct probesd_stack *stack);
size_t interner_pending_size(const struct interner *interner);
const uint8_t *interner_take_pending(struct interner *interner, size_t *size);

/* Returns whether the track is new, and so needs its descriptor. */
bool interner_add_track(struct interner *interner, uint64_t uuid);

#endif
