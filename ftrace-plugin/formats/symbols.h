/* The kernel's functions, from kallsyms. A symbol's id starts at 1; 0 is none. */
#ifndef PROBESD_FTRACE_FORMATS_SYMBOLS_H
#define PROBESD_FTRACE_FORMATS_SYMBOLS_H

#include "lib/error.h"

#include <stdint.h>
#include <stdio.h>

/* With the terminator, as in the kernel. */
#define LONGEST_SYMBOL 512
/* How much symbols_read asks for at a time. */
#define SYMBOLS_BLOCK_SIZE ((size_t)32 * 1024)

struct symbols;

/* Fails with EPERM if the kernel showed every address as zero, with EFBIG, and with EIO. */
struct symbols *symbols_read(FILE *kallsyms, GError **error);
void symbols_free(struct symbols *symbols);

uint32_t symbols_count(const struct symbols *symbols);
uint32_t symbols_find(const struct symbols *symbols, uint64_t address);
const char *symbol_name(const struct symbols *symbols, uint32_t id);
uint64_t symbol_address(const struct symbols *symbols, uint32_t id);

#endif
