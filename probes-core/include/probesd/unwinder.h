/* The unwinder service: turns what the kernel captures of a thread into a stack with names. */
#ifndef PROBESD_UNWINDER_H
#define PROBESD_UNWINDER_H

#include <probesd/kernel_symbols.h>

/* The registers that unwinding uses, as perf_event_attr.sample_regs_user; 0 on a machine where it
 * can only name addresses. */
#if defined(__x86_64__)
#define PROBESD_UNWIND_REGISTERS UINT64_C(0xff01ff)
#elif defined(__aarch64__)
#define PROBESD_UNWIND_REGISTERS UINT64_C(0x1ffffffff)
#else
#define PROBESD_UNWIND_REGISTERS UINT64_C(0)
#endif

/* Knows the code of processes. One thread at a time may use it. Pids are those of probesd's own
 * /proc. */
struct probesd_unwinder;

/* Executable memory, as in PERF_RECORD_MMAP2 without a build id. */
struct probesd_mapping {
    uint32_t size; /* sizeof(struct probesd_mapping) */
    int32_t pid;
    uint64_t start;
    uint64_t length;
    uint64_t file_offset;
    uint32_t device_major;
    uint32_t device_minor;
    uint64_t inode;
    uint64_t inode_generation; /* or 0 */
    const char *path;          /* or a name such as "[vdso]" or "//anon" */
};

/* Any part may be missing. The addresses come innermost first, without PERF_CONTEXT marks. */
struct probesd_sample {
    uint32_t size; /* sizeof(struct probesd_sample) */
    int32_t pid;   /* of the process */
    const uint64_t *kernel_addresses;
    const char *const *kernel_functions; /* in their place, where only names are known */
    size_t kernel_count;
    /* A walk that has been made already, such as the kernel's by frame pointer. It is used where
     * there are no registers, and to go on where the copy of the stack ends. */
    const uint64_t *user_addresses;
    size_t user_count;
    /* One for each bit of PROBESD_UNWIND_REGISTERS, lowest first, and 0 where it is unknown. NULL
     * for a 32-bit process. */
    const uint64_t *registers;
    const void *stack; /* a copy from the stack pointer up, of which nothing is kept */
    size_t stack_size; /* its valid bytes */
};

/* Tell an unwinder of changes and samples in the order of their times. */
struct probesd_unwinder_service {
    uint32_t size;

    /* [any] `symbols` names the kernel's frames. It may be NULL, and must outlive the unwinder. */
    struct probesd_unwinder *(*create)(struct probesd_source *source,
                                       struct probesd_kernel_symbols *symbols);
    /* Takes NULL too. */
    void (*destroy)(struct probesd_unwinder *unwinder);

    /* Replaces what the process had at those addresses. */
    void (*add_mapping)(struct probesd_unwinder *unwinder, const struct probesd_mapping *mapping);
    /* These three are for processes, not threads. A process that the unwinder has not seen begin is
     * read from /proc when it is first needed. One that has exited is kept for late samples. */
    void (*note_fork)(struct probesd_unwinder *unwinder, int32_t parent, int32_t child);
    void (*note_exec)(struct probesd_unwinder *unwinder, int32_t pid);
    void (*note_exit)(struct probesd_unwinder *unwinder, int32_t pid);
    /* Changes were lost, so each process is read from /proc again when it is next needed. */
    void (*note_loss)(struct probesd_unwinder *unwinder);

    /* May come out of order, as soon as a mapping is known: opens its file while the process is
     * likely to be alive, in case that is deleted or in a container. */
    void (*prefetch)(struct probesd_unwinder *unwinder, const struct probesd_mapping *mapping);

    /* Returns the kernel's frames and then the user's, inlined ones included. They live until the
     * next call of the service with this unwinder. */
    const struct probesd_stack *(*unwind)(struct probesd_unwinder *unwinder,
                                          const struct probesd_sample *sample);
    /* For a stack that is written later, such as that of a thread that blocks: a copy that lives
     * until it is released, which must be before destroy. Equal stacks share one copy. */
    const struct probesd_stack *(*keep)(struct probesd_unwinder *unwinder,
                                        const struct probesd_stack *stack);
    void (*release)(struct probesd_unwinder *unwinder, const struct probesd_stack *kept);
};

static inline const struct probesd_unwinder_service *
probesd_unwinding(struct probesd_source *source)
{
    return (const struct probesd_unwinder_service *)probesd_get_service(source, "unwinder", 1);
}

#endif
