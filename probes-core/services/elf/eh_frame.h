/* A file's .eh_frame. Only its index is kept in memory, and each function's entry is read and
 * checked as it is needed: libdw would load the whole section, and trusts what it says. */
#ifndef PROBESD_SERVICES_ELF_EH_FRAME_H
#define PROBESD_SERVICES_ELF_EH_FRAME_H

#include "services/elf/elf_file.h"

#include <elfutils/libdw.h>

struct eh_frame;

/* Returns NULL if the file has none. */
struct eh_frame *eh_frame_read(const ElfFile *file);
void eh_frame_free(struct eh_frame *eh_frame);
size_t eh_frame_memory(const struct eh_frame *eh_frame);

/* `frame` lives until the call returns. `function` is where the code of its entry begins. */
typedef void frame_fn(void *data, Dwarf_Frame *frame, uint64_t function);

/* Calls `use` with the rules for `address`, unless there are none. */
bool eh_frame_find(const struct eh_frame *eh_frame, const struct elf_layout *layout, int fd,
                   uint64_t address, frame_fn *use, void *data);

#endif
