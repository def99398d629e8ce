/* Instructions have one size and the few that matter are told by a mask. Capstone 4 would stop at
 * every one that is newer than itself, such as the atomics that compilers now emit. */
#include "probes/instruction.h"

#include <elf.h>
#include <glib.h>

enum {
    SIZE = 4,
    /* The architecture promises progress only to exclusive sequences of 128 bytes or less. */
    MAX_EXCLUSIVE_SEQUENCE = 128,
};

#define NOP UINT32_C(0xd503201f)

static bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* 0, which is no instruction, outside the function. */
static uint32_t word_at(const struct code_bytes *code, uint64_t address)
{
    uint32_t word = 0;

    if (address >= code->start && address + SIZE <= code->end)
        memcpy(&word, code->bytes + (address - code->start), SIZE);
    return word;
}

static uint64_t signed_field(uint32_t word, unsigned shift, unsigned width)
{
    const uint64_t sign = UINT64_C(1) << (width - 1);

    return (((word >> shift) & (2 * sign - 1)) ^ sign) - sign;
}

static bool is_exclusive(uint32_t word)
{
    return matches(word, 0x3f800000, 0x08000000);
}

/* A trap between an exclusive load and its store makes the store fail, for ever. */
static bool is_in_exclusive_sequence(const struct code_bytes *code, uint64_t address)
{
    for (uint64_t back = SIZE; back <= MAX_EXCLUSIVE_SEQUENCE; back += SIZE) {
        const uint32_t word = word_at(code, address - back);

        if (is_exclusive(word))
            return word & 1U << 22;
    }
    return false;
}

static bool is_register_jump(uint32_t word)
{
    return matches(word, 0xfffffc1f, 0xd61f0000);
}

static enum flow classify(uint32_t word, struct instruction *instruction)
{
    const uint64_t address = instruction->address;

    if (matches(word, 0xfc000000, 0x14000000)) { /* b */
        instruction->target = address + SIZE * signed_field(word, 0, 26);
        return FLOW_JUMP;
    }
    if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) {
        instruction->target = address + SIZE * signed_field(word, 5, 19); /* b.cond, cbz */
        return FLOW_BRANCH;
    }
    if (matches(word, 0x7e000000, 0x36000000)) { /* tbz */
        instruction->target = address + SIZE * signed_field(word, 5, 14);
        return FLOW_BRANCH;
    }
    if (matches(word, 0xfc000000, 0x94000000) || matches(word, 0xfeff0000, 0xd63f0000))
        return FLOW_CALL;
    if (matches(word, 0xffff0000, 0xd65f0000))
        return FLOW_RETURN;
    if (matches(word, 0xfeff0000, 0xd61f0000)) {
        g_snprintf(instruction->target_fetch, sizeof instruction->target_fetch, "%%x%u",
                   word >> 5 & 31);
        return FLOW_INDIRECT_JUMP;
    }
    if (matches(word, 0xffff0000, 0) || matches(word, 0xffe0001f, 0xd4200000)) /* udf, brk */
        return FLOW_TRAP;
    return word == NOP ? FLOW_PADDING : FLOW_NEXT;
}

static uint64_t find_reference(const struct code_bytes *code, uint64_t address, uint32_t word)
{
    const uint32_t next = word_at(code, address + SIZE);
    const uint64_t offset = signed_field(word, 5, 19) << 2 | (word >> 29 & 3);

    if (matches(word, 0x3b000000, 0x18000000)) /* a load of a literal */
        return address + SIZE * signed_field(word, 5, 19);
    /* adr, unless it is the label that a jump table's entries count from */
    if (matches(word, 0x9f000000, 0x10000000))
        return is_register_jump(word_at(code, address + UINT64_C(2) * SIZE)) ||
                       is_register_jump(word_at(code, address + UINT64_C(3) * SIZE))
                   ? 0
                   : address + offset;
    /* adrp, and an add to its register */
    if (matches(word, 0x9f000000, 0x90000000) &&
        matches(next, 0xffc003e0, 0x91000000 | (word & 31) << 5))
        return (address & ~UINT64_C(0xfff)) + (offset << 12) + (next >> 10 & 0xfff);
    return 0;
}

/* The kernel neither steps nor simulates system instructions but for hints, branches that
 * authenticate a pointer, exclusive accesses, or the copies and fills of FEAT_MOPS. */
static bool is_supported(uint32_t word)
{
    const bool is_system = matches(word, 0xfe000000, 0xd4000000);
    const bool authenticates = matches(word, 0xfe000800, 0xd6000800);

    return (!is_system || matches(word, 0xfffff01f, 0xd503201f) ||
            matches(word, 0xfff00000, 0xd5300000)) &&
           !authenticates && !is_exclusive(word) && !matches(word, 0x3b200c00, 0x19000400);
}

static bool decode(void *decoder G_GNUC_UNUSED, const struct code_bytes *code,
                   struct instruction *instruction)
{
    const uint64_t address = instruction->address;
    const uint32_t word = word_at(code, address);

    instruction->size = SIZE;
    instruction->flow = classify(word, instruction);
    instruction->reference = find_reference(code, address, word);
    instruction->can_be_probed =
        instruction->flow != FLOW_TRAP && is_supported(word) &&
        (instruction->flow == FLOW_RETURN || !is_in_exclusive_sequence(code, address));
    return address % SIZE == 0 && address + SIZE <= code->end;
}

const struct instruction_set arm64_instructions = {
    .elf_machine = EM_AARCH64,
    .dwarf_stack_pointer = 31,
    .return_address = "%x30",
    .result = "%x0",
    .goroutine = "%x28",
    .arguments = {"%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7"},
    .go_arguments = {"%x0", "%x1", "%x2", "%x3", "%x4", "%x5", "%x6", "%x7", "%x8"},
    .decode = decode,
};
