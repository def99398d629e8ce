/* The readers' flush machine against a real buffer. */
#include "live/ftrace/in_process.h"
#include "live/ftrace/marks.h"
#include "live/ftrace/suite.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_WRITERS = 4,
    MARK_SIZE = 100,
    /* Several pages' worth, even of 64 KiB. */
    BURST = 4000,
};

struct mark_writer {
    int cpu;
    GThread *thread;
    atomic_uint_fast64_t written;
};

struct checkpoint {
    uint64_t written[MAX_WRITERS]; /* before the flush was asked for */
    uint64_t output_size;          /* when it was acknowledged */
};

static void *write_marks(void *data)
{
    struct mark_writer *writer = data;
    const uint64_t count = many_marks();
    const int marker = marker_open(MARKER);

    move_to_cpu(writer->cpu);
    for (uint64_t number = 0; number < count; number++) {
        write_mark(marker, writer->cpu, number, 0);
        atomic_store(&writer->written, number + 1);
    }
    close(marker);
    return NULL;
}

static GArray *flush_until_written(struct recorder *recorder, struct mark_writer *writers,
                                   guint count)
{
    GArray *checkpoints = g_array_new(false, false, sizeof(struct checkpoint));

    for (bool is_last = false; !is_last; g_usleep(1000)) {
        struct checkpoint checkpoint = {0};

        is_last = true;
        for (guint i = 0; i < count; i++) {
            checkpoint.written[i] = atomic_load(&writers[i].written);
            is_last &= checkpoint.written[i] == many_marks();
        }
        checkpoint.output_size = recorder_flush(recorder);
        g_array_append_val(checkpoints, checkpoint);
    }
    return checkpoints;
}

static void tally_bytes(char *bytes, size_t size, struct mark_tally *tally)
{
    const struct trace_visitor visitor = {.event = tally_event, .data = tally};
    struct trace_summary summary = {0};

    if (size == 0)
        return;
    FILE *stream = fmemopen(bytes, size, "r");
    ck_assert(trace_read_stream(stream, "the output", &visitor, &summary, NULL));
    ck_assert(!summary.is_cut);
    fclose(stream);
}

START_TEST(an_acknowledged_flush_holds_all_earlier_marks)
{
    const guint count = MIN(usable_cpu_count(), MAX_WRITERS);
    struct recorder *recorder = recorder_start("", ONLY_MARKERS);
    struct mark_writer writers[MAX_WRITERS] = {0};
    struct mark_tally tally = {0};
    uint64_t tallied_size = 0;

    for (guint i = 0; i < count; i++) {
        writers[i].cpu = usable_cpu(i);
        writers[i].thread = g_thread_new("marks", write_marks, &writers[i]);
    }
    g_autoptr(GArray) checkpoints = flush_until_written(recorder, writers, count);
    for (guint i = 0; i < count; i++)
        g_thread_join(writers[i].thread);
    trace_free(recorder_stop(recorder));

    g_autofree char *output = read_file(recorder->path);
    for (guint flush = 0; flush < checkpoints->len; flush++) {
        const struct checkpoint *checkpoint = &g_array_index(checkpoints, struct checkpoint, flush);

        tally_bytes(output + tallied_size, checkpoint->output_size - tallied_size, &tally);
        tallied_size = checkpoint->output_size;
        for (guint i = 0; i < count; i++)
            ck_assert_uint_ge(tally.next[writers[i].cpu], checkpoint->written[i]);
    }
    ck_assert_uint_eq(tally.kept, count * many_marks());
    recorder_free(recorder);
}

START_TEST(a_flush_every_millisecond_loses_nothing)
{
    g_autofree char *count = g_strdup_printf("%" PRIu64, many_marks());
    g_autoptr(Run) run =
        START_RECORDING("-v", "-c", config_file("'flush_period_ms': 1", ONLY_MARKERS));
    g_autoptr(Run) load = RUN_PROGRAM(load_program(), "marks", count, (MARKER));

    assert_status(load, 0);
    g_autoptr(Trace) trace = finish_recording(run);
    assert_all_marks(trace, many_marks());
}

static uint64_t unread_events(int cpu)
{
    g_autofree char *path = g_strdup_printf(FOREIGN "/per_cpu/cpu%d/stats", cpu);
    g_autofree char *stats = kernel_read(path);

    return sum_matches(stats, "^entries: ([0-9]+)");
}

START_TEST(streaming_resumes_behind_a_partly_read_page)
{
    const uint64_t rounds = 5;
    const int cpu = usable_cpu(0);
    struct mark_tally tally;
    uint64_t written = 0;

    foreign_instance_create();
    struct recorder *recorder = recorder_start(
        "", ONLY_MARKERS ", 'instance_name': '" FOREIGN_NAME "', 'buffer_size_kb': 4096,"
                         "'drain_period_ms': 60000, 'drain_buffer_percent': 5");
    const int marker = marker_open(TRACEFS "/" FOREIGN "/trace_marker");

    move_to_cpu(cpu);
    for (uint64_t round = 0; round < rounds; round++) {
        write_mark(marker, cpu, written++, MARK_SIZE);
        recorder_flush(recorder);
        for (int i = 0; i < BURST; i++)
            write_mark(marker, cpu, written++, MARK_SIZE);
        WAIT_UNTIL(unread_events(cpu) < BURST * 3 / 4);
    }
    close(marker);
    g_autoptr(Trace) trace = recorder_stop(recorder);
    tally_trace(trace, &tally);
    ck_assert_uint_eq(tally.kept, written);
    ck_assert_uint_gt(count_streamed_pages(recorder->messages->str), 0);
    recorder_free(recorder);
    foreign_instance_remove();
}

static bool has_reached_output(const char *text)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;

    return g_file_get_contents(OUTPUT, &bytes, &size, NULL) &&
           memmem(bytes, size, text, strlen(text));
}

START_TEST(the_drain_period_brings_out_a_lone_event)
{
    g_autoptr(Run) run =
        START_RECORDING("-c", config_file("", ONLY_MARKERS ", 'drain_period_ms': 20"));

    kernel_append("trace_marker", "all alone");
    WAIT_UNTIL(has_reached_output("all alone"));
    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_eq(trace_count(trace, "print"), 1);
}

void add_flush_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "flush");

    tcase_add_test(tests, streaming_resumes_behind_a_partly_read_page);
    if (!has_markers_or_skip("flushing markers"))
        return;
    tcase_add_test(tests, an_acknowledged_flush_holds_all_earlier_marks);
    tcase_add_test(tests, a_flush_every_millisecond_loses_nothing);
    tcase_add_test(tests, the_drain_period_brings_out_a_lone_event);
}
