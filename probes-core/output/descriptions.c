#include "output/descriptions.h"

#include "lib/frame.h"
#include "lib/message_init.h"
#include "trace.pb-c.h"

struct description {
    GList link;
    GBytes *key;    /* equal for two of which one is enough */
    GBytes *packet; /* with its frame */
    uint64_t file_number;
    bool is_about_machine;
};

struct descriptions {
    GHashTable *by_key;
    GQueue about_machine; /* in both, the one that was seen last is last */
    GQueue about_others;
    size_t size;
    size_t max_size;
    bool keeps_times;
};

static void free_description(void *data)
{
    struct description *description = data;

    g_bytes_unref(description->key);
    g_bytes_unref(description->packet);
    g_free(description);
}

struct descriptions *descriptions_new(size_t max_size, bool keeps_times)
{
    struct descriptions *descriptions = g_new0(struct descriptions, 1);

    descriptions->by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, free_description);
    descriptions->max_size = max_size;
    descriptions->keeps_times = keeps_times;
    return descriptions;
}

void descriptions_free(struct descriptions *descriptions)
{
    g_hash_table_unref(descriptions->by_key);
    g_free(descriptions);
}

static GQueue *queue_of(struct descriptions *descriptions, const struct description *description)
{
    return description->is_about_machine ? &descriptions->about_machine
                                         : &descriptions->about_others;
}

static void drop(struct descriptions *descriptions, struct description *description)
{
    descriptions->size -= g_bytes_get_size(description->packet);
    g_queue_unlink(queue_of(descriptions, description), &description->link);
    g_hash_table_remove(descriptions->by_key, description->key);
}

static GBytes *pack(Pftrace__Packet *packet)
{
    const Pftrace__Trace trace = {MESSAGE_OF(pftrace__trace), .n_packet = 1, .packet = &packet};
    uint8_t *bytes = g_malloc(pftrace__trace__get_packed_size(&trace));

    return g_bytes_new_take(bytes, pftrace__trace__pack(&trace, bytes));
}

static void append(GByteArray *packets, GBytes *packet)
{
    g_byte_array_append(packets, g_bytes_get_data(packet, NULL), (guint)g_bytes_get_size(packet));
}

/* Returns NULL for another kind of packet. A copy leaves out the flags of its sequence. */
static struct description *description_of(const Pftrace__Packet *packet, bool keeps_time)
{
    Pftrace__Packet copy = {MESSAGE_OF(pftrace__packet),
                            .process_tree = packet->process_tree,
                            .inode_file_map = packet->inode_file_map,
                            .ftrace_scope = packet->ftrace_scope,
                            .machine_names = packet->machine_names,
                            .system_info = packet->system_info,
                            .cpu_info = packet->cpu_info};

    if (!pftrace__packet__get_packed_size(&copy) && !packet->clock_snapshot)
        return NULL;
    struct description *description = g_new(struct description, 1);
    *description =
        (struct description){.link.data = description,
                             .key = pack(&copy), /* so only the latest clock snapshot is kept */
                             .is_about_machine = !copy.process_tree && !copy.inode_file_map};
    copy.clock_snapshot = packet->clock_snapshot;
    copy.has_sequence_id = packet->has_sequence_id;
    copy.sequence_id = packet->sequence_id;
    copy.has_timestamp = keeps_time && packet->has_timestamp;
    copy.timestamp = packet->timestamp;
    description->packet = pack(&copy);
    return description;
}

static void keep(struct descriptions *descriptions, struct description *description,
                 GByteArray *news)
{
    struct description *earlier = g_hash_table_lookup(descriptions->by_key, description->key);

    if (earlier)
        drop(descriptions, earlier);
    else if (news)
        append(news, description->packet);
    g_hash_table_insert(descriptions->by_key, description->key, description);
    g_queue_push_tail_link(queue_of(descriptions, description), &description->link);
    descriptions->size += g_bytes_get_size(description->packet);
    while (descriptions->size > descriptions->max_size && descriptions->about_others.head)
        drop(descriptions, descriptions->about_others.head->data);
}

bool descriptions_take(struct descriptions *descriptions, const struct chunk *chunk,
                       uint64_t file_number, GByteArray *news)
{
    bool has_events = false;
    const void *bytes;
    size_t size;

    for (size_t offset = 0; next_frame(chunk->bytes, chunk->size, &offset, &bytes, &size) > 0;) {
        Pftrace__Packet *packet = pftrace__packet__unpack(NULL, size, bytes);
        struct description *description =
            packet ? description_of(packet, descriptions->keeps_times) : NULL;

        if (description) {
            description->file_number = file_number;
            keep(descriptions, description, news);
        }
        has_events |= !packet || (!description && packet->has_timestamp);
        pftrace__packet__free_unpacked(packet, NULL);
    }
    return has_events;
}

static void expire(struct descriptions *descriptions, const GQueue *queue, uint64_t file_number)
{
    while (queue->head &&
           ((const struct description *)queue->head->data)->file_number <= file_number)
        drop(descriptions, queue->head->data);
}

void descriptions_expire(struct descriptions *descriptions, uint64_t file_number)
{
    expire(descriptions, &descriptions->about_machine, file_number);
    expire(descriptions, &descriptions->about_others, file_number);
}

void descriptions_copy(const struct descriptions *descriptions, GByteArray *packets)
{
    const GQueue *const queues[] = {&descriptions->about_machine, &descriptions->about_others};

    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
        for (const GList *link = queues[i]->head; link; link = link->next)
            append(packets, ((const struct description *)link->data)->packet);
}
