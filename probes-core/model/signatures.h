/* The arguments of a system call as fields, from their C types and schemas/syscall-arguments.inc.
 */
#ifndef PROBESD_MODEL_SIGNATURES_H
#define PROBESD_MODEL_SIGNATURES_H

#include "model/syscalls.h"
#include "reader/default_types.h"

struct signature {
    const char *name;   /* NULL if the trace has none for the call */
    bool has_arguments; /* the trace has told of them, though there may be none */
    size_t count;
    struct trace_field_type arguments[MAX_SYSCALL_ARGUMENTS];
    struct trace_field_type result;
};

/* It refers to the facts and the defaults. */
void signature_init(struct signature *signature, const struct trace_facts *facts,
                    const struct default_types *defaults, uint64_t number);

#endif
