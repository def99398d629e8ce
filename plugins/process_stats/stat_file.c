#include "process_stats/stat_file.h"

#include "lib/text_file.h"

#include <unistd.h>

/* As proc(5) numbers them. */
enum {
    NAME_COLUMN = 2,
    USER_COLUMN = 14,
    KERNEL_COLUMN = 15,
    START_COLUMN = 22,
};

static bool read_ticks(const char *after_name, int column, uint64_t *nanoseconds)
{
    const char *at = after_name;

    for (int i = NAME_COLUMN; at && i < column; i++)
        at = strchr(at + 1, ' ');
    /* A number that nothing follows may have been cut. */
    if (!next_number(&at, nanoseconds) || !*at)
        return false;
    *nanoseconds *= 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    return true;
}

bool stat_file_read(GString *text, int proc, int32_t pid, struct stat_file *stat)
{
    /* The name may itself hold spaces and parentheses. */
    const char *after_name = text_read(text, proc, "%d/stat", pid) ? strrchr(text->str, ')') : NULL;

    return read_ticks(after_name, USER_COLUMN, &stat->user_ns) &&
           read_ticks(after_name, KERNEL_COLUMN, &stat->kernel_ns) &&
           read_ticks(after_name, START_COLUMN, &stat->start_ns);
}
