/* Source lines and inlined calls, from a file's DWARF. */
#ifndef PROBESD_SERVICES_ELF_DEBUG_INFO_H
#define PROBESD_SERVICES_ELF_DEBUG_INFO_H

#include "services/elf/debug_file.h"

#define MAX_INLINED 32

struct debug_info;

/* The strings may be NULL, and live as long as the debug_info. */
struct source_frame {
    const char *symbol;
    const char *directory; /* that a relative file is in */
    const char *file;
    uint32_t line;
};

/* Takes the file. Returns NULL if it has no DWARF, here or in a debug file, of at most `room`
 * bytes. */
struct debug_info *debug_info_read(ElfFile *file, const struct file_place *place, size_t room);
void debug_info_free(struct debug_info *info);
/* It grows as more of the program is asked for. */
size_t debug_info_memory(const struct debug_info *info);

/* Gives the calls that were inlined at `address`, the innermost first, and then the function that
 * holds them. Returns how many frames that is. Reads no more units once `room` is 0. */
size_t debug_info_find(struct debug_info *info, uint64_t address, size_t room,
                       struct source_frame frames[MAX_INLINED]);

#endif
