#include "reader/cursor.h"

#include "reader/reordering.h"

struct timed_packet {
    uint64_t time;
    struct wire bytes;
};

struct cursor *cursor_new(uint32_t sequence, uint32_t cpu, uint32_t serial)
{
    struct cursor *cursor = g_new(struct cursor, 1);

    *cursor = (struct cursor){
        .sequence = sequence, .cpu = cpu, .rank = (uint64_t)cpu << 32 | serial, .start = NO_TIME};
    return cursor;
}

void cursor_unload(struct cursor *cursor)
{
    g_clear_pointer(&cursor->packets, g_array_unref);
    if (cursor->is_loaded)
        block_unload(cursor->first->block);
    cursor->is_loaded = false;
}

static void drop_extent(struct cursor *cursor)
{
    struct extent *extent = cursor->first;

    cursor_unload(cursor);
    cursor->first = extent->next;
    if (!cursor->first)
        cursor->last = NULL;
    block_unref(extent->block);
    interned_unref(extent->interned);
    g_free(extent);
}

void cursor_free(struct cursor *cursor)
{
    while (cursor->first)
        drop_extent(cursor);
    g_clear_pointer(&cursor->timeline, cpu_timeline_free);
    g_clear_pointer(&cursor->reordering, reordering_free);
    g_free(cursor);
}

void cursor_add_extent(struct cursor *cursor, struct block *block, struct interned *interned,
                       uint32_t offset)
{
    struct extent *extent = g_new(struct extent, 1);

    *extent = (struct extent){
        .block = block_ref(block), .interned = interned_ref(interned), .offset = offset};
    *(cursor->last ? &cursor->last->next : &cursor->first) = extent;
    cursor->last = extent;
}

/* Loads the first extent's block, and gives the position of its first place. */
static bool load(struct cursor *cursor, struct cursor_context *context, guint *position)
{
    const struct extent *extent = cursor->first;

    if (context->error || !block_load(extent->block, &context->error))
        return false;
    cursor->is_loaded = true;
    *position = block_find_place(
        extent->block, (struct packet_place){cursor->sequence, cursor->cpu, extent->offset});
    return true;
}

static bool add_bundle(struct cursor *cursor, struct cursor_context *context)
{
    while (cursor->first && (cursor->is_loaded || load(cursor, context, &cursor->position))) {
        struct extent *extent = cursor->first;
        struct held_bundle held = {.block = extent->block, .interned = extent->interned};
        struct packet packet;
        const uint32_t run_size =
            extent->taken < G_N_ELEMENTS(extent->run_sizes) ? extent->run_sizes[extent->taken] : 0;

        /* The places run out, or fail to parse, only if the file has changed since it was indexed.
         */
        if (extent->taken == extent->count || cursor->position == extent->block->places->len) {
            drop_extent(cursor);
        } else if (packet_parse(block_packet_at(extent->block, cursor->position++), &packet) &&
                   bundle_parse(packet.bundle, run_size, &held.bundle)) {
            held.clock = clock_table_find(context->clocks, held.bundle.clock, cursor->sequence);
            cpu_timeline_add(cursor->timeline, &held);
            extent->taken++;
            return true;
        }
    }
    return false;
}

static uint64_t advance_events(struct cursor *cursor, struct cursor_context *context)
{
    if (!cursor->timeline)
        cursor->timeline = cpu_timeline_new(&context->timelines);
    for (bool has_ended = false; cursor->batch.next == cursor->batch.end;) {
        cursor->batch = cpu_timeline_read(cursor->timeline);
        if (cursor->batch.next != cursor->batch.end || add_bundle(cursor, context))
            continue;
        if (has_ended || context->error)
            return NO_TIME;
        if (cursor->is_closed) {
            cpu_timeline_end(cursor->timeline);
            has_ended = true;
        } else if (cpu_timeline_catch_up(cursor->timeline) >= context->timelines.complete_until) {
            return NO_TIME;
        }
    }
    cursor->event = cursor->batch.next++;
    return cursor->event->time;
}

static uint64_t advance_reordered(struct cursor *cursor, struct cursor_context *context)
{
    bool has_run_out = false;

    if (!cursor->reordering)
        cursor->reordering = reordering_new(cursor->clock);
    while (!(cursor->event = reordering_take(cursor->reordering, has_run_out))) {
        if (has_run_out)
            return NO_TIME;
        has_run_out = advance_events(cursor, context) == NO_TIME;
        if (!has_run_out && !reordering_hold(cursor->reordering, cursor->event))
            break;
    }
    return cursor->event->time;
}

static int compare_packets(const void *left, const void *right)
{
    const uint64_t first = ((const struct timed_packet *)left)->time;
    const uint64_t second = ((const struct timed_packet *)right)->time;

    return (first > second) - (first < second);
}

/* They may have been written in any order. */
static bool list_packets(struct cursor *cursor, struct cursor_context *context)
{
    const struct extent *extent = cursor->first;
    struct timed_packet timed = {0};
    bool is_sorted = true;
    struct packet packet;
    guint position;

    if (!load(cursor, context, &position))
        return false;
    cursor->packets = g_array_sized_new(false, false, sizeof timed, extent->count);
    for (; cursor->packets->len < extent->count && position < extent->block->places->len;
         position++) {
        timed.bytes = block_packet_at(extent->block, position);
        packet_parse(timed.bytes, &packet);
        const uint64_t time = clock_convert(cursor->clock, packet.time);
        is_sorted &= time >= timed.time;
        timed.time = time;
        g_array_append_val(cursor->packets, timed);
    }
    if (!is_sorted)
        g_array_sort(cursor->packets, compare_packets);
    return true;
}

static const struct timed_packet *peek_packet(struct cursor *cursor, struct cursor_context *context)
{
    return (cursor->packets || list_packets(cursor, context)) &&
                   cursor->position < cursor->packets->len
               ? &g_array_index(cursor->packets, struct timed_packet, cursor->position)
               : NULL;
}

uint64_t cursor_advance_slowly(struct cursor *cursor, struct cursor_context *context)
{
    if (cursor->cpu != NO_CPU)
        return (cursor->clock ? advance_reordered : advance_events)(cursor, context);
    const struct timed_packet *next = peek_packet(cursor, context);
    return next ? next->time : NO_TIME;
}

uint64_t cursor_resumes_at(struct cursor *cursor)
{
    return cursor->is_closed ? NO_TIME : cpu_timeline_catch_up(cursor->timeline);
}

struct wire cursor_take_packet(struct cursor *cursor, struct cursor_context *context)
{
    const struct timed_packet *next = peek_packet(cursor, context);

    cursor->position++;
    return next ? next->bytes : (struct wire){0};
}
