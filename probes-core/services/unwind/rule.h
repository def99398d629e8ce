/* How to get from the registers at one address to those of its caller. */
#ifndef PROBESD_SERVICES_UNWIND_RULE_H
#define PROBESD_SERVICES_UNWIND_RULE_H

#include "services/unwind/machine.h"

#include <elfutils/libdw.h>

enum location_kind {
    LOCATION_SAME, /* the register has not been touched */
    LOCATION_UNKNOWN,
    LOCATION_VALUE,  /* base + offset */
    LOCATION_MEMORY, /* what is at base + offset */
};

struct location {
    int32_t offset;
    uint16_t base;
    uint16_t kind;
};

enum rule_kind {
    /* There are no rules. It is a stub, or a leaf that has no frame, or else it has a frame
     * pointer.
     */
    RULE_GUESS,
    RULE_FRAME_POINTER,
    RULE_EXACT,
    RULE_SIGNAL, /* where a signal handler returns to */
    RULE_OUTERMOST,
};

/* It has no padding, so that equal rules have equal bytes. */
struct rule {
    uint16_t kind;
    /* The frame pointer holds this frame's own link of the chain. */
    uint16_t has_frame_pointer;
    /* From the stack pointer to the frame pointer, for samples that lack that; or -1. */
    int32_t frame_size;

    /* The rest is for RULE_EXACT. */
    int32_t cfa_addend; /* after it is read from memory */
    struct location cfa;
    struct location return_address;
    struct location saved[MAX_SAVED];
};

extern const struct rule frame_pointer_rule;

/* Fails if the frame's rules are of a form that compilers and C libraries do not use. */
bool rule_from_frame(struct rule *rule, const struct machine *machine, Dwarf_Frame *frame,
                     uint64_t address);
/* For a Go function that has moved the stack pointer by `size`. */
void rule_from_go_frame(struct rule *rule, const struct machine *machine, int32_t size);

#endif
