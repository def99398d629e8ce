#include "output/stacks.h"

#include "output/writer.h"

enum {
    /* For the sequence flags, and the tag and the length of the interned data. */
    FRAMING_ROOM = 32
};

struct interner *writer_interner(struct probesd_writer *writer)
{
    struct interner **interner = &writer_of(writer)->interner;

    if (UNLIKELY(!*interner))
        *interner = interner_new();
    interner_enter_epoch(*interner, writer->epoch);
    return *interner;
}

void end_preparing_packet(struct probesd_writer *writer)
{
    if (writer->host->end_packet(writer))
        writer_of(writer)->packets--;
}

static uint64_t intern(struct probesd_writer *writer, const struct probesd_stack *stack,
                       size_t *new_size)
{
    struct interner *interner = writer_interner(writer);
    const uint64_t id = interner_add_stack(interner, stack);

    *new_size = interner_pending_size(interner);
    return id;
}

static const uint8_t *take_interned(struct probesd_writer *writer, size_t *size)
{
    return interner_take_pending(writer_interner(writer), size);
}

/* What is new depends on the epoch, which is known only once the packet is open. If that does not
 * fit, the packet is left empty and a larger one is begun. */
static uint64_t begin_packet(struct probesd_writer *writer, size_t room,
                             const struct probesd_stack *stack)
{
    for (size_t size = 0;; end_preparing_packet(writer)) {
        const uint32_t epoch = writer->epoch;

        if (!writer->host->begin_packet(writer, room + size + FRAMING_ROOM))
            return 0;
        const uint64_t id = intern(writer, stack, &size);
        if (!probesd_has_room(writer, room + size + FRAMING_ROOM))
            continue;
        const uint8_t *fields = take_interned(writer, &size);
        if (size)
            probesd_put_bytes(writer, PACKET_INTERNED_DATA, fields, size);
        /* Perfetto's ring may drop the start of an epoch. This flag has it skip the rest. */
        if (id && epoch == writer->epoch && writer_of(writer)->isolates_chunks)
            probesd_put_uint(writer, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
        return id;
    }
}

const struct probesd_stack_service stack_service = {
    .size = sizeof stack_service,
    .begin_packet = begin_packet,
    .intern = intern,
    .take_interned = take_interned,
};
