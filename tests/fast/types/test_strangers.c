/* Switches under a filter of threads: Perfetto's rows, and the exact ones that our reader gets. */
#include "encode/encoder.h"
#include "formats/translation.h"
#include "support/fake_host.h"
#include "support/fake_snapshot.h"
#include "trace.pb-c.h"

#include <fcntl.h>
#include <unistd.h>

#define ENCODED "encoded.pftrace"

enum {
    FIRST_STRANGER = 100,
};

/* From and to. The switches between strangers are missing. */
static const int32_t switches[][2] = {{1, 100}, {100, 2}, {2, 1}, {1, 2},
                                      {2, 100}, {101, 1}, {1, 0}};
static const int32_t drawn[] = {0, 2, 1, 2, 0, 1, 0};

static bool is_stranger(void *data G_GNUC_UNUSED, int32_t tid)
{
    return tid >= FIRST_STRANGER;
}

static void encode(FakeHost *host, FakeSnapshot *snapshot)
{
    const int directory = open(SNAPSHOT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct table *table = translation_table_new(&host->source, 8, false);
    g_autoptr(Format) format = read_format(directory, "sched/sched_switch", NULL);
    const struct window window = {0, UINT64_MAX};
    const GByteArray *pages = fake_ring_of(snapshot)->pages;
    g_autoptr(GArray) bytes =
        g_array_append_vals(g_array_new(false, true, 1), pages->data, pages->len);
    g_array_set_size(bytes, pages->len + PAGE_SLACK);
    const struct page page =
        page_open(&(struct page_layout){4096, 8, 8, 16}, (const uint8_t *)bytes->data, pages->len);

    close(directory);
    table->uses_compact_sched = true;
    translation_table_add(table, format, event_layout_new(format, &table->options));
    struct encoder *encoder = encoder_new(&(struct encoder_setup){
        .source = &host->source, .table = table, .window = &window, .is_stranger = is_stranger});
    encoder_add_page(encoder, &page);
    encoder_commit(encoder);
    encoder_free(encoder);
    translation_table_free(table);
}

static void assert_rows(const GByteArray *bytes)
{
    Pftrace__Trace *trace = pftrace__trace__unpack(NULL, bytes->len, bytes->data);
    const Pftrace__CompactSched *rows =
        trace->packet[trace->n_packet - 1]->ftrace_events->compact_sched;

    ck_assert_uint_eq(rows->n_switch_next_pid, G_N_ELEMENTS(drawn));
    ck_assert_mem_eq(rows->switch_next_pid, drawn, sizeof drawn);
    pftrace__trace__free_unpacked(trace, NULL);
}

START_TEST(perfetto_sees_no_stranger_run)
{
    g_autoptr(FakeSnapshot) snapshot = fake_snapshot_new(4096, 8);
    g_autoptr(FakeHost) host = fake_host_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        snapshot->pid = switches[i][0];
        fake_record(
            snapshot, "sched/sched_switch",
            FIELDS(STRING("char prev_comm[16]", 16, "t"),
                   SIGNED("pid_t prev_pid", 4, switches[i][0]), SIGNED("int prev_prio", 4, 120),
                   SIGNED("long prev_state", 8, 1), STRING("char next_comm[16]", 16, "t"),
                   SIGNED("pid_t next_pid", 4, switches[i][1]), SIGNED("int next_prio", 4, 120)));
    }
    fake_snapshot_save(snapshot);
    encode(host, snapshot);
    assert_rows(host->trace);

    write_bytes(ENCODED, host->trace->data, host->trace->len);
    g_autoptr(Trace) trace = trace_load(ENCODED);
    ck_assert_uint_eq(trace_count(trace, NULL), G_N_ELEMENTS(switches));
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        ck_assert_int_eq(event_int(trace_nth(trace, NULL, i), "prev_pid"), switches[i][0]);
        ck_assert_int_eq(event_int(trace_nth(trace, NULL, i), "next_pid"), switches[i][1]);
    }
}
END_TEST

void add_tests(Suite *suite)
{
    tcase_add_test(add_case(suite, "strangers"), perfetto_sees_no_stranger_run);
}
