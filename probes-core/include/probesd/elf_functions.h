/* The ELF function service: the functions of a program or a library, from its symbol tables, its
 * separate debug file, its MiniDebugInfo or Go's own table. */
#ifndef PROBESD_ELF_FUNCTIONS_H
#define PROBESD_ELF_FUNCTIONS_H

#include <probesd/host.h>

enum probesd_elf_function_flag {
    /* It only picks one of several functions when a program starts (STT_GNU_IFUNC). */
    PROBESD_FUNCTION_IS_INDIRECT = 1 << 0,
    /* A version of the symbol that only old programs are bound to. */
    PROBESD_FUNCTION_IS_OLD_VERSION = 1 << 1,
    PROBESD_FUNCTION_IS_LOCAL = 1 << 2,
    /* The file has Go code, whose runtime moves stacks and so cannot bear a return probe. */
    PROBESD_FUNCTION_IS_IN_GO_PROGRAM = 1 << 3
};

/* It and its strings live until the callback returns. */
struct probesd_elf_function {
    uint32_t size;
    uint32_t flags;
    const char *symbol; /* without a version */
    const char *name;   /* demangled, without parameters or Rust's hash; or else the symbol */
    uint64_t file_offset;
    uint64_t code_size; /* or 0 */
};

typedef void probesd_elf_function_fn(void *data, const struct probesd_elf_function *function);

struct probesd_elf_function_service {
    uint32_t size;

    /* [any] Calls `visit` for each function of the open file, in the order of their addresses, and
     * once for each of a function's symbols. `path` says where to look for a debug file. Returns 0,
     * or -ENOEXEC if it is not an ELF file. */
    int (*for_each)(int fd, const char *path, probesd_elf_function_fn *visit, void *data);
};

static inline const struct probesd_elf_function_service *
probesd_elf_functions(struct probesd_source *source)
{
    return (const struct probesd_elf_function_service *)probesd_get_service(source, "elf-functions",
                                                                            1);
}

#endif
