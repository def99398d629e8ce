#include "probes/instruction.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <glib.h>
#include <inttypes.h>

enum {
    VEX2_PREFIX = 0xc5,
    VEX3_PREFIX = 0xc4,
    EVEX_PREFIX = 0x62,
    LOCK_PREFIX = 0xf0,
    NOTRACK_PREFIX = 0x3e,
    REX_B_PREFIX = 0x41,
    CALL_SIZE = 5,
};

struct decoder {
    csh capstone;
    cs_insn *decoded;
};

static void *open_decoder(void)
{
    struct decoder decoder;

    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.capstone) != CS_ERR_OK)
        return NULL;
    cs_option(decoder.capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder.decoded = cs_malloc(decoder.capstone);
    return g_memdup2(&decoder, sizeof decoder);
}

static void close_decoder(void *data)
{
    struct decoder *decoder = data;

    cs_free(decoder->decoded, 1);
    cs_close(&decoder->capstone);
    g_free(decoder);
}

/* Capstone 4 lacks much of AVX-512, and of these only the size matters. None is ever probed: the
 * kernel takes some of their opcodes for those of branches, and runs a branch in their place. */
static void measure_vector(const uint8_t *bytes, struct instruction *instruction)
{
    const unsigned map = *bytes == VEX2_PREFIX ? 1 : bytes[1] & 7;
    uint32_t size = *bytes == VEX2_PREFIX ? 2 : *bytes == VEX3_PREFIX ? 3 : 4;
    const uint8_t opcode = bytes[size++];
    const bool has_immediate =
        map == 3 || (map == 1 && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
                                  (opcode >= 0xc4 && opcode <= 0xc6)));

    instruction->can_be_passed = true;
    instruction->size = size;
    if (map == 1 && opcode == 0x77) /* vzeroupper has no operands */
        return;
    const unsigned mode = bytes[size] >> 6;
    const unsigned operand = bytes[size++] & 7;
    const unsigned base = mode != 3 && operand == 4 ? bytes[size++] & 7 : operand;
    int32_t displacement;

    memcpy(&displacement, bytes + size, sizeof displacement);
    size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    instruction->size = size + has_immediate;
    if (mode == 0 && operand == 5)
        instruction->reference = instruction->address + instruction->size + (uint64_t)displacement;
}

static bool has_prefix(const uint8_t *bytes, const char *wanted)
{
    const size_t count =
        strspn((const char *)bytes, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");

    return strcspn((const char *)bytes, wanted) < count;
}

static bool is_in_group(const struct decoder *decoder, unsigned group)
{
    return cs_insn_group(decoder->capstone, decoder->decoded, group);
}

/* The kernel runs a copy of a probed instruction as a single step. It refuses some prefixes, and
 * these instructions would show the step to the program or escape it. */
static bool survives_stepping(const struct decoder *decoder, const uint8_t *bytes)
{
    const cs_x86 *x86 = &decoder->decoded->detail->x86;

    switch (decoder->decoded->id) {
    case X86_INS_PUSHF:
    case X86_INS_PUSHFQ:
    case X86_INS_POPF:
    case X86_INS_POPFQ:
    case X86_INS_XBEGIN:
        return false;
    case X86_INS_NOP:
        /* Since Linux 6.18 such a probe becomes a call, which overwrites the red zone. */
        return decoder->decoded->size != CALL_SIZE && !has_prefix(bytes, "\x2e");
    case X86_INS_XCHG:
        return x86->opcode[0] != 0x90; /* which it takes for a nop */
    default:
        return !has_prefix(bytes, "\x26\x2e\x36\x3e\xf0") && !is_in_group(decoder, CS_GRP_INT) &&
               !is_in_group(decoder, X86_GRP_PRIVILEGE) &&
               !g_str_has_prefix(decoder->decoded->mnemonic, "rep ");
    }
}

/* The kernel's names are ax for rax, and r8 for r8. */
static const char *register_name(const struct decoder *decoder, unsigned id)
{
    const char *name = cs_reg_name(decoder->capstone, id);

    return name + g_ascii_isalpha(name[1]);
}

static enum flow classify_indirect_jump(const struct decoder *decoder, const uint8_t *bytes,
                                        struct instruction *instruction)
{
    const cs_x86_op *operand = decoder->decoded->detail->x86.operands;
    char *fetch = instruction->target_fetch;

    if (has_prefix(bytes, (const char[]){NOTRACK_PREFIX, 0}))
        return FLOW_TABLE_JUMP;
    if (operand->type == X86_OP_REG)
        g_snprintf(fetch, sizeof instruction->target_fetch, "%%%s",
                   register_name(decoder, operand->reg));
    else if (operand->mem.base == X86_REG_RIP)
        return FLOW_SLOT_JUMP;
    else if (operand->mem.base && !operand->mem.index && !operand->mem.segment)
        g_snprintf(fetch, sizeof instruction->target_fetch, "%+" PRId64 "(%%%s)", operand->mem.disp,
                   register_name(decoder, operand->mem.base));
    return FLOW_INDIRECT_JUMP;
}

static enum flow classify(const struct decoder *decoder, const uint8_t *bytes,
                          struct instruction *instruction)
{
    const cs_x86_op *operand = decoder->decoded->detail->x86.operands;

    switch (decoder->decoded->id) {
    case X86_INS_NOP:
        return FLOW_PADDING;
    case X86_INS_RET:
        return FLOW_RETURN;
    case X86_INS_CALL:
        return FLOW_CALL;
    case X86_INS_INT3:
    case X86_INS_HLT:
    case X86_INS_UD2:
        return FLOW_TRAP;
    case X86_INS_JMP:
        if (operand->type != X86_OP_IMM)
            return classify_indirect_jump(decoder, bytes, instruction);
        instruction->target = (uint64_t)operand->imm;
        return FLOW_JUMP;
    default:
        if (!is_in_group(decoder, CS_GRP_BRANCH_RELATIVE))
            return FLOW_NEXT;
        instruction->target = (uint64_t)operand->imm;
        return FLOW_BRANCH;
    }
}

/* Code that is not position-independent has its addresses as plain numbers. */
static uint64_t find_reference(const cs_x86 *x86, const struct code_bytes *code, uint64_t next)
{
    enum {
        LOWEST_FIXED_ADDRESS = 0x400000
    };

    for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
         operand++) {
        const uint64_t number = operand->type == X86_OP_MEM   ? (uint64_t)operand->mem.disp
                                : operand->type == X86_OP_IMM ? (uint64_t)operand->imm
                                                              : 0;

        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return next + number;
        if (number >= LOWEST_FIXED_ADDRESS && number >= code->start && number < code->end)
            return number;
    }
    return 0;
}

static bool is_push(const uint8_t *bytes)
{
    return (bytes[*bytes == REX_B_PREFIX] & 0xf8) == 0x50;
}

static bool decode(void *data, const struct code_bytes *code, struct instruction *instruction)
{
    const struct decoder *decoder = data;
    const size_t available = MIN(code->end - instruction->address, MAX_INSTRUCTION_SIZE);
    uint8_t bytes[MAX_INSTRUCTION_SIZE + 1] = {0};

    memcpy(bytes, code->bytes + (instruction->address - code->start), available);
    if (*bytes == VEX2_PREFIX || *bytes == VEX3_PREFIX || *bytes == EVEX_PREFIX) {
        measure_vector(bytes, instruction);
        return instruction->size <= available;
    }
    if (!cs_disasm_iter(decoder->capstone, &(const uint8_t *){bytes}, &(size_t){available},
                        &(uint64_t){instruction->address}, decoder->decoded))
        return false;
    instruction->size = decoder->decoded->size;
    instruction->flow = classify(decoder, bytes, instruction);
    instruction->can_be_probed =
        instruction->flow != FLOW_TRAP && survives_stepping(decoder, bytes);
    /* The kernel emulates a push, where it would need a second trap to step over this. */
    const bool precedes_push =
        decoder->decoded->id == X86_INS_ENDBR64 && is_push(bytes + instruction->size);
    instruction->can_be_probed &= !precedes_push;
    instruction->can_be_passed =
        precedes_push || *bytes == LOCK_PREFIX || instruction->flow == FLOW_PADDING;
    if (!instruction->target && instruction->flow != FLOW_CALL)
        instruction->reference = find_reference(&decoder->decoded->detail->x86, code,
                                                instruction->address + instruction->size);
    return true;
}

const struct instruction_set x86_64_instructions = {
    .elf_machine = EM_X86_64,
    .dwarf_stack_pointer = 7,
    .empty_frame_size = 8,
    .return_address = "$stack0",
    .result = "%ax",
    .goroutine = "%r14",
    .arguments = {"%di", "%si", "%dx", "%cx", "%r8", "%r9"},
    .go_arguments = {"%ax", "%bx", "%cx", "%di", "%si", "%r8", "%r9", "%r10", "%r11"},
    .open_decoder = open_decoder,
    .close_decoder = close_decoder,
    .decode = decode,
};
