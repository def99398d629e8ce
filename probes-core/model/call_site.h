/* The place in a stack that its program's author would name. */
#ifndef PROBESD_MODEL_CALL_SITE_H
#define PROBESD_MODEL_CALL_SITE_H

#include "reader/record.h"

/* The strings are the stack's, so equal ones have one address. Either may be NULL. */
struct call_site {
    /* The innermost function outside the kernel, the C library and the language's runtime. */
    const char *function;
    /* What that called: the outermost function of those, or the kernel's innermost. */
    const char *callee;
    uint32_t depth; /* of `function`, from the root */
};

/* `stack` may be NULL. */
struct call_site call_site_of(const struct trace_stack *stack);

/* Whether `function`, or anything that it called, has one of the words in its name. They have
 * spaces between them. */
bool stack_calls_any(const struct trace_stack *stack, const char *words);

#endif
