/* The kernel symbol service: the names of the kernel's functions, from kallsyms. */
#ifndef PROBESD_KERNEL_SYMBOLS_H
#define PROBESD_KERNEL_SYMBOLS_H

#include <probesd/stacks.h>

/* Of a name with its terminator, as in the kernel. */
#define PROBESD_MAX_SYMBOL_SIZE 512

/* A table, which any number of threads may use at once. */
struct probesd_kernel_symbols;

/* This struct never grows. */
struct probesd_kernel_symbol {
    const char *name; /* lives until the table is closed */
    uint64_t address; /* where the function begins; never write it to a trace */
    /* Stands for this symbol alone while the table is open. Ids start at 1 and are dense, and code
     * that is loaded later gets higher ones. */
    uint64_t id;
};

/* Returns the number of bytes read, 0 at the end, or -1 with errno set. */
typedef ptrdiff_t probesd_read_fn(void *data, char *bytes, size_t size);

/* All are [any]. On failure, `reason` is set to a constant text that completes "kallsyms ...". */
struct probesd_kernel_symbol_service {
    uint32_t size;

    /* The running kernel's table, or NULL. The first call in a process takes about 50 ms, so call
     * it in setup, and only if there will be addresses to name. */
    struct probesd_kernel_symbols *(*open)(const char **reason);
    /* A recorded kernel's table, from the text of its kallsyms; or NULL. */
    struct probesd_kernel_symbols *(*parse)(probesd_read_fn *read, void *data, const char **reason);
    /* Takes NULL too. */
    void (*close)(struct probesd_kernel_symbols *symbols);

    /* Finds the function that holds `address`. Modules and BPF programs are found too, also those
     * that were loaded after open. */
    bool (*find)(struct probesd_kernel_symbols *symbols, uint64_t address,
                 struct probesd_kernel_symbol *symbol);
    /* Notices code that has been unloaded. Call it before each batch of addresses; it costs nothing
     * until a module or a BPF program has been asked for, and a few microseconds after that. When
     * the result differs from the last, forget what find has answered. */
    uint32_t (*refresh)(struct probesd_kernel_symbols *symbols);
    /* Fills in a frame for each of `count` addresses, of which all but the first are return
     * addresses. The frames hold no address. `symbols` may be NULL, for frames without names. */
    void (*get_frames)(struct probesd_kernel_symbols *symbols, const uint64_t *addresses,
                       size_t count, struct probesd_frame *frames);
    /* The address of the first function, which tells where a 32-bit kernel's memory begins. */
    uint64_t (*lowest_address)(const struct probesd_kernel_symbols *symbols);
};

static inline const struct probesd_kernel_symbol_service *
probesd_kallsyms(struct probesd_source *source)
{
    return (const struct probesd_kernel_symbol_service *)probesd_get_service(source,
                                                                             "kernel-symbols", 1);
}

#endif
