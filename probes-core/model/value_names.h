/* The names of numbers that the kernel shows by name. Each gives NULL for one that it lacks. */
#ifndef PROBESD_MODEL_VALUE_NAMES_H
#define PROBESD_MODEL_VALUE_NAMES_H

#include "reader/facts.h"

/* What differs between kernels. */
struct dialect {
    uint64_t preempted_bit; /* in prev_state */
    bool has_native_syscalls;
};

struct dialect dialect_of(const struct trace_facts *facts);

static inline bool state_is_runnable(struct dialect dialect, uint64_t state)
{
    return !(state & ~dialect.preempted_bit);
}

const char *state_word(struct dialect dialect, uint64_t state);
const char *syscall_word(struct dialect dialect, uint64_t number);
const char *softirq_word(uint64_t vector);
const char *kprobe_word(uint64_t type);

#endif
