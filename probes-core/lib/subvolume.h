/* The subvolumes of a btrfs filesystem share one device and repeat each other's inode numbers. Its
 * own events name a file by fsid, root_objectid and ino instead. */
#ifndef PROBESD_LIB_SUBVOLUME_H
#define PROBESD_LIB_SUBVOLUME_H

#include <stdint.h>

/* What stands for the device of such a file, in topics and traces. No real device is as large. It
 * takes the first 4 bytes of the fsid. */
static inline uint64_t subvolume_device(const uint8_t *fsid, uint64_t root)
{
    const uint32_t filesystem =
        (uint32_t)fsid[0] << 24 | (uint32_t)fsid[1] << 16 | (uint32_t)fsid[2] << 8 | fsid[3];

    return (uint64_t)(filesystem | 1U << 31) << 32 | (uint32_t)root;
}

#endif
