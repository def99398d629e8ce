#include "encode/bundle.h"

#include "trace_fields.h"

enum {
    BUNDLE_FRAMING = 128
};

static void forget_epoch(struct encoder *encoder)
{
    u64_map_clear(&encoder->interned);
    encoder->epoch = encoder->writer->epoch;
    memset((void *)encoder->ready, 0, encoder->table->id_count * sizeof *encoder->ready);
    memset(encoder->is_described, false, encoder->table->id_count);
    memset(encoder->symbols, 0, sizeof encoder->symbols);
    seen_ids_forget(&encoder->seen);
    /* A thread is noted when its header is made. */
    encoder->header.high_time = UINT64_MAX;
}

uint64_t on_host_clock(const struct encoder *encoder, uint64_t time)
{
    const struct clock_link *clock = &encoder->setup.clock;

    return MAX(time, atomic_load(&encoder->setup.window->begin)) - clock->trace_time +
           clock->boot_time;
}

void report_events(struct encoder *encoder)
{
    probesd_count_events(encoder->writer, encoder->event_count - encoder->reported_events,
                         on_host_clock(encoder, encoder->last_time + 1));
    encoder->reported_events = encoder->event_count;
}

/* Returns the start of the bundle, or NULL if the output has no room. */
static uint8_t *begin_bundle(struct encoder *encoder, size_t room)
{
    struct probesd_writer *writer = encoder->writer;
    const struct clock_link *clock = &encoder->setup.clock;
    const uint64_t cpu = (uint64_t)encoder->setup.cpu;

    report_events(encoder);
    if (encoder->is_blocked ||
        !probesd_begin_packet(writer, MIN(room + BUNDLE_FRAMING, PROBESD_MAX_PACKET_SIZE))) {
        encoder->is_blocked = true;
        return NULL;
    }
    if (writer->epoch != encoder->epoch)
        forget_epoch(encoder);
    uint8_t *bundle = probesd_begin_nested(writer, PACKET_FTRACE_EVENTS);
    probesd_put_uint(writer, BUNDLE_CPU, cpu);
    probesd_put_uint(writer, BUNDLE_PREVIOUS_BUNDLE_END_TIMESTAMP, encoder->previous_end);
    if (encoder->follows_loss)
        probesd_put_uint(writer, BUNDLE_LOST_EVENTS, true);
    encoder->follows_loss = false;
    if (clock->perfetto_id)
        probesd_put_uint(writer, BUNDLE_FTRACE_CLOCK, clock->perfetto_id);
    if (clock->needs_pair) {
        /* Perfetto skips a pair that equals the one before, even from another sequence. */
        probesd_put_uint(writer, BUNDLE_FTRACE_TIMESTAMP, clock->trace_time + cpu);
        probesd_put_uint(writer, BUNDLE_BOOT_TIMESTAMP, clock->boot_time + cpu);
    }
    return bundle;
}

static void close_events(struct encoder *encoder)
{
    struct probesd_writer *writer = encoder->writer;

    writer->cursor = encoder->at;
    probesd_end_nested(writer, encoder->bundle);
    if (encoder->new_symbols->len)
        probesd_put_bytes(writer, PACKET_INTERNED_DATA, encoder->new_symbols->data,
                          encoder->new_symbols->len);
    probesd_end_packet(writer);
    g_byte_array_set_size(encoder->new_symbols, 0);
    encoder->bundle = encoder->at = encoder->limit = NULL;
}

static size_t description_size(const struct event_layout *layout)
{
    return layout ? layout->description->len + description_size(layout->next) : 0;
}

/* Returns the end of what it wrote, which is nothing if this epoch has had it. */
static uint8_t *put_description(struct encoder *encoder, const struct event_layout *layout,
                                uint8_t *at)
{
    if (encoder->is_described[layout->id])
        return at;
    encoder->is_described[layout->id] = true;
    for (; layout; layout = layout->next)
        if (layout->description->len)
            at = mempcpy(at, layout->description->data, layout->description->len);
    return at;
}

/* The columns get a bundle of their own, because their size is known only now. */
static void close_columns(struct encoder *encoder)
{
    struct compact_sched *compact = encoder->compact;
    struct probesd_writer *writer = encoder->writer;
    const struct event_layout *const *layouts = encoder->table->row_layouts;
    const size_t event_count = compact_sched_rows(compact) - compact->filler_rows;
    uint8_t *bundle =
        begin_bundle(encoder, compact_sched_size(compact) + description_size(layouts[0]) +
                                  description_size(layouts[1]));

    if (bundle) {
        if (compact->switches.rows)
            writer->cursor = put_description(encoder, layouts[0], writer->cursor);
        if (compact->wakings.rows)
            writer->cursor = put_description(encoder, layouts[1], writer->cursor);
        compact_sched_put(compact, writer);
        probesd_end_nested(writer, bundle);
        probesd_end_packet(writer);
        encoder->event_count += event_count;
    } else {
        bundle_count_loss(encoder, LOST_IN_OUTPUT, event_count);
    }
    compact_sched_empty(compact);
}

void bundle_close(struct encoder *encoder)
{
    const bool had_events = encoder->bundle || compact_sched_rows(encoder->compact);

    if (encoder->bundle)
        close_events(encoder);
    if (compact_sched_rows(encoder->compact))
        close_columns(encoder);
    if (had_events)
        encoder->previous_end = encoder->last_time;
}

bool bundle_reopen(struct encoder *encoder, size_t room)
{
    /* Columns without a bundle stay open, so that the two begin with the same previous_end. */
    if (encoder->bundle)
        bundle_close(encoder);
    encoder->bundle = begin_bundle(encoder, room);
    if (!encoder->bundle)
        return false;
    encoder->at = encoder->writer->cursor;
    /* What is kept back is for the tag and the length of the interned symbols. */
    encoder->limit = encoder->writer->limit - PROBESD_MAX_TAG_SIZE - PROBESD_MAX_VARINT_SIZE;
    return true;
}

bool bundle_describe(struct encoder *encoder, const struct event_layout *layout)
{
    if (!encoder->is_described[layout->id] &&
        (size_t)(encoder->limit - encoder->at) < description_size(layout))
        return false;
    encoder->at = put_description(encoder, layout, encoder->at);
    return true;
}

uint64_t bundle_intern_symbol(struct encoder *encoder, uint64_t address)
{
    uint8_t bytes[PROBESD_MAX_SYMBOL_SIZE + 64];
    struct probesd_writer entry = {.cursor = bytes, .limit = bytes + sizeof bytes};
    struct probesd_kernel_symbol symbol;

    if (!addresses_find_symbol(&encoder->table->addresses, address, &symbol))
        return probesd_hash_pointer(&encoder->pointers, address);
    if (!u64_map_get(&encoder->interned, symbol.id)) {
        uint8_t *message = probesd_begin_nested(&entry, INTERNED_DATA_KERNEL_SYMBOLS);

        probesd_put_uint(&entry, INTERNED_STRING_IID, symbol.id);
        probesd_put_string(&entry, INTERNED_STRING_TEXT, symbol.name);
        probesd_end_nested(&entry, message);
        g_byte_array_append(encoder->new_symbols, bytes, (guint)(entry.cursor - bytes));
        encoder->limit -= entry.cursor - bytes;
        u64_map_add(&encoder->interned, symbol.id, true);
    }
    return symbol.id;
}

static void note_gap(struct encoder *encoder)
{
    encoder->follows_loss = true;
    encoder->compact->running_task = NO_TASK;
}

void bundle_count_loss(struct encoder *encoder, enum loss_stage stage, uint64_t count)
{
    encoder->lost[stage] += count;
    if (stage == LOST_IN_OUTPUT)
        note_gap(encoder);
}

void report_loss(const struct encoder *encoder, const char *stage, uint64_t count)
{
    struct probesd_source *source = encoder->setup.source;

    source->host->report_loss(source, on_host_clock(encoder, encoder->time), encoder->setup.cpu,
                              stage, count);
}

/* A bundle's flag speaks of what came before it, so each gap ends a bundle. */
void bundle_mark_gap(struct encoder *encoder)
{
    bundle_close(encoder);
    note_gap(encoder);
    bundle_reopen(encoder, 0);
}
