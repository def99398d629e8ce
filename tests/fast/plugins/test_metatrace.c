#include "fast/plugins/plugin_test.h"
#include "metatrace/ring.h"

#include <pthread.h>

enum {
    WRITERS = 4,
    RECORDS_EACH = 50000,
};

static struct meta_ring ring;
static atomic_int writers_done;

struct tally {
    int64_t last[WRITERS];
    uint64_t count;
    bool is_disordered;
};

static void *push_records(void *data)
{
    for (int64_t i = 1; i <= RECORDS_EACH; i++)
        meta_ring_push(&ring, &(struct meta_record){.thread = GPOINTER_TO_INT(data),
                                                    .value = i,
                                                    .time = (uint64_t)i});
    atomic_fetch_add(&writers_done, 1);
    return NULL;
}

static void count_record(const struct meta_record *record, void *data)
{
    struct tally *tally = data;

    tally->is_disordered |=
        record->value <= tally->last[record->thread] || record->time != (uint64_t)record->value;
    tally->last[record->thread] = record->value;
    tally->count++;
}

START_TEST(many_writers_lose_only_what_is_counted)
{
    pthread_t threads[WRITERS];
    struct tally tally = {0};
    uint64_t dropped = 0;

    for (int i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, push_records, GINT_TO_POINTER(i)), 0);
    for (bool is_last = false; !is_last;) {
        is_last = atomic_load(&writers_done) == WRITERS;
        dropped += meta_ring_drain(&ring, count_record, &tally);
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    ck_assert(!tally.is_disordered);
    ck_assert_uint_eq(tally.count + dropped, (uint64_t)WRITERS * RECORDS_EACH);
}
END_TEST

START_TEST(a_drain_is_asked_for_once_at_half_full_and_overruns_are_counted)
{
    struct tally tally = {0};
    int64_t asked_at = 0;

    for (int64_t i = 1; i <= META_RING_CAPACITY + 5; i++)
        if (meta_ring_push(&ring, &(struct meta_record){.value = i, .time = (uint64_t)i}))
            asked_at += i;
    ck_assert_int_eq(asked_at, META_RING_CAPACITY / 2);
    ck_assert_uint_eq(meta_ring_drain(&ring, count_record, &tally), 5);
    ck_assert_uint_eq(tally.count, META_RING_CAPACITY);
}
END_TEST

static size_t count_named(const Trace *trace, const char *name)
{
    size_t count = 0;

    FOR_EACH_PACKET (packet, trace, metatrace)
        count += g_strcmp0(packet->metatrace->event_name, name) == 0 ||
                 g_strcmp0(packet->metatrace->counter_name, name) == 0;
    return count;
}

static const char *const tags[] = {"", "'PLUGINS'"};

START_TEST(a_plugin_and_the_host_show_under_their_tags)
{
    write_file("meta.c", "#include <probesd/plugin.h>\n"
                         "static int sample(struct probesd_source *s, void *state) {\n"
                         "  probesd_meta_end(s->host, probesd_meta_begin(s->host, "
                         "PROBESD_META_PLUGINS), \"work\");\n"
                         "  probesd_meta_counter(s->host, PROBESD_META_PLUGINS, \"depth\", "
                         "!state);\n  return 0;\n}\n"
                         "const struct probesd_plugin probesd_plugin_entry = {.size = "
                         "sizeof(struct probesd_plugin),\n"
                         "  .abi_major = 1, .name = \"test.meta\", .sample = sample};\n");
    build_plugin("meta", "meta.c", NULL);
    write_session("{'duration_ms': 50, 'data_sources': [{'config': {'name': 'perfetto.metatrace', "
                  "'tags': [%s]}}, {'config': {'name': 'test.meta'}}]}",
                  tags[_i]);
    g_autoptr(Trace) trace = record_session();
    ck_assert_uint_gt(count_named(trace, "work"), 0);
    ck_assert_uint_eq(count_named(trace, "depth"), count_named(trace, "work"));
    ck_assert_uint_eq(count_named(trace, "test.meta sample"), _i ? 0 : count_named(trace, "work"));
}
END_TEST

void add_metatrace_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "metatrace");

    tcase_add_test(tests, many_writers_lose_only_what_is_counted);
    tcase_add_test(tests, a_drain_is_asked_for_once_at_half_full_and_overruns_are_counted);
    ADD_TABLE_TEST(tests, a_plugin_and_the_host_show_under_their_tags, tags);
}
