#include "encode/encoder_state.h"

#include "trace_fields.h"

enum {
    BUNDLE_FRAMING = 128
};

struct encoder *encoder_new(const struct encoder_setup *setup)
{
    struct encoder *encoder = g_new0(struct encoder, 1);
    const struct table *table = setup->table;

    encoder->setup = *setup;
    encoder->table = table;
    encoder->pointers = table->addresses.pointers;
    encoder->numbers = table->addresses.numbers;
    encoder->writer = setup->source->host->new_writer(setup->source);
    encoder->compact = compact_sched_new(&table->sched, &encoder->seen);
    /* For every possible id, so that looking one up needs no check. Little of it is ever touched.
     */
    encoder->ready = g_new0(const struct event_layout *, UINT16_MAX + 1);
    encoder->is_described = g_new0(bool, table->id_count + 1);
    if (table->has_kernel_stacks && !setup->only_watches)
        encoder->stacks = stack_samples_new(setup->source);
    encoder->new_symbols = g_byte_array_new();
    encoder->texts = text_cache_new(table);
    encoder->seen.source = setup->source;
    encoder->header.high_time = UINT64_MAX;
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    g_free(encoder->compact);
    g_free((void *)encoder->ready);
    g_free(encoder->is_described);
    u64_map_clear(&encoder->interned);
    seen_ids_clear(&encoder->seen);
    g_byte_array_unref(encoder->new_symbols);
    text_cache_free(encoder->texts);
    g_free(encoder);
}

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

void encoder_check_symbols(struct encoder *encoder)
{
    const struct addresses *addresses = &encoder->table->addresses;
    const uint32_t version =
        addresses->symbols ? addresses->kallsyms->refresh(addresses->symbols) : 0;

    encoder->has_checked_symbols = true;
    if (version == encoder->symbols_version)
        return;
    encoder->symbols_version = version;
    memset(encoder->symbols, 0, sizeof encoder->symbols);
    text_cache_free(encoder->texts);
    encoder->texts = text_cache_new(encoder->table);
}

uint64_t on_host_clock(const struct encoder *encoder, uint64_t time)
{
    const struct clock_link *clock = &encoder->setup.clock;

    return MAX(time, atomic_load(&encoder->setup.window->begin)) - clock->trace_time +
           clock->boot_time;
}

static void report_events(struct encoder *encoder)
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
        encoder_count_loss(encoder, LOST_IN_OUTPUT, event_count);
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

void encoder_count_loss(struct encoder *encoder, enum loss_stage stage, uint64_t count)
{
    encoder->lost[stage] += count;
    if (stage == LOST_IN_OUTPUT)
        note_gap(encoder);
}

static void report_loss(const struct encoder *encoder, const char *stage, uint64_t count)
{
    struct probesd_source *source = encoder->setup.source;

    source->host->report_loss(source, on_host_clock(encoder, encoder->time), encoder->setup.cpu,
                              stage, count);
}

/* A bundle's flag speaks of what came before it, so each gap ends a bundle. */
static void mark_gap(struct encoder *encoder)
{
    bundle_close(encoder);
    note_gap(encoder);
    bundle_reopen(encoder, 0);
}

void encoder_add_kernel_loss(struct encoder *encoder, uint64_t time, uint64_t count,
                             bool is_count_known)
{
    if (encoder->setup.only_watches)
        return;
    encoder->time = time;
    mark_gap(encoder);
    if (count || !is_count_known)
        report_loss(encoder, "kernel buffer", count);
}

void encoder_add_damage(struct encoder *encoder)
{
    mark_gap(encoder);
    report_loss(encoder, "damaged page", 0);
}

void encoder_report(struct encoder *encoder)
{
    static const char *const stages[] = {
        [LOST_IN_OUTPUT] = "output buffer", [LOST_AS_UNDECODABLE] = "undecodable record"};

    encoder->has_checked_symbols = false;
    seen_ids_publish(&encoder->seen);
    report_events(encoder);
    for (size_t stage = 0; stage < LOSS_STAGE_COUNT; stage++) {
        if (encoder->lost[stage])
            report_loss(encoder, stages[stage], encoder->lost[stage]);
        encoder->lost[stage] = 0;
    }
}

void encoder_commit(struct encoder *encoder)
{
    encoder->is_blocked = false;
    bundle_close(encoder);
    if (encoder->follows_loss && bundle_reopen(encoder, 0))
        bundle_close(encoder);
    encoder_report(encoder);
    encoder->writer->host->commit(encoder->writer);
    if (encoder->stacks.writer)
        encoder->writer->host->commit(encoder->stacks.writer);
    /* A thread can join or leave a cgroup, and a tid can be used again. */
    memset(encoder->followed, 0, sizeof encoder->followed);
    memset(encoder->strangers, 0, sizeof encoder->strangers);
}

void encoder_set_write_timeout(struct encoder *encoder, uint32_t milliseconds)
{
    encoder->writer->host->set_patience(encoder->writer, milliseconds);
    if (encoder->stacks.writer)
        encoder->writer->host->set_patience(encoder->stacks.writer, milliseconds);
}

struct probesd_source *encoder_source(const struct encoder *encoder)
{
    return encoder->setup.source;
}

uint64_t encoder_event_count(const struct encoder *encoder)
{
    return encoder->event_count;
}
