/* The stack service: callstacks that a writer stores once and then refers to by id. Perfetto draws
 * them as flame graphs. */
#ifndef PROBESD_STACKS_H
#define PROBESD_STACKS_H

#include <probesd/host.h>

/* Frames beyond this many are left out, and the stack is marked as truncated. */
#define PROBESD_MAX_FRAMES 512
/* The function of the root frame of a stack whose outer frames are missing. */
#define PROBESD_TRUNCATED "[truncated]"

enum probesd_frame_kind {
    PROBESD_FRAME_NATIVE = 1,
    PROBESD_FRAME_KERNEL = 2,
    PROBESD_FRAME_INTERPRETED = 3,
    PROBESD_FRAME_JIT = 4
};

/* Whatever is unknown is NULL or 0. This struct never grows. */
struct probesd_frame {
    const char *function;
    const char *module; /* the path of the program or library */
    const char *source_file;
    const uint8_t *build_id;
    uint64_t address; /* within the module, as its ELF file counts */
    /* Services set this, to spare the host from reading the rest. Set it to 0 in a frame that you
     * make or change. */
    uint64_t digest;
    uint32_t line;
    uint16_t build_id_size;
    uint16_t kind;
};

/* This struct never grows. */
struct probesd_stack {
    const struct probesd_frame *frames; /* the innermost comes first */
    uint32_t count;
    uint32_t is_truncated; /* the host then adds the root frame PROBESD_TRUNCATED */
};

/* An id is a callstack_iid, for the open packet alone; 0 stands for no stack. The host writes a
 * stack again whenever its first copy may be missing from the file. */
struct probesd_stack_service {
    uint32_t size;

    /* [writer; between packets] Like begin_packet, for a packet that has one stack and no other
     * interned data. Always follow it with end_packet. The packet is open if writer->cursor is
     * not NULL. */
    uint64_t (*begin_packet)(struct probesd_writer *writer, size_t room,
                             const struct probesd_stack *stack);

    /* The other two are for a packet that has several stacks, or interned data of its own.
     *
     * [writer; in a packet] Returns the stack's id, and writes nothing. Sets `new_size` to the
     * number of bytes that take_interned would now return, for which the packet must keep room. */
    uint64_t (*intern)(struct probesd_writer *writer, const struct probesd_stack *stack,
                       size_t *new_size);
    /* [writer; in a packet] Returns the fields of InternedData that are new since the last call.
     * Put them in this packet's one interned_data. They live until the next call of the service. */
    const uint8_t *(*take_interned)(struct probesd_writer *writer, size_t *size);
};

static inline const struct probesd_stack_service *probesd_stacks(struct probesd_source *source)
{
    return (const struct probesd_stack_service *)probesd_get_service(source, "stacks", 1);
}

#endif
