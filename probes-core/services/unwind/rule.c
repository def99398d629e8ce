#include "services/unwind/rule.h"

#include <dwarf.h>
#include <glib.h>

enum {
    MAX_TERMS = 8,
    CONSTANT = REGISTER_COUNT,
};

/* An expression is reduced to this form once, so that no sample has to interpret it:
 * base + offset, or with `is_loaded` what is in memory there, plus `addend`. */
struct term {
    uint64_t base;
    uint64_t offset;
    bool is_loaded;
    uint64_t addend;
};

struct reduction {
    const struct machine *machine;
    uint64_t address;
    struct term terms[MAX_TERMS];
    size_t count;
    bool is_value; /* and not the address of one */
};

const struct rule frame_pointer_rule = {
    .kind = RULE_FRAME_POINTER, .has_frame_pointer = true, .frame_size = -1};

static bool push(struct reduction *reduction, uint64_t base, uint64_t offset)
{
    if (reduction->count == MAX_TERMS)
        return false;
    reduction->terms[reduction->count++] = (struct term){.base = base, .offset = offset};
    return true;
}

/* The rule of x86-64's PLT depends on where in its stub the pc is, which is known already. */
static bool push_register(struct reduction *reduction, uint64_t number, uint64_t offset)
{
    if (!reduction->machine->has_link_register && number == reduction->machine->return_column)
        return push(reduction, CONSTANT, reduction->address + offset);
    return number < REGISTER_PC && push(reduction, number, offset);
}

static void add_to(struct term *term, uint64_t number)
{
    *(term->is_loaded ? &term->addend : &term->offset) += number;
}

static bool combine(struct reduction *reduction, uint8_t atom)
{
    if (reduction->count < 2 || reduction->terms[reduction->count - 1].base != CONSTANT)
        return false;
    const uint64_t right = reduction->terms[--reduction->count].offset;
    struct term *left = &reduction->terms[reduction->count - 1];

    if (atom == DW_OP_plus || atom == DW_OP_minus) {
        add_to(left, atom == DW_OP_plus ? right : -right);
        return true;
    }
    left->offset = atom == DW_OP_and  ? left->offset & right
                   : atom == DW_OP_ge ? (int64_t)left->offset >= (int64_t)right
                                      : left->offset << (right & 63);
    return left->base == CONSTANT;
}

static bool apply(struct reduction *reduction, const Dwarf_Op *op)
{
    struct term *top = reduction->count ? &reduction->terms[reduction->count - 1] : NULL;

    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(reduction, CONSTANT, (uint64_t)op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(reduction, CONSTANT, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(reduction, (uint64_t)op->atom - DW_OP_breg0, op->number);
    switch (op->atom) {
    case DW_OP_bregx:
        return push_register(reduction, op->number, op->number2);
    case DW_OP_regx:
        reduction->is_value = true;
        return push_register(reduction, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push(reduction, REGISTER_CFA, 0);
    case DW_OP_stack_value:
        reduction->is_value = true;
        return true;
    case DW_OP_plus_uconst:
        return push(reduction, CONSTANT, op->number) && combine(reduction, DW_OP_plus);
    case DW_OP_deref:
        if (!top || top->is_loaded || top->base == CONSTANT)
            return false;
        top->is_loaded = true;
        return true;
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_and:
    case DW_OP_ge:
    case DW_OP_shl:
        return combine(reduction, op->atom);
    default:
        return false;
    }
}

static const struct term *reduce(struct reduction *reduction, const Dwarf_Op *ops, size_t count)
{
    reduction->count = 0;
    reduction->is_value = false;
    for (size_t i = 0; i < count; i++)
        if (!apply(reduction, &ops[i]))
            return NULL;
    const struct term *term = reduction->count ? &reduction->terms[reduction->count - 1] : NULL;
    return term && term->base != CONSTANT && (int64_t)term->offset == (int32_t)term->offset ? term
                                                                                            : NULL;
}

static struct location location_of(const struct term *term, bool is_in_memory)
{
    return (struct location){(int32_t)term->offset, (uint16_t)term->base,
                             is_in_memory ? LOCATION_MEMORY : LOCATION_VALUE};
}

/* libdw also calls a register undefined that the rules do not mention. */
static struct location locate(struct reduction *reduction, Dwarf_Frame *frame, int number,
                              bool *is_undefined)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return (struct location){.kind = LOCATION_UNKNOWN};
    *is_undefined = !count && ops;
    if (!count)
        return (struct location){.kind = LOCATION_SAME};
    const struct term *term = reduce(reduction, ops, count);
    return term && !term->is_loaded ? location_of(term, !reduction->is_value)
                                    : (struct location){.kind = LOCATION_UNKNOWN};
}

bool rule_from_frame(struct rule *rule, const struct machine *machine, Dwarf_Frame *frame,
                     uint64_t address)
{
    struct reduction reduction = {.machine = machine, .address = address};
    const int return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    bool is_undefined = false;
    Dwarf_Op *ops;
    size_t count;

    rule->return_address = locate(&reduction, frame, return_column, &is_undefined);
    if (is_undefined) {
        rule->kind = RULE_OUTERMOST;
        return true;
    }
    if (rule->return_address.kind == LOCATION_SAME && return_column < REGISTER_PC)
        rule->return_address = (struct location){0, (uint16_t)return_column, LOCATION_VALUE};
    const struct term *cfa =
        dwarf_frame_cfa(frame, &ops, &count) == 0 ? reduce(&reduction, ops, count) : NULL;
    if (!cfa)
        return false;
    rule->kind = RULE_EXACT;
    rule->cfa = location_of(cfa, cfa->is_loaded);
    rule->cfa_addend = (int32_t)cfa->addend;
    for (size_t i = 0; i < machine->saved_count; i++)
        rule->saved[i] = locate(&reduction, frame, machine->saved[i], &is_undefined);
    /* On arm64 the rules go on counting from the stack pointer. */
    rule->has_frame_pointer =
        machine->has_link_register
            ? rule->saved[0].kind == LOCATION_MEMORY &&
                  rule->return_address.offset - (int64_t)rule->saved[0].offset == 8
            : rule->cfa.base == machine->fp && rule->cfa.offset == 16;
    return true;
}

void rule_from_go_frame(struct rule *rule, const struct machine *machine, int32_t size)
{
    const int32_t pushed = machine->has_link_register ? 0 : 8;
    const int32_t return_offset = machine->has_link_register ? -size : -8;

    rule->kind = RULE_EXACT;
    rule->has_frame_pointer = size > 0;
    rule->cfa = (struct location){size + pushed, machine->sp, LOCATION_VALUE};
    rule->return_address = size || pushed
                               ? (struct location){return_offset, REGISTER_CFA, LOCATION_MEMORY}
                               : (struct location){0, machine->return_column, LOCATION_VALUE};
    if (size)
        rule->saved[0] = (struct location){return_offset - 8, REGISTER_CFA, LOCATION_MEMORY};
}
