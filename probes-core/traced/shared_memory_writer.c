#include "traced/shared_memory_writer.h"

#include "lib/message_init.h"
#include "output/writer.h"

enum {
    /* A slot holds a header, and then fragments of packets, each after its length. */
    FRAGMENT_COUNT_BITS = 10,
    MAX_FRAGMENTS = (1 << FRAGMENT_COUNT_BITS) - 1,
    FIRST_IS_CONTINUED = 1 << FRAGMENT_COUNT_BITS,
    LAST_CONTINUES = 2 << FRAGMENT_COUNT_BITS,
    LONGEST_LENGTH = 3,

    INLINE_SLOT_SIZE = 32 * 1024 - 8,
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

struct courier {
    struct route *route;
    atomic_bool is_cancelled;
    GArray *sequences; /* by our sequence id */
    size_t filled_count;
    Traced__Commit__Chunk filled[SLOTS_IN_A_COMMIT];
    uint8_t inline_slot[INLINE_SLOT_SIZE];
};

/* How far a chunk has been copied. */
struct progress {
    struct chunk_walk walk;
    const uint8_t *payload; /* what is left of the packet in hand */
    size_t payload_size;
    bool is_within_packet;
};

struct courier *courier_new(struct route *route)
{
    struct courier *courier = g_new0(struct courier, 1);

    courier->route = route;
    courier->sequences = g_array_new(false, true, sizeof(struct sequence));
    return courier;
}

void courier_free(struct courier *courier)
{
    for (guint i = 0; i < courier->sequences->len; i++)
        atomic_store(
            &courier->route
                 ->writers_in_use[g_array_index(courier->sequences, struct sequence, i).writer],
            false);
    g_array_unref(courier->sequences);
    g_free(courier);
}

void courier_cancel(struct courier *courier)
{
    atomic_store(&courier->is_cancelled, true);
}

/* Numbers are reused as late as possible. Returns 0 while all are taken. */
static uint16_t claim_writer(struct route *route)
{
    for (size_t i = 0; i < G_N_ELEMENTS(route->writers_in_use); i++) {
        const uint16_t writer =
            atomic_fetch_add(&route->next_writer, 1) % G_N_ELEMENTS(route->writers_in_use);

        if (writer && !atomic_exchange(&route->writers_in_use[writer], true))
            return writer;
    }
    return 0;
}

static struct sequence *sequence_of(struct courier *courier, uint32_t id)
{
    g_array_set_size(courier->sequences, MAX(courier->sequences->len, id + 1));
    return &g_array_index(courier->sequences, struct sequence, id);
}

static bool commit(struct courier *courier)
{
    Traced__Commit__Chunk *list[SLOTS_IN_A_COMMIT];
    const Traced__Commit commit = {MESSAGE_OF(traced__commit), .n_chunks = courier->filled_count,
                                   .chunks = list};

    for (size_t i = 0; i < courier->filled_count; i++)
        list[i] = &courier->filled[i];
    if (courier->filled_count)
        link_tell(courier->route->link, "CommitData", &commit.base);
    courier->filled_count = 0;
    return link_drain(courier->route->link, &courier->is_cancelled);
}

static bool try_for_slot(struct courier *courier, struct sequence *sequence, size_t wanted,
                         struct slot *slot)
{
    struct route *route = courier->route;

    if (!sequence->writer && !(sequence->writer = claim_writer(route)))
        return false;
    *slot = (struct slot){.bytes = courier->inline_slot, .size = sizeof courier->inline_slot};
    return !route->memory || shared_memory_take(route->memory, wanted, slot);
}

/* The service does not say when it has freed a page. */
static bool wait_for_slot(struct courier *courier, struct sequence *sequence, size_t wanted,
                          struct slot *slot)
{
    for (gulong nap_us = SHORTEST_NAP_US; !try_for_slot(courier, sequence, wanted, slot);
         nap_us = MIN(2 * nap_us, LONGEST_NAP_US)) {
        if (!commit(courier))
            return false;
        g_usleep(nap_us);
    }
    return true;
}

/* The service sets the sequence id itself, and takes an empty packet for a fault. */
static bool has_payload(struct progress *progress)
{
    while (!progress->payload_size)
        if (!chunk_next_payload(&progress->walk, &progress->payload, &progress->payload_size))
            return false;
    return true;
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

void courier_deliver(void *data, const struct chunk *chunk)
{
    struct courier *courier = data;
    struct shared_memory *memory = courier->route->memory;
    struct sequence *sequence = sequence_of(courier, chunk->sequence_id);
    struct progress progress = {.walk = chunk_walk_begin(chunk)};

    while (!atomic_load(&courier->is_cancelled) && has_payload(&progress)) {
        const size_t wanted = sizeof(struct slot_header) + LONGEST_LENGTH +
                              (size_t)(chunk->bytes + chunk->size - progress.payload);
        struct slot slot;

        if (!wait_for_slot(courier, sequence, wanted, &slot))
            return;
        const size_t used = fill_slot(&slot, sequence, &progress);
        courier->filled[courier->filled_count++] =
            (Traced__Commit__Chunk){MESSAGE_OF(traced__commit__chunk),
                                    PRESENT(page, slot.page),
                                    PRESENT(index, 0),
                                    PRESENT(buffer, chunk->buffer),
                                    .has_data = !memory,
                                    .data = {used, slot.bytes}};
        if (memory)
            shared_memory_complete(memory, &slot);
        if (!memory || courier->filled_count == SLOTS_IN_A_COMMIT)
            commit(courier);
    }
    commit(courier);
}
