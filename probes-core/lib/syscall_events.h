/* The kernel names a call's events after its function, and so after its history: stat is newstat.
 */
#ifndef PROBESD_LIB_SYSCALL_EVENTS_H
#define PROBESD_LIB_SYSCALL_EVENTS_H

#include <glib.h>

/* The names that a call's events may have, the likeliest first. Free it with g_strfreev. */
static inline GStrv syscall_event_names(const char *call)
{
    static const char *const affixes[][2] = {
        {"new", ""}, {"", ""}, {"", "64"}, {"", "_64"}, {"arm64_", ""}};
    GStrv names = g_new0(char *, G_N_ELEMENTS(affixes) + 1);

    for (size_t i = 0; i < G_N_ELEMENTS(affixes); i++)
        names[i] = g_strconcat(affixes[i][0], strcmp(call, "umount2") == 0 ? "umount" : call,
                               affixes[i][1], NULL);
    return names;
}

#endif
