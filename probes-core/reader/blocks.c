#include "reader/blocks.h"

#include "lib/error.h"
#include "reader/bundle.h"
#include "reader/decompress.h"

enum {
    MAX_LOADED_SIZE = 1 << 30
};

struct block *block_new(struct trace_input *input, struct wire frames, bool is_compressed)
{
    struct block *block = g_rc_box_new(struct block);

    *block = (struct block){.input = input,
                            .offset = input->run_offset + (uint64_t)(frames.at - input->run.at),
                            .size = (uint32_t)wire_size(frames),
                            .is_compressed = is_compressed,
                            .stored = input->is_stream ? g_bytes_new(frames.at, wire_size(frames))
                                                       : NULL};
    return block;
}

struct block *block_ref(struct block *block)
{
    return g_rc_box_acquire(block);
}

static void clear_block(void *block)
{
    g_bytes_unref(((struct block *)block)->stored);
}

void block_unref(struct block *block)
{
    g_rc_box_release_full(block, clear_block);
}

static int compare_places(const void *left, const void *right)
{
    const struct packet_place *first = left;
    const struct packet_place *second = right;

    if (first->sequence != second->sequence)
        return first->sequence < second->sequence ? -1 : 1;
    if (first->cpu != second->cpu)
        return first->cpu < second->cpu ? -1 : 1;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

/* Made once for all who read the block, so that none has to walk over the others' packets. */
static GArray *list_places(struct wire frames)
{
    GArray *places = g_array_new(false, false, sizeof(struct packet_place));
    const uint8_t *const start = frames.at;
    struct packet packet;
    struct wire bytes;

    for (uint32_t offset = 0; frame_take(&frames, &bytes); offset = (uint32_t)(frames.at - start)) {
        if (!packet_parse(bytes, &packet) || packet.compression_field)
            continue;
        if (packet.bundle.at)
            g_array_append_vals(
                places, &(struct packet_place){packet.sequence, bundle_cpu(packet.bundle), offset},
                1);
        if (packet.record_field)
            g_array_append_vals(places, &(struct packet_place){packet.sequence, NO_CPU, offset}, 1);
    }
    g_array_sort(places, compare_places);
    return places;
}

static GBytes *read_frames(const struct block *block, GError **error)
{
    g_autoptr(GBytes) stored =
        block->stored ? g_bytes_ref(block->stored)
                      : trace_input_reread(block->input, block->offset, block->size, error);
    struct packet packet;
    struct wire bytes;

    if (!stored || !block->is_compressed)
        return g_steal_pointer(&stored);
    struct wire frame = wire_of_bytes(stored);
    GBytes *frames = frame_take(&frame, &bytes) && packet_parse(bytes, &packet)
                         ? decompress_packet(&packet)
                         : NULL;
    if (!frames)
        fail(error, EIO, "%s changed while it was being read", block->input->name);
    return frames;
}

bool block_load(struct block *block, GError **error)
{
    if (!block->users) {
        if (block->input->loaded_size > MAX_LOADED_SIZE)
            return fail(error, EIO, "putting %s in order would take more than %d MiB of memory",
                        block->input->name, MAX_LOADED_SIZE >> 20);
        if (!(block->frames = read_frames(block, error)))
            return false;
        block->places = list_places(wire_of_bytes(block->frames));
        block->input->loaded_size += g_bytes_get_size(block->frames);
    }
    block_ref(block)->users++;
    return true;
}

void block_unload(struct block *block)
{
    if (!--block->users) {
        block->input->loaded_size -= g_bytes_get_size(block->frames);
        g_clear_pointer(&block->frames, g_bytes_unref);
        g_clear_pointer(&block->places, g_array_unref);
    }
    block_unref(block);
}

guint block_find_place(const struct block *block, struct packet_place place)
{
    guint low = 0;

    for (guint high = block->places->len; low < high;) {
        const guint middle = (low + high) / 2;

        if (compare_places(&g_array_index(block->places, struct packet_place, middle), &place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct wire block_packet_at(const struct block *block, guint position)
{
    struct wire frames = wire_of_bytes(block->frames);
    struct wire packet = {0};

    frames.at += g_array_index(block->places, struct packet_place, position).offset;
    frame_take(&frames, &packet);
    return packet;
}
