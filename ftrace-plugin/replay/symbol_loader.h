/* Reads a trace.dat's copy of kallsyms on a thread of its own. For a short recording that takes
 * longer than all the rest, so it begins before anyone knows whether the symbols are needed. */
#ifndef PROBESD_FTRACE_REPLAY_SYMBOL_LOADER_H
#define PROBESD_FTRACE_REPLAY_SYMBOL_LOADER_H

#include "replay/decompressor.h"

#include <probesd/kernel_symbols.h>

struct symbol_loader;

/* The table is the `stored_size` bytes at `offset`. If they are compressed, they decompress to the
 * table's size in four bytes and then the table. */
struct symbol_loader *symbol_loader_start(const struct probesd_kernel_symbol_service *kallsyms,
                                          int fd, uint64_t offset, uint64_t stored_size,
                                          enum compression compression);
/* Each frees the loader. `reason` completes "it ...". */
struct probesd_kernel_symbols *symbol_loader_finish(struct symbol_loader *loader,
                                                    const char **reason);
void symbol_loader_cancel(struct symbol_loader *loader);

#endif
