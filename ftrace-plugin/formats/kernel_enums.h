/* The values of the enums that a format file names without resolving them. */
#ifndef PROBESD_FTRACE_FORMATS_KERNEL_ENUMS_H
#define PROBESD_FTRACE_FORMATS_KERNEL_ENUMS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct kernel_enums KernelEnums;

/* Returns NULL unless `directory` is the running kernel's tracefs. Its BTF is read when a name
 * first needs it. */
KernelEnums *kernel_enums_new(int directory);
void kernel_enums_free(KernelEnums *enums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelEnums, kernel_enums_free)

/* `group` is the event's, and tells which modules to look in. `enums` is NULL for another machine's
 * kernel, of which only the values that never change are known. */
bool kernel_enums_find(KernelEnums *enums, const char *group, const char *name, uint64_t *value);

#endif
