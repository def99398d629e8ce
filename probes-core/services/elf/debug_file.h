/* Finds the files that hold what has been stripped from a program. It never uses the network. */
#ifndef PROBESD_SERVICES_ELF_DEBUG_FILE_H
#define PROBESD_SERVICES_ELF_DEBUG_FILE_H

#include "services/elf/elf_file.h"

/* Where a file is, as its process sees it. */
struct file_place {
    const char *root; /* such as "/proc/PID/root"; or "" for ours, which is always tried too */
    const char *path;
};

/* Each returns NULL if there is none. */

/* By build id, or else by .gnu_debuglink. */
ElfFile *debug_file_find(const ElfFile *file, const struct file_place *place);
/* The debug information that `file` shares with others, which its .gnu_debugaltlink names. */
ElfFile *debug_file_find_shared(const ElfFile *file, const struct file_place *place);
/* The symbol table in .gnu_debugdata, known as MiniDebugInfo. */
ElfFile *debug_file_unpack(const ElfFile *file);

#endif
