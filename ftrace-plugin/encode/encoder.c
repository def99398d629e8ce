#include "encode/encoder_state.h"

#include "trace_fields.h"

enum {
    BUNDLE_FRAMING = 128
};

struct encoder *encoder_new(const struct encoder_setup *setup)
{
    struct encoder *encoder = g_new0(struct encoder, 1);
    const struct table *table = setup->table;
    const struct symbols *symbols = table->addresses.symbols;

    encoder->setup = *setup;
    encoder->table = table;
    encoder->veil = table->addresses.veil;
    encoder->writer = setup->source->host->new_writer(setup->source);
    encoder->compact = compact_sched_new(&table->sched, &encoder->sightings);
    /* For every possible id, so that looking one up needs no check. Little of it is ever touched.
     */
    encoder->ready = g_new0(const struct plan *, UINT16_MAX + 1);
    encoder->is_described = g_new0(bool, table->id_count + 1);
    encoder->is_interned = g_new0(bool, symbols ? symbols_count(symbols) + 1 : 1);
    encoder->new_symbols = g_byte_array_new();
    encoder->texts = text_cache_new(table);
    encoder->sightings.source = setup->source;
    encoder->stamp.high_time = UINT64_MAX;
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    g_free(encoder->compact);
    g_free((void *)encoder->ready);
    g_free(encoder->is_described);
    g_free(encoder->is_interned);
    g_byte_array_unref(encoder->new_symbols);
    text_cache_free(encoder->texts);
    g_free(encoder);
}

static void forget_epoch(struct encoder *encoder)
{
    const struct symbols *symbols = encoder->table->addresses.symbols;

    if (encoder->epoch && symbols)
        memset(encoder->is_interned, false, symbols_count(symbols) + 1);
    encoder->epoch = encoder->writer->epoch;
    memset((void *)encoder->ready, 0, encoder->table->id_count * sizeof *encoder->ready);
    memset(encoder->is_described, false, encoder->table->id_count);
    memset(encoder->symbols, 0, sizeof encoder->symbols);
    sightings_forget(&encoder->sightings);
    /* A thread is sighted when its stamp is made. */
    encoder->stamp.high_time = UINT64_MAX;
}

static uint64_t on_host_clock(const struct encoder *encoder, uint64_t time)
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

/* The columns get a bundle of their own, because their size is known only now. */
static void close_columns(struct encoder *encoder)
{
    struct compact_sched *compact = encoder->compact;
    uint8_t *bundle = begin_bundle(encoder, compact_sched_size(compact));

    if (bundle) {
        compact_sched_put(compact, encoder->writer);
        probesd_end_nested(encoder->writer, bundle);
        probesd_end_packet(encoder->writer);
        encoder->event_count += compact_sched_rows(compact);
    } else {
        encoder_count_loss(encoder, LOST_IN_OUTPUT, compact_sched_rows(compact));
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

bool bundle_describe(struct encoder *encoder, const struct plan *plan)
{
    for (; plan; plan = plan->next) {
        gsize size = 0;
        const void *descriptor = plan->descriptor ? g_bytes_get_data(plan->descriptor, &size) : "";

        if ((size_t)(encoder->limit - encoder->at) < size)
            return false;
        encoder->at = mempcpy(encoder->at, descriptor, size);
    }
    return true;
}

uint64_t bundle_intern_symbol(struct encoder *encoder, uint64_t address)
{
    const struct symbols *symbols = encoder->table->addresses.symbols;
    const uint32_t id = symbols ? symbols_find(symbols, address) : 0;
    uint8_t bytes[LONGEST_SYMBOL + 64];
    struct probesd_writer entry = {.cursor = bytes, .limit = bytes + sizeof bytes};

    if (!id)
        return veil_address(&encoder->veil, address);
    if (!encoder->is_interned[id]) {
        uint8_t *symbol = probesd_begin_nested(&entry, INTERNED_DATA_KERNEL_SYMBOLS);

        probesd_put_uint(&entry, INTERNED_STRING_IID, id);
        probesd_put_string(&entry, INTERNED_STRING_TEXT, symbol_name(symbols, id));
        probesd_end_nested(&entry, symbol);
        g_byte_array_append(encoder->new_symbols, bytes, (guint)(entry.cursor - bytes));
        encoder->limit -= entry.cursor - bytes;
        encoder->is_interned[id] = true;
    }
    return id;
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

    sightings_publish(&encoder->sightings);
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
}

void encoder_set_patience(struct encoder *encoder, uint32_t milliseconds)
{
    encoder->writer->host->set_patience(encoder->writer, milliseconds);
}

struct probesd_source *encoder_source(const struct encoder *encoder)
{
    return encoder->setup.source;
}

uint64_t encoder_event_count(const struct encoder *encoder)
{
    return encoder->event_count;
}
