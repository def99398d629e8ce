#include "services/unwind/walk.h"

#include "services/unwind/registers.h"

struct code {
    uint64_t address;
    const struct code_mapping *mapping;
    struct code_facts facts;
};

/* A call may be a function's last instruction, so a return address is looked up less one. */
static bool find_code(const struct walk *walk, uint64_t pc, bool was_interrupted, struct code *code)
{
    code->address = pc - !was_interrupted;
    code->mapping = process_find_code(walk->process, code->address);
    if (!code->mapping)
        return false;
    code->facts =
        code->mapping->module
            ? code_cache_get(walk->cache, code->mapping->module,
                             code->address - code->mapping->start + code->mapping->file_offset)
            : (struct code_facts){.rule = &frame_pointer_rule};
    return true;
}

/* Code that is in no ELF file, or in one that cannot be read. */
static struct probesd_frame other_frame(struct walk *walk, const struct code *code)
{
    struct jit_map *map = process_jit_map(walk->process);

    /* Once for a stack, because an update frees names. */
    if (!walk->has_read_jit_map)
        jit_map_update(map);
    walk->has_read_jit_map = true;
    const char *function = jit_map_find(map, code->address);
    if (function || !code->mapping->module)
        return (struct probesd_frame){
            .function = function, .module = "[jit]", .kind = PROBESD_FRAME_JIT};
    return (struct probesd_frame){.module = code->mapping->module->path,
                                  .address = code->address - code->mapping->start +
                                             code->mapping->file_offset,
                                  .kind = PROBESD_FRAME_NATIVE};
}

/* Fails when the stack is full. */
static bool add_frames(struct walk *walk, const struct code *code)
{
    const struct frame_chain *chain = code->facts.frames;

    do {
        if (walk->count == PROBESD_MAX_FRAMES)
            return false;
        walk->frames[walk->count++] = chain ? chain->frame : other_frame(walk, code);
    } while (chain && (chain = chain->outer));
    return true;
}

/* Adds the frames of a walk that has been made already. One by frame pointer skips the caller of a
 * function that has none, and goes astray after a function that uses the register otherwise. */
static bool add_walked(struct walk *walk, size_t first, bool is_by_frame_pointer)
{
    static const struct frame_chain skipped = {.frame.function = "[unknown]"};
    const struct probesd_sample *sample = walk->sample;
    const uint64_t mask = walk->machine ? walk->machine->address_mask : UINT64_MAX;
    bool has_main = false;
    bool follows_gap = false;
    struct code code;

    for (size_t i = first; i < sample->user_count; i++) {
        if (!find_code(walk, sample->user_addresses[i] & mask, i == 0, &code) ||
            (follows_gap && !add_frames(walk, &(struct code){.facts.frames = &skipped})) ||
            !add_frames(walk, &code))
            break;
        const struct rule *rule = code.facts.rule;
        if (rule->kind == RULE_OUTERMOST)
            return true;
        has_main |= g_strcmp0(walk->frames[walk->count - 1].function, "main") == 0;
        follows_gap = is_by_frame_pointer && rule->kind == RULE_EXACT && !rule->has_frame_pointer;
        if (follows_gap && rule->saved[0].kind != LOCATION_SAME)
            break;
    }
    /* The C library's code before main has no frame pointer, and is of no interest. */
    return has_main;
}

/* Goes on beyond the copy of the stack, if the kernel's walk came through the present frame. */
static bool continue_walked(struct walk *walk, const struct registers *registers, uint64_t link)
{
    const struct probesd_sample *sample = walk->sample;
    const unsigned fp = registers->machine->fp;
    uint64_t pc;

    for (size_t i = 1; register_is_known(registers, fp) && i < sample->user_count; i++) {
        if (link == registers->values[fp])
            return add_walked(walk, i, true);
        if (!stack_read(&registers->stack, link + sizeof link, &pc) ||
            (pc ^ sample->user_addresses[i]) & registers->machine->address_mask ||
            !stack_read(&registers->stack, link, &link))
            break;
    }
    return false;
}

/* Takes a step that was guessed, if it leads to a call. */
static bool accept(const struct walk *walk, struct registers *registers,
                   const struct registers *guess)
{
    struct code code;

    if (!find_code(walk, guess->values[REGISTER_PC], false, &code) ||
        (!code.facts.ends_call && code.facts.rule->kind != RULE_SIGNAL))
        return false;
    /* A link register may be left from a call that the function made itself. */
    if (registers->machine->has_link_register && code.facts.rule->kind == RULE_GUESS)
        return false;
    *registers = *guess;
    return true;
}

static bool step_by_guess(const struct walk *walk, struct registers *registers,
                          const struct rule *rule)
{
    const struct machine *machine = registers->machine;
    struct registers guess = *registers;

    if (rule->kind == RULE_GUESS)
        return registers->was_interrupted && step_out_of_leaf(&guess) &&
               accept(walk, registers, &guess);
    /* /proc tells only the stack pointer and the pc of a thread that sleeps. */
    if (rule->frame_size < 0 || register_is_known(registers, machine->fp))
        return false;
    guess.values[machine->fp] = guess.values[machine->sp] + (uint64_t)rule->frame_size;
    guess.known |= UINT64_C(1) << machine->fp;
    return (rule->kind == RULE_EXACT ? step_by_rule(&guess, rule)
                                     : step_by_frame_pointer(&guess)) &&
           accept(walk, registers, &guess);
}

static bool step(const struct walk *walk, struct registers *registers, const struct rule *rule)
{
    switch (rule->kind) {
    case RULE_EXACT:
        return step_by_rule(registers, rule) || step_by_guess(walk, registers, rule);
    case RULE_SIGNAL:
        return step_out_of_signal(registers);
    default:
        return step_by_guess(walk, registers, rule) || step_by_frame_pointer(registers);
    }
}

bool walk_user_stack(struct walk *walk)
{
    const struct probesd_sample *sample = walk->sample;
    struct registers registers;
    struct code code;

    if (!sample->registers || !walk->machine)
        return add_walked(walk, 0, false);
    registers_init(&registers, walk->machine, sample->registers, sample->stack, sample->stack_size);
    const uint64_t first_link = registers.values[walk->machine->fp];

    while (find_code(walk, registers.values[REGISTER_PC], registers.was_interrupted, &code) &&
           add_frames(walk, &code)) {
        const struct rule *rule = code.facts.rule;
        const bool follows_chain = rule->kind == RULE_GUESS || rule->kind == RULE_FRAME_POINTER;

        /* A thread's first function clears the frame pointer. */
        if (rule->kind == RULE_OUTERMOST || (follows_chain && registers.followed_frame_pointer &&
                                             !registers.values[walk->machine->fp]))
            return true;
        if (!step(walk, &registers, rule))
            return (follows_chain || rule->has_frame_pointer) &&
                   continue_walked(walk, &registers, first_link);
    }
    return false;
}
