#include "probes/control_flow.h"

#include <inttypes.h>

enum {
    MAX_RANGES = 16,
    MAX_PASSED_AT_ENTRY = 16,
};

struct walk {
    ElfCode *code;
    const struct function_code *function;
    uint64_t entry;
    bool follows_tail_calls;
    GArray *ranges;
    GHashTable *instructions; /* by address */
    GArray *pending;          /* addresses */
    GArray *exits;
    bool has_indirect_jumps;
    bool has_presumed_code;
    GError **error;
};

static const struct code_range *range_at(const struct walk *walk, guint index)
{
    return &g_array_index(walk->ranges, struct code_range, index);
}

static const struct code_range *walked_range(const struct walk *walk, uint64_t address)
{
    for (guint i = 0; i < walk->ranges->len; i++)
        if (address >= range_at(walk, i)->start && address < range_at(walk, i)->end)
            return range_at(walk, i);
    return NULL;
}

static const struct instruction *instruction_at(const struct walk *walk, uint64_t address)
{
    return g_hash_table_lookup(walk->instructions, &address);
}

static bool refuse(const struct walk *walk, const char *reason, uint64_t address)
{
    uint64_t offset = 0;

    elf_code_offset(walk->code, address, &offset);
    return fail(walk->error, EINVAL, "%s at 0x%" PRIx64, reason, offset);
}

static bool add_exit(struct walk *walk, const struct instruction *instruction, enum exit_kind kind)
{
    struct function_exit exit = {instruction->address, kind, ""};

    if (kind == EXIT_INDIRECT)
        memcpy(exit.target_fetch, instruction->target_fetch, sizeof exit.target_fetch);
    g_array_append_val(walk->exits, exit);
    return instruction->can_be_probed ||
           refuse(walk, "the kernel cannot probe the instruction", instruction->address);
}

static bool add_range(struct walk *walk, uint64_t address)
{
    const struct code_range *range = elf_code_range(walk->code, address);

    if (range && walk->ranges->len < MAX_RANGES)
        g_array_append_vals(walk->ranges, range, 1);
    return walked_range(walk, address);
}

static bool follow_jump(struct walk *walk, const struct instruction *jump, uint64_t target)
{
    struct instruction landing;

    if (target >= walk->function->start && target <= walk->entry)
        return add_exit(walk, jump, EXIT_RESTART);
    const bool is_known = walked_range(walk, target);
    const bool has_frame = !is_known && elf_code_has_frame(walk->code, jump->address);
    if (is_known || ((has_frame || walk->follows_tail_calls) && add_range(walk, target))) {
        g_array_append_val(walk->pending, target);
        return true;
    }
    if (has_frame)
        return refuse(walk, "it goes on in unknown code", target);
    if (jump->flow == FLOW_JUMP)
        return add_exit(walk, jump, EXIT_TAIL_CALL);
    /* Only its target shows that a branch was taken. Others who come there have another stack. */
    return elf_code_decode(walk->code, elf_code_range(walk->code, target), target, &landing)
               ? add_exit(walk, &landing, EXIT_TAIL_CALL)
               : refuse(walk, "there is an unknown instruction", target);
}

static bool follow_indirect_jump(struct walk *walk, const struct instruction *jump)
{
    const bool stays = jump->flow == FLOW_TABLE_JUMP || walk->function->is_go ||
                       elf_code_has_frame(walk->code, jump->address);

    walk->has_indirect_jumps |= jump->flow != FLOW_SLOT_JUMP;
    return stays ||
           add_exit(walk, jump, jump->flow == FLOW_SLOT_JUMP ? EXIT_TAIL_CALL : EXIT_INDIRECT);
}

/* Up to the next jump or return, or to what is known already. */
static bool walk_from(struct walk *walk, uint64_t address)
{
    const struct code_range range = *walked_range(walk, address);
    const struct instruction *last = NULL; /* that is no padding */

    for (; address < range.end; address += instruction_at(walk, address)->size) {
        struct instruction decoded;

        if (instruction_at(walk, address))
            return true;
        if (!elf_code_decode(walk->code, &range, address, &decoded))
            return refuse(walk, "there is data or an unknown instruction", address);
        struct instruction *instruction = g_memdup2(&decoded, sizeof decoded);
        g_hash_table_insert(walk->instructions, &instruction->address, instruction);
        last = decoded.flow == FLOW_PADDING ? last : instruction;
        if (decoded.flow == FLOW_BRANCH && !follow_jump(walk, instruction, decoded.target))
            return false;
        if (decoded.flow == FLOW_JUMP)
            return follow_jump(walk, instruction, decoded.target);
        if (decoded.flow == FLOW_RETURN)
            return add_exit(walk, instruction, EXIT_RETURN);
        if (decoded.flow == FLOW_TRAP)
            return true;
        if (decoded.flow > FLOW_JUMP)
            return follow_indirect_jump(walk, instruction);
    }
    /* A call at the end is to a function that does not return. */
    return !last || last->flow == FLOW_CALL || refuse(walk, "it runs on past its end", address);
}

static bool walk_pending(struct walk *walk)
{
    while (walk->pending->len) {
        const uint64_t address = g_array_index(walk->pending, uint64_t, walk->pending->len - 1);

        g_array_set_size(walk->pending, walk->pending->len - 1);
        if (!walk_from(walk, address))
            return false;
    }
    return true;
}

/* Nothing jumps directly to the cases of a jump table, to landing pads, or to where a Go function
 * goes on after a panic. In a function that may have such, what lies between is taken as code. */
static bool walk_between(struct walk *walk, struct code_range range)
{
    struct instruction next;

    if (!walk->has_indirect_jumps && !range.has_landing_pads && !walk->function->is_go)
        return true;
    for (uint64_t address = range.start; address < range.end; address += next.size) {
        if (instruction_at(walk, address)) {
            next = *instruction_at(walk, address);
            continue;
        }
        if (!elf_code_decode(walk->code, &range, address, &next))
            return refuse(walk, "there is data or an unknown instruction", address);
        if (next.flow == FLOW_PADDING || next.flow == FLOW_TRAP)
            continue;
        walk->has_presumed_code = true;
        if (!walk_from(walk, address) || !walk_pending(walk))
            return false;
    }
    return true;
}

/* The instruction that has this address after its first byte, or NULL. */
static const struct instruction *instruction_around(const struct walk *walk, uint64_t address)
{
    for (uint32_t depth = 1; depth < MAX_INSTRUCTION_SIZE; depth++) {
        const struct instruction *instruction = instruction_at(walk, address - depth);

        if (instruction && depth < instruction->size)
            return instruction;
    }
    return NULL;
}

/* Some code jumps over a lock prefix while it has one thread. */
static bool overlaps(const struct walk *walk, const struct instruction *inner)
{
    const struct instruction *outer = instruction_around(walk, inner->address);

    return outer && !(inner->flow == FLOW_NEXT && outer->address + 1 == inner->address &&
                      outer->size == inner->size + 1);
}

/* Data among the code may happen to decode. It shows by being read, or by jumps that disagree. */
static bool check_for_data(const struct walk *walk)
{
    GHashTableIter iterator;
    void *value;

    g_hash_table_iter_init(&iterator, walk->instructions);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const struct instruction *instruction = value;
        const uint64_t reference = instruction->reference;
        const struct code_range *range = walked_range(walk, reference);

        if (overlaps(walk, instruction))
            return refuse(walk, "instructions overlap", instruction->address);
        if (range && reference != range->start &&
            (walk->has_presumed_code || instruction_at(walk, reference) ||
             instruction_around(walk, reference)))
            return refuse(walk, "there may be data among the code", reference);
    }
    return true;
}

static void walk_clear(struct walk *walk)
{
    g_array_unref(walk->ranges);
    g_hash_table_unref(walk->instructions);
    g_array_unref(walk->pending);
    g_array_unref(walk->exits);
}

static bool walk_function(struct walk *walk, ElfCode *code, const struct function_code *function,
                          bool follows_tail_calls, GError **error)
{
    *walk = (struct walk){
        .code = code,
        .function = function,
        .entry = function->start,
        .follows_tail_calls = follows_tail_calls,
        .ranges = g_array_new(false, false, sizeof(struct code_range)),
        .instructions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .pending = g_array_new(false, false, sizeof(uint64_t)),
        .exits = g_array_new(false, false, sizeof(struct function_exit)),
        .error = error,
    };
    find_entry(code, function, &walk->entry, NULL);
    if (!elf_code_architecture(code))
        return fail(error, EINVAL, "only 64-bit x86 and Arm code is understood");
    if (!add_range(walk, function->start))
        return fail(error, EINVAL, "neither a symbol nor .eh_frame says where it ends");
    if (function->cold_start && !walked_range(walk, function->cold_start))
        add_range(walk, function->cold_start);
    bool ok = walk_from(walk, function->start) && walk_pending(walk);
    for (guint i = 0; ok && i < walk->ranges->len; i++)
        ok = walk_between(walk, *range_at(walk, i));
    return ok && check_for_data(walk);
}

bool find_entry(ElfCode *code, const struct function_code *function, uint64_t *entry,
                GError **error)
{
    const struct code_range *range = elf_code_range(code, function->start);
    struct instruction first = {.address = function->start};

    *entry = function->start;
    if (!elf_code_architecture(code))
        return true;
    for (int i = 0; i < MAX_PASSED_AT_ENTRY; i++) {
        if (!elf_code_decode(code, range, first.address + first.size, &first))
            break;
        if (first.can_be_probed) {
            *entry = first.address;
            return true;
        }
        if (!first.can_be_passed)
            break;
    }
    return fail(error, EINVAL, "its first instruction cannot take a probe");
}

bool find_exits(ElfCode *code, const struct function_code *function, GArray *exits, GArray *ranges,
                GError **error)
{
    struct walk walk;
    bool ok = walk_function(&walk, code, function, true, NULL);

    /* What is wrong may be in a function that it calls last. */
    if (!ok) {
        walk_clear(&walk);
        ok = walk_function(&walk, code, function, false, error);
    }
    for (guint i = 0; ok && i < walk.exits->len; i++) {
        const struct function_exit *exit = &g_array_index(walk.exits, struct function_exit, i);

        /* With no target to look at, a jump is a table's if there are cases for it to go to. */
        if (exit->kind != EXIT_INDIRECT || *exit->target_fetch || !walk.has_presumed_code)
            g_array_append_vals(exits, exit, 1);
    }
    if (ok)
        g_array_append_vals(ranges, walk.ranges->data, walk.ranges->len);
    walk_clear(&walk);
    return ok;
}

bool check_instruction(ElfCode *code, const struct function_code *function, uint64_t address,
                       GError **error)
{
    struct walk walk;
    bool ok = walk_function(&walk, code, function, false, error);
    const struct instruction *instruction = instruction_at(&walk, address);

    if (ok && (!instruction || instruction_around(&walk, address)))
        ok = refuse(&walk, "no instruction begins", address);
    else if (ok && !instruction->can_be_probed)
        ok = refuse(&walk, "a probe could change what the instruction does", address);
    walk_clear(&walk);
    return ok;
}

bool find_variants(ElfCode *code, const struct function_code *resolver, GArray *starts,
                   GError **error)
{
    struct walk walk;
    GHashTableIter iterator;
    void *value;
    bool is_plain = walk_function(&walk, code, resolver, true, NULL);

    g_hash_table_iter_init(&iterator, walk.instructions);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const struct instruction *instruction = value;
        const struct code_range *range = elf_code_range(code, instruction->reference);

        /* One that calls out may find its answer elsewhere, as in the vdso. */
        is_plain &= instruction->flow != FLOW_CALL;
        if (range && range->start == instruction->reference)
            g_array_append_vals(starts, &range->start, 1);
    }
    walk_clear(&walk);
    return (is_plain && starts->len) ||
           fail(error, EINVAL,
                "it only picks another function when a program starts, and its code does not "
                "show which; probe that one");
}
