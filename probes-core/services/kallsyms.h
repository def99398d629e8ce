/* The functions of one reading of kallsyms, in the order of their addresses. */
#ifndef PROBESD_SERVICES_KALLSYMS_H
#define PROBESD_SERVICES_KALLSYMS_H

#include "lib/error.h"

#include <probesd/kernel_symbols.h>

struct kallsyms;

enum kallsyms_part {
    KALLSYMS_ALL,
    KALLSYMS_LOADABLE, /* only what has a module's name beside it */
};

/* Fails with EPERM if the kernel showed every address as zero, with EFBIG, and with EIO. */
struct kallsyms *kallsyms_read(probesd_read_fn *read, void *data, enum kallsyms_part part,
                               GError **error);
struct kallsyms *kallsyms_read_running(enum kallsyms_part part, GError **error);
struct kallsyms *kallsyms_ref(struct kallsyms *table);
/* Takes NULL too. */
void kallsyms_unref(struct kallsyms *table);

/* Also the highest id. */
uint32_t kallsyms_count(const struct kallsyms *table);
uint64_t kallsyms_lowest_address(const struct kallsyms *table);
/* Sets `is_loadable` to whether the symbol is not of the kernel's own image. */
bool kallsyms_find(const struct kallsyms *table, uint64_t address,
                   struct probesd_kernel_symbol *symbol, bool *is_loadable);

#endif
