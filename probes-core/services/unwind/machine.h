/* What unwinding needs to know of x86-64 and of arm64. */
#ifndef PROBESD_SERVICES_UNWIND_MACHINE_H
#define PROBESD_SERVICES_UNWIND_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers have DWARF's numbers, and these follow them. */
enum {
    REGISTER_PC = 32,
    REGISTER_CFA, /* the stack pointer before the call */
    REGISTER_COUNT,
};

enum {
    MAX_SAVED = 6,
    /* Of a function's first bytes, and of those that end in a call. */
    PROLOGUE_SIZE = 48,
    CALL_SIZE = 8,
    MAX_SIGNAL_RETURN_SIZE = 9,
};

struct prologue {
    size_t sets_frame_pointer; /* the offset from which it is set, or 0 for never */
    int32_t frame_size;        /* from the stack pointer to it after the prologue, or -1 */
};

struct machine {
    uint16_t elf_machine;
    uint8_t sp;
    uint8_t fp;
    uint8_t return_column;
    /* Calls leave the return address in `return_column`, and not on the stack. */
    bool has_link_register;
    uint64_t address_mask; /* removes the signature from a return address */

    /* The registers that calls preserve and rules may count from; the frame pointer comes first. */
    uint8_t saved[MAX_SAVED];
    size_t saved_count;

    /* The order of the registers in a sample, and in the frame of a signal. */
    size_t register_count;
    const uint8_t *sample_order;
    const uint8_t *signal_order;
    uint64_t signal_offset; /* from the stack pointer */
    const char *signal_return;
    size_t signal_return_size;

    bool (*ends_in_call)(const uint8_t code[CALL_SIZE]);
    bool (*is_return)(const uint8_t code[4]);
    struct prologue (*read_prologue)(const uint8_t code[PROLOGUE_SIZE]);
};

extern const struct machine machine_x86_64, machine_arm64;

/* NULL on other machines. */
const struct machine *native_machine(void);

#endif
