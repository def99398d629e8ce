#include "services/unwind/registers.h"

#include <string.h>

#define WORD sizeof(uint64_t)

static void set(struct registers *registers, unsigned number, uint64_t value, bool is_known)
{
    registers->values[number] = value;
    registers->known = (registers->known & ~(UINT64_C(1) << number)) | (uint64_t)is_known << number;
}

void registers_init(struct registers *registers, const struct machine *machine,
                    const uint64_t *values, const void *stack, size_t stack_size)
{
    *registers = (struct registers){.machine = machine, .was_interrupted = true};
    for (size_t i = 0; i < machine->register_count; i++)
        set(registers, machine->sample_order[i], values[i], values[i] != 0);
    registers->stack = (struct stack_copy){registers->values[machine->sp], stack, stack_size};
}

bool stack_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    if (stack->size < WORD || address - stack->address > stack->size - WORD)
        return false;
    memcpy(value, stack->bytes + (address - stack->address), WORD);
    return true;
}

static bool evaluate(const struct registers *registers, struct location location, uint64_t *value)
{
    if (location.kind < LOCATION_VALUE || !register_is_known(registers, location.base))
        return false;
    *value = registers->values[location.base] + (uint64_t)location.offset;
    return location.kind == LOCATION_VALUE || stack_read(&registers->stack, *value, value);
}

static void enter_caller(struct registers *registers, uint64_t pc, uint64_t sp)
{
    const struct machine *machine = registers->machine;
    uint64_t preserved = 0;

    for (size_t i = 0; i < machine->saved_count; i++)
        preserved |= UINT64_C(1) << machine->saved[i];
    registers->known &= preserved;
    set(registers, REGISTER_PC, pc & machine->address_mask, true);
    set(registers, machine->sp, sp, true);
    registers->was_interrupted = false;
    registers->followed_frame_pointer = false;
}

static bool find_cfa(const struct registers *registers, const struct rule *rule, uint64_t *cfa)
{
    const struct machine *machine = registers->machine;

    if (machine->has_link_register && registers->followed_frame_pointer) {
        *cfa = registers->values[machine->fp] - (uint64_t)rule->saved[0].offset;
        return rule->has_frame_pointer;
    }
    if (!evaluate(registers, rule->cfa, cfa))
        return false;
    *cfa += (uint64_t)rule->cfa_addend;
    return true;
}

bool step_by_rule(struct registers *registers, const struct rule *rule)
{
    const struct machine *machine = registers->machine;
    const uint64_t sp = registers->values[machine->sp];
    uint64_t values[MAX_SAVED] = {0};
    bool is_known[MAX_SAVED];
    uint64_t cfa;
    uint64_t pc;

    /* Only a function that has called none can have left the stack pointer where it was. */
    if (!find_cfa(registers, rule, &cfa) || cfa < sp + !registers->was_interrupted)
        return false;
    set(registers, REGISTER_CFA, cfa, true);
    if (!evaluate(registers, rule->return_address, &pc))
        return false;
    for (size_t i = 0; i < machine->saved_count; i++) {
        const struct location location = rule->saved[i];
        /* In an epilogue, the rules go on pointing at what has been popped. */
        const bool is_popped = location.kind == LOCATION_MEMORY && location.base == REGISTER_CFA &&
                               cfa + (uint64_t)location.offset < registers->stack.address;

        values[i] = registers->values[machine->saved[i]];
        is_known[i] = location.kind == LOCATION_SAME || is_popped
                          ? register_is_known(registers, machine->saved[i])
                          : evaluate(registers, location, &values[i]);
    }
    for (size_t i = 0; i < machine->saved_count; i++)
        set(registers, machine->saved[i], values[i], is_known[i]);
    enter_caller(registers, pc, cfa);
    return true;
}

bool step_by_frame_pointer(struct registers *registers)
{
    const struct machine *machine = registers->machine;
    const uint64_t fp = registers->values[machine->fp];
    uint64_t next;
    uint64_t pc;

    /* Go on arm64 keeps its link just below the stack pointer. */
    if (!register_is_known(registers, machine->fp) || fp % WORD ||
        fp + WORD < registers->values[machine->sp] || !stack_read(&registers->stack, fp, &next) ||
        !stack_read(&registers->stack, fp + WORD, &pc))
        return false;
    registers->known = 0;
    enter_caller(registers, pc, fp + 2 * WORD);
    set(registers, machine->fp, next, true);
    registers->followed_frame_pointer = true;
    return true;
}

bool step_out_of_signal(struct registers *registers)
{
    const struct machine *machine = registers->machine;
    const uint64_t start = registers->values[machine->sp] + machine->signal_offset;
    uint64_t values[REGISTER_COUNT];

    for (size_t i = 0; i < machine->register_count; i++)
        if (!stack_read(&registers->stack, start + i * WORD, &values[i]))
            return false;
    for (size_t i = 0; i < machine->register_count; i++)
        set(registers, machine->signal_order[i], values[i], true);
    registers->was_interrupted = true;
    registers->followed_frame_pointer = false;
    return true;
}

bool step_out_of_leaf(struct registers *registers)
{
    const struct machine *machine = registers->machine;
    uint64_t sp = registers->values[machine->sp];
    uint64_t pc = registers->values[machine->return_column];

    if (!machine->has_link_register) {
        if (!stack_read(&registers->stack, sp, &pc))
            return false;
        if (pc == registers->values[machine->fp] && !stack_read(&registers->stack, sp += WORD, &pc))
            return false;
        sp += WORD;
    }
    enter_caller(registers, pc, sp);
    return true;
}
