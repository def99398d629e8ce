/* The table of functions that Go's runtime uses, and that stripping therefore leaves. This reads
 * those of Go 1.18 and later, for 64-bit machines. */
#ifndef PROBESD_SERVICES_ELF_GO_TABLE_H
#define PROBESD_SERVICES_ELF_GO_TABLE_H

#include "services/elf/elf_file.h"

struct go_table;

struct go_function {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_outermost;
    bool switches_stack;
    uint32_t frame_sizes; /* where go_frame_size finds them */
};

/* Returns NULL if the file has none. */
struct go_table *go_table_read(const ElfFile *file);
void go_table_free(struct go_table *table);
size_t go_table_memory(const struct go_table *table);

uint32_t go_function_count(const struct go_table *table);
bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far the function has moved the stack pointer when it is at `address`. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
                   uint64_t address, int32_t *size);

#endif
