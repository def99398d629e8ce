/* Traces written byte by byte, in forms that probesd's own writers do not produce. */
#include "support/test.h"

#define LOAD(bytes) load(bytes, sizeof(bytes) - 1)

static Trace *load(const char *bytes, size_t size)
{
    write_bytes("trace", bytes, size);
    return trace_load_cut("trace");
}

static void ignore_event(const struct trace_event *event G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static bool summarize(const char *bytes, size_t size, struct trace_summary *summary, GError **error)
{
    write_bytes("trace", bytes, size);
    return trace_read("trace", &(struct trace_visitor){.event = ignore_event}, summary, error);
}

/* As Perfetto writes it: one bundle holds both a marker at 15 and the columns, in which threads 7
 * and 8 start to run at 10 and 30, and thread 8 is woken at 20. */
static const char mixed_bundle[] = "\x0a\x43\x0a\x41\x08\x02"
                                   "\x12\x0c\x08\x0f\x10\x07\x28\x01\x1a\x04\x12\x02hi"
                                   "\x22\x2f\x0a\x02\x0a\x14\x12\x02\x00\x01\x1a\x02\x07\x08"
                                   "\x22\x02\x78\x64\x2a\x03one\x2a\x03two\x32\x02\x00\x01"
                                   "\x3a\x01\x14\x42\x01\x08\x4a\x01\x02\x52\x01\x64\x5a\x01\x01"
                                   "\x62\x00";

START_TEST(compact_events_are_completed_from_the_switch_before)
{
    g_autoptr(Trace) trace = LOAD(mixed_bundle);
    const struct trace_event *first = trace_nth(trace, "sched/sched_switch", 0);
    const struct trace_event *second = trace_nth(trace, "sched/sched_switch", 1);
    const struct trace_event *waking = trace_nth(trace, "sched/sched_waking", 0);

    ck_assert_int_eq(first->pid, TRACE_UNKNOWN_PID);
    ck_assert_ptr_null(trace_event_field(first, "prev_pid"));
    ck_assert_str_eq(event_text(trace_nth(trace, "ftrace/print", 0), "buf"), "hi");
    ck_assert_uint_eq(waking->time, 20);
    ck_assert_int_eq(waking->pid, 7);
    ck_assert_str_eq(event_text(waking, "comm"), "two");
    ck_assert_uint_eq(second->time, 30);
    ck_assert_uint_eq(second->cpu, 2);
    ck_assert_int_eq(event_int(second, "prev_pid"), 7);
    ck_assert_int_eq(event_int(second, "prev_prio"), 120);
    ck_assert_str_eq(event_text(second, "prev_comm"), "one");
    ck_assert(trace_event_field(second, "prev_comm")->is_inferred);
}
END_TEST

/* A packet of sequence `id` that clears its state, calls symbol 1 `name` and enters it at `time`.
 */
#define CALL(id, name, time)                                              \
    "\x0a\x1d\x50" id "\x68\x01\x62\x08\xd2\x01\x05\x08\x01\x12\x01" name \
    "\x0a\x0d\x08\x00\x12\x09\x08" time "\x10\x01\xaa\x1b\x02\x10\x01"

START_TEST(a_symbol_belongs_to_its_sequence_until_that_is_cleared)
{
    g_autoptr(Trace) trace =
        LOAD(CALL("\1", "x", "\1") CALL("\2", "y", "\2") CALL("\1", "z", "\3"));

    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(*event_text(trace_nth(trace, "funcgraph_entry", i), "func"), "xyz"[i]);
}
END_TEST

START_TEST(a_kprobe_has_a_name_and_a_type)
{
    g_autoptr(Trace) trace =
        LOAD("\x0a\x12\x0a\x10\x08\x00\x12\x0c\x08\x01\x10\x01\xf2\x21\x05\x0a\x01k\x10\x02");

    ck_assert_str_eq(event_text(trace_nth(trace, "kprobe_event", 0), "name"), "k");
    ck_assert_uint_eq(event_uint(trace_nth(trace, "kprobe_event", 0), "type"), 2);
}
END_TEST

START_TEST(a_cut_is_noticed_at_every_byte)
{
    for (size_t size = 0; size < sizeof mixed_bundle; size++) {
        g_autoptr(Trace) trace = load(mixed_bundle, size);

        ck_assert_int_eq(trace->summary.is_cut, size > 0 && size < sizeof mixed_bundle - 1);
    }
}
END_TEST

START_TEST(damage_never_yields_more_events)
{
    char bytes[sizeof mixed_bundle - 1];
    uint64_t unreadable = 0;

    /* From the third byte, since a damaged frame is just a cut. */
    for (size_t at = 2; at < sizeof bytes; at++) {
        struct trace_summary summary;

        memcpy(bytes, mixed_bundle, sizeof bytes);
        bytes[at] = (char)(bytes[at] ^ 1 << _i);
        ck_assert(summarize(bytes, sizeof bytes, &summary, NULL));
        ck_assert_uint_le(summary.event_count, 4);
        unreadable += summary.unreadable_packets + summary.unreadable_events;
    }
    ck_assert_uint_gt(unreadable, 0);
}
END_TEST

START_TEST(another_kind_of_file_is_refused)
{
    g_autoptr(GError) error = NULL;
    struct trace_summary summary;

    ck_assert(!summarize("# tracer: nop", strlen("# tracer: nop"), &summary, &error));
    assert_contains(error->message, "is not a Perfetto trace");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "trace reader");

    tcase_add_test(tests, compact_events_are_completed_from_the_switch_before);
    tcase_add_test(tests, a_symbol_belongs_to_its_sequence_until_that_is_cleared);
    tcase_add_test(tests, a_kprobe_has_a_name_and_a_type);
    tcase_add_test(tests, a_cut_is_noticed_at_every_byte);
    tcase_add_loop_test(tests, damage_never_yields_more_events, 0, 8);
    tcase_add_test(tests, another_kind_of_file_is_refused);
}
