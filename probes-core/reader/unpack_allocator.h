/* For protobuf-c, whose own allocator makes a lack of memory look like a damaged message. What it
 * gives may be freed without it. */
#ifndef PROBESD_READER_UNPACK_ALLOCATOR_H
#define PROBESD_READER_UNPACK_ALLOCATOR_H

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

static inline void *unpack_allocate(void *data G_GNUC_UNUSED, size_t size)
{
    return g_malloc(MAX(size, 1));
}

static inline void unpack_free(void *data G_GNUC_UNUSED, void *memory)
{
    g_free(memory);
}

#define UNPACK_ALLOCATOR (&(ProtobufCAllocator){unpack_allocate, unpack_free, NULL})

#endif
