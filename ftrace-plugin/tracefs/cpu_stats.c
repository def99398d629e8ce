#include "tracefs/cpu_stats.h"

#include "lib/files.h"

static const char *value_of(char **lines, const char *key)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key))
            return *lines + strlen(key);
    return "0";
}

static uint64_t count_of(char **lines, const char *key)
{
    return g_ascii_strtoull(value_of(lines, key), NULL, 10);
}

bool cpu_stats_read(int directory, int cpu, struct cpu_stats *stats)
{
    g_autofree char *path = g_strdup_printf("per_cpu/cpu%d/stats", cpu);
    g_auto(GStrv) lines = file_read_lines(directory, path);
    const int cause = errno;

    *stats = (struct cpu_stats){
        .entries = count_of(lines, "entries:"),
        .overrun = count_of(lines, "overrun:"),
        .commit_overrun = count_of(lines, "commit overrun:"),
        .bytes = count_of(lines, "bytes:"),
        .dropped = count_of(lines, "dropped events:"),
        .read = count_of(lines, "read events:"),
        .oldest_seconds = g_ascii_strtod(value_of(lines, "oldest event ts:"), NULL),
        .now_seconds = g_ascii_strtod(value_of(lines, "now ts:"), NULL),
    };
    errno = cause;
    return *lines != NULL;
}
