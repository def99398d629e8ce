#include "model/call_site.h"

static const char system_libraries[] = "libc.so libc- ld-linux ld-musl libpthread libm.so librt "
                                       "libgcc_s libstdc++ libc++ libasan libtsan [vdso]";
/* Of C++, Rust and Go, whose standard libraries are compiled into programs. */
static const char runtime_prefixes[] =
    "std:: __gnu_cxx:: __gthread <std:: core:: <core:: alloc:: <alloc:: runtime. runtime/ syscall. "
    "internal/ sync. os. net. time. [truncated]";
/* Every thread that blocks, or wakes another, ends in these. */
static const char scheduler_prefixes[] =
    "__schedule schedule io_schedule preempt_schedule __cond_resched perf_trace_ __traceiter_ "
    "try_to_wake_up wake_up_ __wake_up swake_up";

static bool has_word(const char *name, const char *words, bool at_start)
{
    const size_t size = strlen(name);

    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (at_start ? strncmp(name, words, length) == 0
                     : memmem(name, size, words, length) != NULL)
            return true;
    return false;
}

static bool is_programs_own(const struct trace_frame *frame)
{
    const char *slash = strrchr(frame->file, '/');

    return *frame->function && !frame->is_kernel &&
           !has_word(slash ? slash + 1 : frame->file, system_libraries, true) &&
           !has_word(frame->function, runtime_prefixes, true) &&
           strcmp(frame->function, "_start") != 0;
}

/* The number of frames up to and including the innermost of the program's own. */
static uint32_t own_depth(const struct trace_stack *stack)
{
    uint32_t depth = stack->depth;

    while (depth && !is_programs_own(stack->frames[depth - 1]))
        depth--;
    return depth;
}

/* Where no function of the program has a name, the libraries' frames at the root are no callees. */
static uint32_t first_callee(const struct trace_stack *stack, uint32_t depth)
{
    for (uint32_t i = depth; i < stack->depth && !stack->frames[i]->is_kernel; i++) {
        const char *slash = strrchr(stack->frames[i]->file, '/');

        if (!*stack->frames[i]->function &&
            !has_word(slash ? slash + 1 : stack->frames[i]->file, system_libraries, true))
            depth = i + 1;
    }
    return depth;
}

struct call_site call_site_of(const struct trace_stack *stack)
{
    struct call_site site = {0};

    if (!stack)
        return site;
    site.depth = own_depth(stack);
    site.function = site.depth ? stack->frames[site.depth - 1]->function : NULL;
    for (uint32_t above = site.depth, count = 0; above > 1 && count < SITE_CALLERS; above--)
        if (is_programs_own(stack->frames[above - 2]))
            site.callers[count++] = stack->frames[above - 2]->function;
    const uint32_t first = first_callee(stack, site.depth);
    site.is_indirect = first > site.depth;
    for (uint32_t i = first; i < stack->depth; i++) {
        const struct trace_frame *frame = stack->frames[i];

        if (!*frame->function || *frame->function == '[')
            continue;
        if (frame->is_kernel && has_word(frame->function, scheduler_prefixes, true))
            break;
        site.callee = frame->function;
        if (!frame->is_kernel)
            break;
    }
    if (stack->depth && strcmp(stack->frames[0]->function, "[truncated]") == 0)
        site.depth = 0;
    return site;
}

bool call_sites_are_equal(const struct call_site *first, const struct call_site *second)
{
    return first->function == second->function && first->callee == second->callee &&
           memcmp(first->callers, second->callers, sizeof first->callers) == 0;
}

guint call_site_hash(const struct call_site *site)
{
    guint hash = g_direct_hash(site->function) * 31 + g_direct_hash(site->callee);

    for (size_t i = 0; i < SITE_CALLERS; i++)
        hash = hash * 31 + g_direct_hash(site->callers[i]);
    return hash;
}

bool stack_calls_any(const struct trace_stack *stack, const char *words)
{
    for (uint32_t i = stack ? MAX(own_depth(stack), 1) - 1 : 0; stack && i < stack->depth; i++)
        if (has_word(stack->frames[i]->function, words, false))
            return true;
    return false;
}
