#include "inode_file_map/mount_line.h"

#include "lib/text_file.h"

#include <sys/sysmacros.h>

/* "ID PARENT MAJOR:MINOR ROOT PATH OPTIONS... - TYPE SOURCE OPTIONS" */
bool mount_line_parse(const char *line, MountLine *mount)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const char *separator = strstr(line, " - ");
    const char *numbers = g_strv_length(words) > 4 ? words[2] : NULL;
    uint64_t id;
    uint64_t major;
    uint64_t minor;

    /* The kernel escapes in octal, so no path of its own ends in a backslash. */
    if (!separator || !next_number(&(const char *){line}, &id) || !next_number(&numbers, &major) ||
        *numbers++ != ':' || !next_number(&numbers, &minor) || g_str_has_suffix(words[4], "\\"))
        return false;
    *mount = (MountLine){.id = id,
                         .device = makedev((unsigned)major, (unsigned)minor),
                         .path = g_strcompress(words[4]),
                         .type = g_strndup(separator + 3, strcspn(separator + 3, " ")),
                         .options = g_strdup(strrchr(line, ' ') + 1)};
    return true;
}

void mount_line_clear(MountLine *mount)
{
    g_free(mount->path);
    g_free(mount->type);
    g_free(mount->options);
}
