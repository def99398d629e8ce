/* /proc/PID/stat. */
#ifndef PROBESD_PROCESS_STATS_STAT_FILE_H
#define PROBESD_PROCESS_STATS_STAT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct stat_file {
    uint64_t user_ns;
    uint64_t kernel_ns;
    uint64_t start_ns; /* by the kernel's boot clock */
    uint64_t minor_faults;
    uint64_t major_faults;
};

/* `text` is scratch space. */
bool stat_file_read(GString *text, int proc, int32_t pid, struct stat_file *stat);

#endif
