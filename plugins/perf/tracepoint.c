#include "perf/tracepoint.h"

#include "lib/files.h"
#include "lib/text_file.h"
#include "lib/tracefs.h"

#include <unistd.h>

bool tracepoint_find(const char *name, const char *field, struct tracepoint *found, GError **error)
{
    if (!strpbrk(name, "/:"))
        return fail(error, EINVAL,
                    "the tracepoint \"%s\" needs its group, as in sched/sched_switch", name);
    const int tracefs = tracefs_open("", TRACEFS_TO_READ, error);

    if (tracefs < 0)
        return false;
    g_autofree char *path = g_strdelimit(g_strconcat("events/", name, "/format", NULL), ":", '/');
    g_autofree char *format = strstr(name, "..") ? NULL : file_read(tracefs, path);
    close(tracefs);

    const char *id = format ? find_line(format, "ID:") : NULL;
    if (!id || !next_number(&id, &found->id))
        return fail(error, EINVAL,
                    "this kernel has no tracepoint \"%s\"; see probesd --list-events", name);
    if (!field)
        return true;

    g_autofree char *declaration = g_strconcat(" ", field, ";\toffset:", NULL);
    const char *at = strstr(format, declaration);
    uint64_t offset;
    at = at ? at + strlen(declaration) : NULL;
    if (!next_number(&at, &offset))
        return fail(error, ENOTSUP, "this kernel's %s has no field %s", name, field);
    found->field_offset = (uint32_t)offset;
    return true;
}
