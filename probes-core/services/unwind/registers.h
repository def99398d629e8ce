/* A thread's registers, as they are taken back through its calls. */
#ifndef PROBESD_SERVICES_UNWIND_REGISTERS_H
#define PROBESD_SERVICES_UNWIND_REGISTERS_H

#include "services/unwind/rule.h"

struct stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct registers {
    const struct machine *machine;
    struct stack_copy stack;
    uint64_t values[REGISTER_COUNT];
    uint64_t known; /* a bit for each */
    /* The thread was stopped at the pc, which is otherwise a return address. */
    bool was_interrupted;
    /* The last step was by frame pointer. On arm64 the stack pointer may then be too low. */
    bool followed_frame_pointer;
};

/* `values` are in the order of a sample. */
void registers_init(struct registers *registers, const struct machine *machine,
                    const uint64_t *values, const void *stack, size_t stack_size);
bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value);

static inline bool register_is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

/* Each moves to the caller; or fails, and then changes no register. */
bool step_by_rule(struct registers *registers, const struct rule *rule);
bool step_by_frame_pointer(struct registers *registers);
bool step_out_of_signal(struct registers *registers);
/* For a function that has no frame, or has got only as far as saving the frame pointer. */
bool step_out_of_leaf(struct registers *registers);

#endif
