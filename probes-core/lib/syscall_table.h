/* The names and numbers of system calls on each architecture: schemas/syscalls.txt. */
#ifndef PROBESD_LIB_SYSCALL_TABLE_H
#define PROBESD_LIB_SYSCALL_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define NO_SYSCALL (-1)

/* In the order of the file's columns. */
enum architecture {
    ARCH_X86_64,
    ARCH_I386,
    ARCH_GENERIC,
    ARCH_ARM,
    ARCH_PPC64,
    ARCH_S390X,
    ARCH_UNKNOWN, /* it has none of the calls */
};

struct syscall {
    const char *name;
    int16_t numbers[ARCH_UNKNOWN + 1]; /* by architecture, or NO_SYSCALL */
};

/* Sorted by name. */
extern const struct syscall syscall_table[];
extern const size_t syscall_count;

/* `machine` is as uname has it, or NULL. */
enum architecture architecture_named(const char *machine);
enum architecture architecture_of_kernel(void);

#endif
