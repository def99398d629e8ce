#include "lib/clock.h"

#include "lib/files.h"

#include <fcntl.h>

enum {
    /* A smaller change in the difference between two clocks is only the error of reading them. */
    MIN_SUSPEND_NS = 1000000,
    READINGS = 3,
};

static int64_t monotonic_offset;
static int64_t boot_offset;

/* A line is "NAME SECONDS NANOSECONDS". */
static int64_t parse_offset(const char *text, const char *name)
{
    const char *line = text ? strstr(text, name) : NULL;
    char *rest;

    if (!line)
        return 0;
    const int64_t seconds = g_ascii_strtoll(line + strlen(name), &rest, 10);
    return seconds * (int64_t)NS_PER_SECOND + g_ascii_strtoll(rest, NULL, 10);
}

/* At load, so that reading a clock needs no test. A namespace's offsets never change. */
__attribute__((constructor)) static void read_offsets(void)
{
    g_autofree char *own = g_file_read_link("/proc/self/ns/time", NULL);
    g_autofree char *described = g_file_read_link("/proc/self/ns/time_for_children", NULL);
    g_autofree char *text =
        g_strcmp0(own, described) == 0 ? file_read(AT_FDCWD, "/proc/self/timens_offsets") : NULL;

    monotonic_offset = parse_offset(text, "monotonic");
    boot_offset = parse_offset(text, "boottime");
}

int64_t time_namespace_offset(clockid_t clock)
{
    return clock == CLOCK_BOOTTIME                                    ? boot_offset
           : clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ? monotonic_offset
                                                                      : 0;
}

void update_suspended_time(uint64_t *suspended)
{
    uint64_t least = UINT64_MAX;

    /* Each reading is too high by the time between the two calls. */
    for (int i = 0; i < READINGS; i++) {
        const uint64_t monotonic = kernel_clock_ns(CLOCK_MONOTONIC);
        const uint64_t reading = trace_time() - monotonic;

        least = MIN(least, reading);
    }
    if (least > *suspended + MIN_SUSPEND_NS)
        *suspended = least;
}
