#include "encode/encoder.h"

#include "encode/bundle.h"
#include "encode/walk.h"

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

/* Forgets the cached names if code has been unloaded. */
static void check_symbols(struct encoder *encoder)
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

void encoder_add_page(struct encoder *encoder, const struct page *whole)
{
    const uint64_t begin = atomic_load(&encoder->setup.window->begin);
    const uint64_t end = atomic_load(&encoder->setup.window->end);
    struct page page = *whole;

    if (encoder->setup.watcher)
        watcher_add_page(encoder->setup.watcher, page,
                         &(struct page_origin){encoder->setup.cpu, begin, end,
                                               encoder->setup.clock.boot_time -
                                                   encoder->setup.clock.trace_time});
    if (encoder->setup.only_watches)
        return;
    encoder->is_blocked = false;
    if (!encoder->has_checked_symbols)
        check_symbols(encoder);
    walk_page(encoder, &page, begin, end);
    if (page.time)
        encoder->last_time = encoder->time = page.time;
    if (UNLIKELY(page.is_damaged)) {
        bundle_mark_gap(encoder);
        report_loss(encoder, "damaged page", 0);
    }
}

void encoder_add_kernel_loss(struct encoder *encoder, uint64_t time, uint64_t count,
                             bool is_count_known)
{
    if (encoder->setup.only_watches)
        return;
    encoder->time = time;
    bundle_mark_gap(encoder);
    if (count || !is_count_known)
        report_loss(encoder, "kernel buffer", count);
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
