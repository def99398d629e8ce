/* Random formats and records come back from a trace as they went in. */
#include "encode/encoder.h"
#include "formats/translation.h"
#include "live/property/random_events.h"
#include "live/property/seeds.h"
#include "support/fake_host.h"
#include "tracefs/catalog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define ENCODED "encoded.pftrace"

static FakeSnapshot *random_snapshot(GRand *random)
{
    static const uint32_t page_sizes[] = {4096, 4096, 16384, 65536};
    const uint32_t page_size = PICK(random, page_sizes);

    return fake_snapshot_new(page_size, one_in(random, 2) ? 4 : 8);
}

static void check_value(int seed, const struct trace_event *event, const struct known_value *value)
{
    const struct trace_field *field = trace_event_field(event, value->name);

    require(seed, field, "%s at %" PRIu64 " lacks %s", event->name, event->time, value->name);
    if (value->text)
        require(seed,
                field->kind == TRACE_TEXT && strcmp(field->text, value->text) == 0 &&
                    field->size == strlen(value->text),
                "%s of %s at %" PRIu64 " is \"%.200s\", not \"%.200s\"", value->name, event->name,
                event->time, field->text ? field->text : "a number", value->text);
    else
        require(seed,
                field->kind == (value->is_signed ? TRACE_SIGNED : TRACE_UNSIGNED) &&
                    field->number == value->number,
                "%s of %s at %" PRIu64 " is %#" PRIx64 " of kind %d, not %#" PRIx64, value->name,
                event->name, event->time, field->number, field->kind, value->number);
}

static void check_trace(int seed, const Trace *trace, const GPtrArray *known_events)
{
    require(seed, trace->events->len == known_events->len, "%u events, not %u", trace->events->len,
            known_events->len);
    for (guint i = 0; i < known_events->len; i++) {
        const struct known_event *known = known_events->pdata[i];
        const struct trace_event *event = trace->events->pdata[i];
        /* A whole waking keeps its flags. */
        const size_t own_count =
            event->field_count - (trace_event_field(event, "common_flags") != NULL);

        require(seed, event->time == known->time && strcmp(event->name, known->name) == 0,
                "event %u is %s at %" PRIu64 ", not %s at %" PRIu64, i, event->name, event->time,
                known->name, known->time);
        require(seed,
                (int)event->cpu == known->cpu && event->pid == known->pid &&
                    own_count == known->values->len,
                "%s at %" PRIu64 " has CPU %u, pid %d and %zu fields, not %d, %d and %u",
                event->name, event->time, event->cpu, event->pid, own_count, known->cpu, known->pid,
                known->values->len);
        for (guint j = 0; j < known->values->len; j++)
            check_value(seed, event, &g_array_index(known->values, struct known_value, j));
    }
}

START_TEST(records_survive_a_replay)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(FakeSnapshot) snapshot = random_snapshot(random);
    g_autoptr(GPtrArray) known = record_random_events(snapshot, random);
    g_autoptr(Trace) trace = fake_replay(snapshot, "'raw_pointers': true");

    check_trace(_i, trace, known);
}
END_TEST

static struct table *table_of_snapshot(const FakeSnapshot *snapshot, bool uses_compact_sched)
{
    g_autoptr(FakeHost) host = fake_host_new(&(const struct probesd_value){0});
    struct table *table = translation_table_new(&host->source, snapshot->long_size, true);
    const int directory = open(SNAPSHOT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) events = catalog_of_snapshot(directory);

    table->uses_compact_sched = uses_compact_sched;
    translation_add_events(&host->source, table, directory, events);
    close(directory);
    return table;
}

static void encode_ring(const FakeRing *ring, const struct encoder_setup *setup, GRand *random)
{
    const struct page_layout layout = {ring->page_size, ring->long_size, 8, 8 + ring->long_size};
    struct encoder *encoder = encoder_new(setup);
    uint8_t *bytes = g_malloc0(layout.size + PAGE_SLACK);

    for (size_t at = 0; at < ring->pages->len; at += layout.size) {
        const struct page page =
            page_open(&layout, memcpy(bytes, ring->pages->data + at, layout.size), layout.size);

        encoder_add_page(encoder, &page);
        if (one_in(random, 100))
            encoder_commit(encoder);
    }
    encoder_commit(encoder);
    encoder_free(encoder);
    g_free(bytes);
}

/* Packets end at other places than in a replay, whose chunks are large and all alike. */
static FakeHost *encode(const FakeSnapshot *snapshot, const struct table *table, int seed,
                        enum instructions instructions)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    FakeHost *host = fake_host_new(NULL);
    const struct window window = {0, UINT64_MAX};
    struct encoder_setup setup = {
        .source = &host->source, .table = table, .window = &window, .instructions = instructions};
    GHashTableIter rings;
    void *cpu;
    void *ring;

    host->spare_room = random_below(random, 1U << random_below(random, 18));
    g_hash_table_iter_init(&rings, snapshot->rings);
    while (g_hash_table_iter_next(&rings, &cpu, &ring)) {
        setup.cpu = GPOINTER_TO_INT(cpu);
        encode_ring(ring, &setup, random);
    }
    return host;
}

START_TEST(both_encoders_write_the_same_right_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(~(guint32)_i);
    g_autoptr(FakeSnapshot) snapshot = random_snapshot(random);
    g_autoptr(GPtrArray) known = record_random_events(snapshot, random);
    struct table *table = table_of_snapshot(snapshot, !one_in(random, 4));
    g_autoptr(FakeHost) portable = encode(snapshot, table, _i, PORTABLE);
    g_autoptr(FakeHost) best = encode(snapshot, table, _i, best_instructions());

    translation_table_free(table);
    write_bytes(ENCODED, portable->trace->data, portable->trace->len);
    g_autoptr(Trace) trace = trace_load(ENCODED);
    check_trace(_i, trace, known);
    require(_i, fake_hosts_agree(best, portable), "the %u bytes with BMI2 are not the %u without",
            best->trace->len, portable->trace->len);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "records");

    if (best_instructions() == PORTABLE)
        say_skipped("comparing the two encoders needs a CPU with a quick BMI2");
    add_property(tests, records_survive_a_replay, 20);
    add_property(tests, both_encoders_write_the_same_right_bytes, 40);
}
