#include "process_stats/stat_file.h"

#include "lib/clock.h"
#include "lib/text_file.h"

#include <unistd.h>

/* As proc(5) numbers them. */
enum {
    NAME_COLUMN = 2,
    MINOR_FAULTS_COLUMN = 10,
    MAJOR_FAULTS_COLUMN = 12,
    USER_COLUMN = 14,
    KERNEL_COLUMN = 15,
    START_COLUMN = 22,
};

static bool read_column(const char *after_name, int column, uint64_t *number)
{
    const char *at = after_name;

    for (int i = NAME_COLUMN; at && i < column; i++)
        at = strchr(at + 1, ' ');
    /* A number that nothing follows may have been cut. */
    return next_number(&at, number) && *at;
}

static bool read_ticks(const char *after_name, int column, uint64_t *nanoseconds)
{
    if (!read_column(after_name, column, nanoseconds))
        return false;
    *nanoseconds *= NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return true;
}

bool stat_file_read(GString *text, int proc, int32_t pid, struct stat_file *stat)
{
    /* The name may itself hold spaces and parentheses. */
    const char *after_name = text_read(text, proc, "%d/stat", pid) ? strrchr(text->str, ')') : NULL;

    if (!read_ticks(after_name, START_COLUMN, &stat->start_ns))
        return false;
    stat->start_ns =
        (uint64_t)MAX((int64_t)stat->start_ns - time_namespace_offset(CLOCK_BOOTTIME), 0);
    return read_column(after_name, MINOR_FAULTS_COLUMN, &stat->minor_faults) &&
           read_column(after_name, MAJOR_FAULTS_COLUMN, &stat->major_faults) &&
           read_ticks(after_name, USER_COLUMN, &stat->user_ns) &&
           read_ticks(after_name, KERNEL_COLUMN, &stat->kernel_ns);
}
