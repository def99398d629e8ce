/* Events name a file of an overlay by its inode in one of the layers. */
#ifndef PROBESD_INODE_FILE_MAP_OVERLAY_H
#define PROBESD_INODE_FILE_MAP_OVERLAY_H

#include "inode_file_map/mount_line.h"

/* Where an overlay shows the file that has `path` in a layer. Returns NULL if none of `mounts`, an
 * array of MountLine, does so, or if several do. */
char *overlay_path(const GArray *mounts, const char *path);

#endif
