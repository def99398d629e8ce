/* The files that processes run code from, and the tables that have been read from them. */
#ifndef PROBESD_SERVICES_UNWIND_MODULES_H
#define PROBESD_SERVICES_UNWIND_MODULES_H

#include "services/elf/debug_info.h"
#include "services/elf/eh_frame.h"
#include "services/elf/symbol_table.h"

#include <probesd/unwinder.h>

struct modules;

/* Any may be NULL. */
struct module_tables {
    struct elf_layout *layout;
    struct eh_frame *eh_frame;
    struct symbol_table *symbols;
    struct debug_info *debug_info;
};

/* A file is kept open only while a live process maps it, so that no unmount ever fails for it. */
struct module {
    uint64_t id; /* never used again */
    char *path;
    int fd;      /* or -1 */
    int32_t pid; /* whose root it was last found under, or 0 for ours */
    struct module_tables tables;

    /* The rest is for modules.c. */
    struct modules *owner;
    uint64_t key;
    uint64_t inode;
    uint64_t generation;
    uint64_t version; /* of its contents; 0 until it has been opened */
    uint32_t references;
    uint32_t holds;
    uint32_t prefetches; /* holds for mappings that are yet to come */
    bool has_tables;
    int64_t used_at;
};

struct modules *modules_new(void);
/* All references must be gone. */
void modules_free(struct modules *modules);

/* Returns a reference, or NULL for memory that has no file. If the process is gone, the file is
 * looked for as each of `relatives` sees it. That list ends with 0. */
struct module *modules_get(struct modules *modules, const struct probesd_mapping *mapping,
                           const int32_t *relatives);
void modules_prefetch(struct modules *modules, const struct probesd_mapping *mapping);
void modules_drop_prefetches(struct modules *modules);
/* How much more memory tables may take. */
size_t modules_room(const struct modules *modules);
/* Frees the tables of idle modules, if they take much memory. */
void modules_trim(struct modules *modules);

void module_ref(struct module *module);
void module_unref(struct module *module);
/* A hold keeps the file open. A reference from modules_get comes with one. */
void module_hold(struct module *module);
void module_release(struct module *module);
/* Adds a hold, after opening the file and reading its tables if need be. Fails if the file cannot
 * be opened, or has been written to. */
bool module_use(struct module *module);

#endif
