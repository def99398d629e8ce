/* The probed calls that are open in each thread or goroutine. Calls that stay on such a stack until
 * they return nest, and so can be drawn on one track. */
#ifndef PROBESD_FTRACE_PROBES_CALL_STACKS_H
#define PROBESD_FTRACE_PROBES_CALL_STACKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Where a call runs. It is the same at its entry and at its exit. */
struct call_frame {
    uint64_t goroutine; /* or 0 */
    uint64_t depth;     /* greater for a call within another */
    uint64_t caller;    /* the return address, or 0 */
    int32_t owner;      /* a goroutine's process, or else the thread */
};

struct call_stack;

/* Part of an open call, zeroed at first. */
struct stacked_call {
    GList link;               /* its data is the caller's */
    struct call_stack *stack; /* NULL once its thread has gone on without it */
    uint64_t depth;
    uint64_t caller;
};

GHashTable *call_stacks_new(void);

/* Both take off the calls above, which an exception, a longjmp or a switch of stacks has left. */
void call_stacks_push(GHashTable *stacks, const struct call_frame *frame,
                      struct stacked_call *call);
void call_stacks_return(GHashTable *stacks, struct stacked_call *call);
/* Takes off this one alone. */
void call_stacks_remove(GHashTable *stacks, struct stacked_call *call);

/* The link of the innermost call where `frame` runs, or NULL. The outer ones come before it. */
const GList *call_stacks_top(GHashTable *stacks, const struct call_frame *frame);

#endif
