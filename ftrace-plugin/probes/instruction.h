/* What placing probes needs to know of one machine instruction. */
#ifndef PROBESD_FTRACE_PROBES_INSTRUCTION_H
#define PROBESD_FTRACE_PROBES_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_INSTRUCTION_SIZE = 15
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* goes on to the next too */
    FLOW_CALL,
    FLOW_BRANCH, /* to the target or to the next */
    FLOW_JUMP,
    FLOW_TABLE_JUMP,    /* through a jump table */
    FLOW_SLOT_JUMP,     /* through one pointer in memory, so to another function */
    FLOW_INDIRECT_JUMP, /* either of those two */
    FLOW_RETURN,
    FLOW_TRAP,
};

struct instruction {
    uint64_t address;
    uint64_t target;    /* of a direct jump or branch */
    uint64_t reference; /* an address that it loads from or takes, or 0 */
    uint32_t size;
    enum flow flow;
    bool can_be_probed;
    /* A probe on the next instruction serves as well: it keeps the stack and the flow. */
    bool can_be_passed;
    /* An indirect jump's target as a probe's argument; empty if the kernel cannot fetch it. */
    char target_fetch[24];
};

/* The bytes of one function. */
struct code_bytes {
    const uint8_t *bytes;
    uint64_t start;
    uint64_t end;
};

/* The registers are named as in a probe's arguments. */
struct instruction_set {
    uint16_t elf_machine;
    unsigned dwarf_stack_pointer;
    unsigned empty_frame_size; /* the CFA less the stack pointer, at a function's entry */
    const char *return_address;
    const char *result;
    const char *goroutine;
    const char *arguments[9]; /* both lists end with NULL */
    const char *go_arguments[10];

    void *(*open_decoder)(void);
    void (*close_decoder)(void *decoder);
    /* Fails if there is no whole instruction at the address that `instruction` already has. */
    bool (*decode)(void *decoder, const struct code_bytes *code, struct instruction *instruction);
};

extern const struct instruction_set x86_64_instructions;
extern const struct instruction_set arm64_instructions;

#endif
