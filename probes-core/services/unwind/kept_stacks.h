/* Copies of stacks that own their strings, and are shared while they are equal. */
#ifndef PROBESD_SERVICES_UNWIND_KEPT_STACKS_H
#define PROBESD_SERVICES_UNWIND_KEPT_STACKS_H

#include <glib.h>
#include <probesd/stacks.h>

GHashTable *kept_stacks_new(void);
const struct probesd_stack *kept_stacks_add(GHashTable *kept, const struct probesd_stack *stack);
void kept_stacks_release(GHashTable *kept, const struct probesd_stack *copy);

#endif
