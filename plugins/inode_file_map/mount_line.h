/* A line of /proc/self/mountinfo. */
#ifndef PROBESD_PLUGINS_MOUNT_LINE_H
#define PROBESD_PLUGINS_MOUNT_LINE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct mount_line {
    uint64_t id;
    uint64_t device;
    char *path;
    char *type;
    char *options; /* the filesystem's, as the kernel has escaped them */
} MountLine;

/* Leaves `mount` alone if it fails. */
bool mount_line_parse(const char *line, MountLine *mount);
void mount_line_clear(MountLine *mount);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MountLine, mount_line_clear)

#endif
