#include "reader/index.h"

#include "lib/error.h"
#include "reader/decompress.h"
#include "reader/facts.h"

#include <malloc.h>

enum {
    MAX_CPU_CURSORS = 1 << 16,
    MAX_SEQUENCES = 1 << 18,
    MAX_INDEX_SIZE = 512 << 20,
    WEIGHING_STEP = 4 << 20,
};

struct sequence {
    uint32_t id;
    struct interned *interned;
    GHashTable *earlier_ids;
    uint64_t generation; /* changes where an extent has to end */
    bool has_begun;
    bool has_state;
    GHashTable *cpu_cursors; /* the latest for each CPU */
    /* Of the other records, in the block that is being indexed. */
    struct cursor *cursor;
};

/* The block that is being indexed. It is made only if a cursor needs it. */
struct visit {
    struct wire stored;
    bool is_compressed;
    struct block *block;
    struct sequence *sequence; /* of the latest packet */
    uint32_t offset;           /* likewise */
    GPtrArray *sequences;      /* those that have a `cursor` */
};

static size_t heap_size(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void free_sequence(void *data)
{
    struct sequence *sequence = data;

    interned_unref(sequence->interned);
    g_clear_pointer(&sequence->earlier_ids, g_hash_table_unref);
    g_hash_table_unref(sequence->cpu_cursors);
    g_free(sequence);
}

static void release_state(void *interned)
{
    interned_unref(interned);
}

bool trace_index_init(struct trace_index *index, const struct reader_input *input, GError **error)
{
    *index =
        (struct trace_index){.stacks = stack_pool_new(),
                             .clocks = clock_table_new(),
                             .scheduled = g_ptr_array_new(),
                             .kept_states = g_ptr_array_new_with_free_func(release_state),
                             .on_packet = input->on_packet,
                             .on_packet_data = input->data,
                             .sequences = g_hash_table_new_full(NULL, NULL, NULL, free_sequence),
                             .heap_at_start = heap_size()};
    facts_init(&index->facts);
    index->types = type_table_new(&index->facts);
    return trace_input_init(&index->input, input, &index->status, error);
}

void trace_index_clear(struct trace_index *index)
{
    g_hash_table_unref(index->sequences);
    g_ptr_array_unref(index->scheduled);
    g_ptr_array_unref(index->kept_states);
    g_hash_table_unref(index->clocks);
    stack_pool_free(index->stacks);
    type_table_free(index->types);
    facts_clear(&index->facts);
    trace_input_clear(&index->input);
}

static void schedule(struct trace_index *index, struct cursor *cursor)
{
    if (!cursor->is_scheduled)
        g_ptr_array_add(index->scheduled, cursor);
    cursor->is_scheduled = true;
}

static gboolean close_cursor(void *cpu G_GNUC_UNUSED, void *cursor, void *index)
{
    ((struct cursor *)cursor)->is_closed = true;
    schedule(index, cursor);
    return true;
}

static void close_sequence(void *id G_GNUC_UNUSED, void *sequence, void *index)
{
    g_hash_table_foreach_remove(((struct sequence *)sequence)->cpu_cursors, close_cursor, index);
}

void trace_index_close(struct trace_index *index)
{
    g_hash_table_foreach(index->sequences, close_sequence, index);
}

static struct sequence *sequence_of(struct trace_index *index, uint32_t id)
{
    struct sequence *sequence = g_hash_table_lookup(index->sequences, GUINT_TO_POINTER(id));

    if (!sequence) {
        sequence = g_new(struct sequence, 1);
        *sequence = (struct sequence){
            .id = id, .interned = interned_new(), .cpu_cursors = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(index->sequences, GUINT_TO_POINTER(id), sequence);
    }
    return sequence;
}

static void replace_state(struct sequence *sequence, struct interned *interned)
{
    interned_unref(sequence->interned);
    sequence->interned = interned;
    sequence->generation++;
}

/* Returns false for a packet that Perfetto would skip, since what it relies on is lost. */
static bool follow_state(struct trace_index *index, struct sequence *sequence,
                         const struct packet *packet)
{
    /* Perfetto sets the flag on the first packet of every sequence. */
    index->has_dropped_packets |= packet->follows_drop && sequence->has_begun;
    sequence->has_begun = true;
    sequence->has_state = packet->clears_state || (sequence->has_state && !packet->follows_drop);
    if (packet->needs_state && !sequence->has_state) {
        sequence->generation++;
        return false;
    }
    if (packet->clears_state) {
        interned_share(sequence->interned, &sequence->earlier_ids);
        replace_state(sequence, interned_new());
    }
    if (packet->defaults.at)
        replace_state(sequence,
                      interned_with_defaults(sequence->interned, index->stacks, packet->defaults));
    if (wire_size(packet->interned) > MAX_DESCRIPTION_SIZE)
        index->status.unreadable_packets++;
    else if (packet->interned.at)
        interned_add(sequence->interned, index->stacks, packet->interned);
    return true;
}

static void add_to_cursor(struct trace_index *index, struct visit *visit, struct cursor *cursor,
                          uint64_t start)
{
    const struct sequence *sequence = visit->sequence;

    if (!visit->block)
        visit->block = block_new(&index->input, visit->stored, visit->is_compressed);
    if (!cursor->last || cursor->last->block != visit->block ||
        cursor->generation != sequence->generation) {
        cursor_add_extent(cursor, visit->block, sequence->interned, visit->offset);
        if (!index->input.is_stream)
            g_ptr_array_add(index->kept_states, interned_ref(sequence->interned));
    }
    cursor->generation = sequence->generation;
    cursor->last->count++;
    cursor->start = MIN(cursor->start, start);
    if (index->input.is_stream && start != NO_TIME)
        index->latest_start = MAX(index->latest_start, clock_convert(cursor->clock, start));
    schedule(index, cursor);
}

static bool add_bundle(struct trace_index *index, struct visit *visit, struct wire bytes)
{
    struct sequence *sequence = visit->sequence;
    struct bundle bundle;

    if (!bundle_parse(bytes, 0, &bundle)) {
        sequence->generation++;
        return false;
    }
    type_table_learn(index->types, bundle.descriptors);
    struct clock_readings *clock = clock_table_find(index->clocks, bundle.clock, sequence->id);
    if (clock && bundle.has_clock_pair)
        clock_add_reading(clock, bundle.ftrace_time, bundle.boot_time);

    const uint64_t event_time = bundle_first_event_time(&bundle);
    const uint64_t row_time = bundle_first_row_time(&bundle);
    struct cursor *cursor =
        g_hash_table_lookup(sequence->cpu_cursors, GUINT_TO_POINTER(bundle.cpu));
    /* Time goes back where files were joined in another order than they were written. */
    if (!cursor || event_time < cursor->last_event_time || row_time < cursor->last_row_time) {
        if (cursor)
            close_cursor(NULL, cursor, index);
        cursor = cursor_new(sequence->id, bundle.cpu, index->cursor_count++);
        cursor->clock = clock;
        cursor->starts_with_loss = bundle.follows_loss;
        cursor->first_previous_end = bundle.previous_end;
        g_hash_table_insert(sequence->cpu_cursors, GUINT_TO_POINTER(bundle.cpu), cursor);
        index->cpu_cursor_count++;
    }
    if (event_time != NO_TIME)
        cursor->last_event_time = event_time;
    if (row_time != NO_TIME)
        cursor->last_row_time = row_time;
    add_to_cursor(index, visit, cursor, MIN(event_time, row_time));
    if (cursor->last->count <= G_N_ELEMENTS(cursor->last->run_sizes))
        cursor->last->run_sizes[cursor->last->count - 1] = bundle.first_run_size;
    return true;
}

static void add_record(struct trace_index *index, struct visit *visit, const struct packet *packet)
{
    struct sequence *sequence = visit->sequence;
    const uint32_t clock_id = packet->clock ? packet->clock : sequence->interned->clock;

    /* The SDK's clocks count from the packet before. */
    if (clock_id >= CLOCK_ID_SEQUENCE) {
        index->status.sdk_events++;
        sequence->generation++;
        return;
    }
    struct clock_readings *clock = clock_table_find(index->clocks, clock_id, 0);
    struct cursor *cursor = sequence->cursor;
    if (!cursor)
        g_ptr_array_add(visit->sequences, sequence);
    if (!cursor || cursor->clock != clock || cursor->generation != sequence->generation) {
        cursor = sequence->cursor = cursor_new(sequence->id, NO_CPU, index->cursor_count++);
        cursor->clock = clock;
        cursor->is_closed = true;
    }
    add_to_cursor(index, visit, cursor, packet->time);
}

static void add_packet(struct trace_index *index, struct visit *visit, const struct packet *packet)
{
    bool is_readable = !index->on_packet || index->on_packet(index->on_packet_data, packet->whole);

    if (!visit->sequence || visit->sequence->id != packet->sequence)
        visit->sequence = sequence_of(index, packet->sequence);
    if (index->input.is_stream && packet->complete_until > index->complete_until) {
        index->complete_until = packet->complete_until;
        index->unmarked_size = 0;
    }
    if (follow_state(index, visit->sequence, packet)) {
        if (packet->has_facts)
            is_readable &= facts_learn(&index->facts, index->clocks, packet);
        if (packet->bundle.at)
            is_readable &= add_bundle(index, visit, packet->bundle);
        if (packet->record_field)
            add_record(index, visit, packet);
    }
    index->status.unreadable_packets += !is_readable;
}

/* A small file that is compressed well can describe any amount. Asking the allocator covers every
 * kind of description, and leaves out those that only repeat. */
static bool check_limits(struct trace_index *index, size_t packet_size, GError **error)
{
    const size_t limit = MAX_INDEX_SIZE + (index->input.is_stream ? (size_t)STREAM_WINDOW : 0);

    if (index->cpu_cursor_count > MAX_CPU_CURSORS ||
        g_hash_table_size(index->sequences) > MAX_SEQUENCES)
        return fail(error, EIO,
                    "the trace has more than %d sequences, or %d separate runs of a CPU's events",
                    MAX_SEQUENCES, MAX_CPU_CURSORS);
    if ((index->unweighed_size += packet_size) < WEIGHING_STEP)
        return true;
    index->unweighed_size = 0;
    return heap_size() <= index->heap_at_start + limit ||
           fail(error, EIO,
                "the trace's threads, tracks and symbols would take more than %d MiB of memory",
                MAX_INDEX_SIZE >> 20);
}

static bool add_block(struct trace_index *index, struct wire stored, GBytes *decompressed,
                      GError **error);

static void end_record_cursors(struct visit *visit)
{
    for (guint i = 0; i < visit->sequences->len; i++)
        ((struct sequence *)visit->sequences->pdata[i])->cursor = NULL;
    g_ptr_array_set_size(visit->sequences, 0);
}

static bool add_compressed(struct trace_index *index, struct visit *visit, struct wire frame,
                           const struct packet *packet, GError **error)
{
    g_autoptr(GBytes) frames = visit->is_compressed ? NULL : decompress_packet(packet);

    end_record_cursors(visit);
    index->status.unreadable_packets += !frames;
    return !frames || add_block(index, frame, frames, error);
}

static bool add_block(struct trace_index *index, struct wire stored, GBytes *decompressed,
                      GError **error)
{
    g_autoptr(GPtrArray) sequences = g_ptr_array_new();
    struct visit visit = {.stored = stored, .is_compressed = decompressed, .sequences = sequences};
    struct wire frames = decompressed ? wire_of_bytes(decompressed) : stored;
    const uint8_t *const start = frames.at;
    bool goes_on = true;
    struct packet packet;
    struct wire bytes;

    for (const uint8_t *at = start; goes_on && frame_take(&frames, &bytes); at = frames.at) {
        visit.offset = (uint32_t)(at - start);
        index->status.packet_count++;
        if (!packet_parse(bytes, &packet))
            index->status.unreadable_packets++;
        else if (packet.compression_field)
            goes_on = add_compressed(index, &visit, (struct wire){at, frames.at}, &packet, error);
        else
            add_packet(index, &visit, &packet);
        goes_on = goes_on && check_limits(index, wire_size(bytes), error);
    }
    index->status.unreadable_packets += goes_on && frames.at != frames.end;
    end_record_cursors(&visit);
    g_clear_pointer(&visit.block, block_unref);
    return goes_on;
}

/* Without marks, what lies half a window back in the stream is taken to be complete. */
static void slide_window(struct trace_index *index)
{
    if ((index->unmarked_size += wire_size(index->input.run)) < STREAM_WINDOW / 2)
        return;
    index->unmarked_size = 0;
    index->complete_until = MAX(index->complete_until, index->window_start);
    index->window_start = index->latest_start + 1;
}

bool trace_index_read(struct trace_index *index, bool waits, GError **error)
{
    struct trace_input *input = &index->input;

    for (const uint64_t before = index->complete_until; index->complete_until == before;) {
        if (!trace_input_read(input, waits, error) || !add_block(index, input->run, NULL, error))
            return false;
        if (input->is_stream)
            slide_window(index);
        if (input->has_ended) {
            trace_index_close(index);
            facts_finish(&index->facts, index->has_dropped_packets);
            index->complete_until = NO_TIME;
        } else if (!wire_size(input->run)) {
            return true;
        }
    }
    index->facts.states = meanings_thread_states(index->types->meanings);
    return true;
}
