/* Takes samples of a program with ptrace, which needs no rights and misses no instruction. */
#ifndef PROBESD_TESTS_SERVICES_STEPPING_H
#define PROBESD_TESTS_SERVICES_STEPPING_H

#include "services/unwinder.h"

#include <glib.h>

typedef struct tracee {
    pid_t pid;
    struct probesd_unwinder *unwinder;

    /* How samples are taken. */
    size_t copy_size;
    bool has_kernel_walk;
    bool lacks_frame_pointer;
    bool shows_lines;
} Tracee;

/* Runs it until it raises SIGSTOP. `argument` may be NULL. */
Tracee *tracee_start(const char *program, const char *argument);
void tracee_free(Tracee *tracee);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracee, tracee_free)

/* Returns ";root;...;leaf;". A frame without a name is its module's, in braces. */
char *fold_stack(const struct probesd_stack *stack, bool shows_lines);
char *tracee_stack(Tracee *tracee);
/* Steps until its stack ends with `ending`. */
void tracee_step_to(Tracee *tracee, const char *ending);
/* The stacks at each instruction until the next SIGSTOP, a line each, without repeats. */
char *tracee_step(Tracee *tracee);

#endif
