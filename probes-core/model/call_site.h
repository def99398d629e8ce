/* The place in a stack that its program's author would name. */
#ifndef PROBESD_MODEL_CALL_SITE_H
#define PROBESD_MODEL_CALL_SITE_H

#include "reader/record.h"

enum {
    SITE_CALLERS = 3
};

/* The strings are the stack's, so equal ones have one address. Any may be NULL. */
struct call_site {
    /* The innermost function outside the kernel, the C library and the language's runtime. */
    const char *function;
    /* What that called: the outermost function of those, or the kernel's innermost. */
    const char *callee;
    const char *callers[SITE_CALLERS]; /* of `function`, the nearest first */
    uint32_t depth;                    /* of `function`, from the root; 0 if the stack is cut */
    bool is_indirect; /* functions without names lie between `function` and `callee` */
};

/* `stack` may be NULL. */
struct call_site call_site_of(const struct trace_stack *stack);

bool call_sites_are_equal(const struct call_site *first, const struct call_site *second);
guint call_site_hash(const struct call_site *site);

/* Whether `function`, or anything that it called, has one of the words in its name. They have
 * spaces between them. */
bool stack_calls_any(const struct trace_stack *stack, const char *words);

#endif
