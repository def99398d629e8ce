#include "traced/shared_memory_writer.h"

#include "lib/frame.h"
#include "lib/message_init.h"
#include "output/descriptions.h"

#include <probesd/writer.h>

enum {
    /* A slot holds a header, and then fragments of packets, each after its length. */
    FRAGMENT_COUNT_BITS = 10,
    MAX_FRAGMENTS = (1 << FRAGMENT_COUNT_BITS) - 1,
    FIRST_IS_CONTINUED = 1 << FRAGMENT_COUNT_BITS,
    LAST_CONTINUES = 2 << FRAGMENT_COUNT_BITS,
    LONGEST_LENGTH = 3,

    INLINE_SLOT_SIZE = 32 * 1024 - 8,
    /* Repeating more would push too many events out of a ring. */
    MAX_DESCRIPTIONS_SIZE = 256 * 1024,
    SLOTS_IN_A_COMMIT = 16,
    SHORTEST_NAP_US = 200,
    LONGEST_NAP_US = 20000,
};

struct slot_header {
    uint32_t number; /* counts up for each writer */
    uint16_t writer;
    uint16_t fragments; /* their count, and the two flags */
};

struct sequence {
    uint16_t writer; /* 0 until it is used */
    uint32_t slots;
};

struct shm_writer {
    struct channel *channel;
    atomic_bool is_cancelled;
    struct descriptions *descriptions;
    atomic_bool must_repeat;
    GArray *sequences; /* by our sequence id */
    size_t filled_count;
    Traced__Commit__Chunk filled[SLOTS_IN_A_COMMIT];
    uint8_t inline_slot[INLINE_SLOT_SIZE];
};

/* How far a run of packets has been copied. */
struct progress {
    const uint8_t *packets;
    size_t size;
    size_t offset;          /* of the next packet */
    const uint8_t *payload; /* what is left of the packet in hand */
    size_t payload_size;
    bool is_within_packet;
};

struct shm_writer *shm_writer_new(struct channel *channel)
{
    struct shm_writer *writer = g_new0(struct shm_writer, 1);

    writer->channel = channel;
    writer->descriptions = descriptions_new(MAX_DESCRIPTIONS_SIZE, false);
    writer->sequences = g_array_new(false, true, sizeof(struct sequence));
    return writer;
}

void shm_writer_free(struct shm_writer *writer)
{
    for (guint i = 0; i < writer->sequences->len; i++)
        atomic_store(
            &writer->channel
                 ->writers_in_use[g_array_index(writer->sequences, struct sequence, i).writer],
            false);
    descriptions_free(writer->descriptions);
    g_array_unref(writer->sequences);
    g_free(writer);
}

void shm_writer_cancel(struct shm_writer *writer)
{
    atomic_store(&writer->is_cancelled, true);
}

/* Numbers are reused as late as possible. Returns 0 while all are taken. */
static uint16_t claim_writer(struct channel *channel)
{
    for (size_t i = 0; i < G_N_ELEMENTS(channel->writers_in_use); i++) {
        const uint16_t id =
            atomic_fetch_add(&channel->next_writer, 1) % G_N_ELEMENTS(channel->writers_in_use);

        if (id && !atomic_exchange(&channel->writers_in_use[id], true))
            return id;
    }
    return 0;
}

static struct sequence *sequence_of(struct shm_writer *writer, uint32_t id)
{
    g_array_set_size(writer->sequences, MAX(writer->sequences->len, id + 1));
    return &g_array_index(writer->sequences, struct sequence, id);
}

static bool commit(struct shm_writer *writer)
{
    Traced__Commit__Chunk *list[SLOTS_IN_A_COMMIT];
    const Traced__Commit commit = {MESSAGE_OF(traced__commit), .n_chunks = writer->filled_count,
                                   .chunks = list};

    for (size_t i = 0; i < writer->filled_count; i++)
        list[i] = &writer->filled[i];
    if (writer->filled_count)
        link_tell(writer->channel->link, "CommitData", &commit.base);
    writer->filled_count = 0;
    return link_drain(writer->channel->link, &writer->is_cancelled);
}

static bool try_for_slot(struct shm_writer *writer, struct sequence *sequence, size_t wanted,
                         struct slot *slot)
{
    struct channel *channel = writer->channel;

    if (!sequence->writer && !(sequence->writer = claim_writer(channel)))
        return false;
    *slot = (struct slot){.bytes = writer->inline_slot, .size = sizeof writer->inline_slot};
    return !channel->memory || shared_memory_take(channel->memory, wanted, slot);
}

/* The service does not say when it has freed a page. */
static bool wait_for_slot(struct shm_writer *writer, struct sequence *sequence, size_t wanted,
                          struct slot *slot)
{
    for (gulong nap_us = SHORTEST_NAP_US; !try_for_slot(writer, sequence, wanted, slot);
         nap_us = MIN(2 * nap_us, LONGEST_NAP_US)) {
        if (!commit(writer))
            return false;
        g_usleep(nap_us);
    }
    return true;
}

static bool has_payload(struct progress *progress)
{
    const void *packet;
    size_t size;

    if (progress->payload_size)
        return true;
    if (next_frame(progress->packets, progress->size, &progress->offset, &packet, &size) <= 0)
        return false;
    progress->payload = packet;
    progress->payload_size = size;
    return size != 0;
}

/* Returns how much of the slot it used. */
static size_t fill_slot(const struct slot *slot, struct sequence *sequence,
                        struct progress *progress)
{
    uint8_t *const end = slot->bytes + slot->size;
    uint8_t *at = slot->bytes + sizeof(struct slot_header);
    unsigned flags = progress->is_within_packet ? FIRST_IS_CONTINUED : 0;
    unsigned count = 0;

    for (; count < MAX_FRAGMENTS && end - at > LONGEST_LENGTH && has_payload(progress); count++) {
        const size_t size = MIN(progress->payload_size, (size_t)(end - at) - LONGEST_LENGTH);

        at = mempcpy(probesd_encode_varint(at, size), progress->payload, size);
        progress->payload += size;
        progress->payload_size -= size;
        progress->is_within_packet = progress->payload_size != 0;
    }
    flags |= progress->is_within_packet ? LAST_CONTINUES : 0;
    const struct slot_header header = {sequence->slots++, sequence->writer,
                                       (uint16_t)(count | flags)};
    memcpy(slot->bytes, &header, sizeof header);
    return (size_t)(at - slot->bytes);
}

/* On the chunk's sequence, and to its buffer. */
static void send_packets(struct shm_writer *writer, const struct chunk *chunk,
                         const uint8_t *packets, size_t size)
{
    struct shared_memory *memory = writer->channel->memory;
    struct sequence *sequence = sequence_of(writer, chunk->sequence_id);
    struct progress progress = {.packets = packets, .size = size};

    while (!atomic_load(&writer->is_cancelled) && has_payload(&progress)) {
        const size_t wanted = sizeof(struct slot_header) + LONGEST_LENGTH +
                              (size_t)(packets + size - progress.payload);
        struct slot slot;

        if (!wait_for_slot(writer, sequence, wanted, &slot))
            return;
        const size_t used = fill_slot(&slot, sequence, &progress);
        writer->filled[writer->filled_count++] =
            (Traced__Commit__Chunk){MESSAGE_OF(traced__commit__chunk),
                                    PRESENT(page, slot.page),
                                    PRESENT(index, 0),
                                    PRESENT(buffer, chunk->buffer),
                                    .has_data = !memory,
                                    .data = {used, slot.bytes}};
        if (memory)
            shared_memory_complete(memory, &slot);
        if (!memory || writer->filled_count == SLOTS_IN_A_COMMIT)
            commit(writer);
    }
    commit(writer);
}

void shm_writer_deliver(void *data, const struct chunk *chunk)
{
    struct shm_writer *writer = data;

    send_packets(writer, chunk, chunk->bytes, chunk->size);
    if (chunk->is_from_loop)
        descriptions_take(writer->descriptions, chunk, 0, NULL);
    if (chunk->ends_flush && atomic_exchange(&writer->must_repeat, false)) {
        g_autoptr(GByteArray) packets = g_byte_array_new();

        descriptions_copy(writer->descriptions, packets);
        send_packets(writer, chunk, packets->data, packets->len);
    }
}

void shm_writer_repeat_descriptions(struct shm_writer *writer)
{
    atomic_store(&writer->must_repeat, true);
}
