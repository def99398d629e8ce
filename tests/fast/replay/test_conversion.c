/* trace-cmd's own recordings, judged by its report and by Perfetto. */
#include "fast/replay/report.h"
#include "fast/replay/samples.h"

#include <probesd/pointer_hash.h>

#include <inttypes.h>

#define COPIES "several instances recorded the same kinds of event"
#define LOSSES "kernel buffer"

static const struct {
    const char *file;
    const char *judge; /* the same recording, for a trace-cmd that lacks zlib */
    const char *warning;
} samples[] = {
    {"v6.dat", NULL, NULL},
    {"date.dat", NULL, NULL},
    {"names.dat", NULL, NULL},
    {"graph.dat", NULL, NULL},
    {"instances.dat", NULL, COPIES},
    {"instances-zlib.dat", "instances.dat", COPIES},
    {"instances-v6.dat", NULL, COPIES},
    {"overrun.dat", NULL, LOSSES},
    {"clocks.dat", NULL, COPIES},
    {"i386/v6.dat", NULL, NULL},
    {"i386/v7.dat", NULL, NULL},
    {"s390x/v6.dat", NULL, NULL},
    {"s390x/v7.dat", NULL, NULL},
};

static Trace *convert_well(const char *path, const char *instance, const char *warning)
{
    g_autoptr(Run) run = convert(path, instance);

    assert_status(run, 0);
    if (warning)
        assert_contains(run->err, warning);
    else
        ck_assert_str_eq(run->err, "");
    return trace_load(CONVERTED);
}

START_TEST(every_event_is_as_trace_cmd_reports_it)
{
    unpack_samples();
    g_autoptr(Trace) trace = convert_well(samples[_i].file, NULL, samples[_i].warning);

    assert_matches_report(trace, samples[_i].judge ? samples[_i].judge : samples[_i].file, NULL);
}
END_TEST

/* These have prev_comm too, and nothing in them is inferred. */
START_TEST(whole_switches_are_as_trace_cmd_reports_them)
{
    unpack_samples();
    g_autoptr(Run) run = convert_with(samples[_i].file, NULL, false);

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(CONVERTED);
    assert_matches_report(trace, samples[_i].judge ? samples[_i].judge : samples[_i].file, NULL);
}
END_TEST

static const char *const each_machine[] = {"v6.dat", "i386/v7.dat", "s390x/v7.dat"};

START_TEST(kernel_pointers_are_hashed)
{
    unpack_samples();
    g_autoptr(Run) run = RUN_PROBESD("--replay", each_machine[_i], "-o", CONVERTED);

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(CONVERTED);
    ck_assert_uint_gt(trace_count(trace, "hrtimer_expire_entry"), 0);
    FOR_EACH_EVENT (event, trace, "hrtimer_expire_entry")
        ck_assert_uint_eq(trace_event_field(event, "hrtimer")->number / PROBESD_HASHED_POINTER, 1);
}
END_TEST

static const char *const forms[][2] = {
    {"--file-version", "6"}, {"--compression", "none"}, {"--compression", "zstd"}};

START_TEST(each_form_gives_the_same_trace)
{
    /* trace-cmd convert mounts tracefs if it can, and leaves it. */
    enter_mount_namespace();
    unpack_samples();
    g_autoptr(Run) run = RUN_PROGRAM("trace-cmd", "convert", forms[_i][0], forms[_i][1], "-i",
                                     "v6.dat", "-o", ALTERED);

    assert_status(run, 0);
    g_autoptr(Trace) trace = convert_well(ALTERED, NULL, NULL);
    assert_matches_report(trace, "v6.dat", NULL);
    ck_assert_int_eq(
        trace_event_field(trace_nth(trace, "hrtimer_expire_entry", 0), "function")->kind,
        TRACE_SYMBOL);
}
END_TEST

static const char *const instances[] = {"", "calls", "again"};

START_TEST(one_instance_can_be_chosen)
{
    unpack_samples();
    g_autoptr(Trace) trace = convert_well("instances.dat", instances[_i], NULL);

    assert_matches_report(trace, "instances.dat", instances[_i]);
}
END_TEST

START_TEST(events_can_be_chosen)
{
    unpack_samples();
    g_autoptr(Trace) all = convert_well("instances.dat", NULL, COPIES);
    g_autoptr(Run) run = RUN_PROBESD("--replay", "instances.dat", "-e", "softirq_entry",
                                     "--fail-on-loss", "-o", CONVERTED);

    assert_status(run, 0);
    g_autoptr(Trace) chosen = trace_load(CONVERTED);
    ck_assert_uint_eq(trace_count(chosen, NULL), trace_count(all, "softirq_entry"));
}
END_TEST

/* The filtered instance comes first in the file. */
START_TEST(the_fullest_instance_drives_the_tracks)
{
    unpack_samples();
    g_autoptr(Trace) whole = convert_well("instances-v6.dat", "all", NULL);
    g_autoptr(Trace) both = convert_well("instances-v6.dat", NULL, COPIES);
    size_t index = 0;

    FOR_EACH_EVENT (event, both, "sched_switch")
        if (event->form != TRACE_FORM_DESCRIBED)
            ck_assert_uint_eq(event->time, trace_nth(whole, "sched_switch", index++)->time);
    ck_assert_uint_eq(index, trace_count(whole, "sched_switch"));
    ck_assert_uint_lt(index, trace_count(both, "sched_switch"));
}
END_TEST

static const struct {
    uint16_t id;
    uint32_t size;
    const void *data;
} time_options[] = {
    {1, 16, "0x65f0a1b2c3d4e"},
    {7, 10, "123456789"},
    {7, 12, "-5000000001"},
    {14, 16, (const uint32_t[]){795364314, 31, 1000000, 0}},
    /* Gaps grow past what a record's header can hold. */
    {14, 16, (const uint32_t[]){1000003, 3, 0, 0}},
};

START_TEST(time_options_give_the_times_of_trace_cmd)
{
    unpack_samples();
    add_option("instances.dat", time_options[_i].id, time_options[_i].data, time_options[_i].size);
    g_autoptr(Trace) before = convert_well("instances.dat", NULL, COPIES);
    g_autoptr(Trace) trace = convert_well(ALTERED, NULL, COPIES);

    assert_matches_report(trace, ALTERED, NULL);
    ck_assert_uint_ne(trace_nth(trace, NULL, 0)->time, trace_nth(before, NULL, 0)->time);
}
END_TEST

/* With an offset, the pages take the merger's path. */
START_TEST(losses_are_those_that_the_kernel_counted)
{
    unpack_samples();
    add_option("overrun.dat", 7, "1", 2);
    g_autoptr(Run) stats = RUN_PROGRAM("trace-cmd", "report", "--stat", "overrun.dat");
    g_autoptr(Trace) trace = convert_well(_i ? ALTERED : "overrun.dat", NULL, LOSSES);
    uint64_t lost = 0;

    for (const char *at = stats->out; (at = strstr(at, "\noverrun: ")); at++)
        lost += g_ascii_strtoull(at + strlen("\noverrun: "), NULL, 10);
    ck_assert_uint_gt(lost, 0);
    ck_assert_uint_eq(trace_lost(trace, LOSSES), lost);
    ck_assert_uint_gt(trace->bundles_after_loss, 0);
}
END_TEST

START_TEST(the_trace_has_the_kernel_and_the_clock)
{
    unpack_samples();
    g_autoptr(Trace) trace = convert_well(_i ? "date.dat" : "names.dat", NULL, NULL);
    g_autoptr(GString) facts = g_string_new(NULL);

    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];

        if (packet->clock_snapshot)
            g_string_append_printf(facts, "clock %u, ",
                                   packet->clock_snapshot->clocks[1]->clock_id);
        if (packet->system_info)
            g_string_append_printf(facts, "%.5s %s", packet->system_info->utsname->release,
                                   packet->system_info->utsname->machine);
    }
    ck_assert_str_eq(facts->str, _i ? "clock 1, 6.12. x86_64" : "clock 3, 6.12. x86_64");
}
END_TEST

START_TEST(dump_names_threads_from_the_file)
{
    unpack_samples();
    G_GNUC_UNUSED g_autoptr(Trace) trace = convert_well("names.dat", NULL, NULL);
    g_autoptr(GPtrArray) events = report_events("names.dat");
    const struct reported_event *first = events->pdata[0];
    g_autofree char *thread = g_strdup_printf(" %s-%d ", first->thread, first->pid);
    g_autofree char *probesctl = g_build_filename(g_getenv("PROBESD_BINDIR"), "probesctl", NULL);
    g_autoptr(Run) dump = RUN_PROGRAM(probesctl, "dump", CONVERTED);

    assert_contains(dump->out, thread);
}
END_TEST

static void assert_query(const char *query, const char *expected)
{
    g_autofree char *program =
        g_build_filename(g_getenv("PERFETTO_DIR"), "trace_processor_shell", NULL);
    g_autofree char *line = g_strdup_printf("\n\"%s\"\n", expected);
    g_autoptr(Run) run = RUN_PROGRAM(program, "-Q", query, CONVERTED);

    assert_status(run, 0);
    assert_contains(run->out, line);
}

START_TEST(perfetto_finds_every_event_and_name_and_no_error)
{
    unpack_samples();
    g_autoptr(Run) run = RUN_PROBESD("--replay", samples[_i].file, "-o", CONVERTED);
    g_autoptr(GPtrArray) events =
        report_events(samples[_i].judge ? samples[_i].judge : samples[_i].file);
    const struct reported_event *first = events->pdata[0];
    g_autofree char *expected =
        g_strdup_printf("errors: none, events: %u, from: %" PRIu64 ", unnamed: 0, in swapper: 0",
                        events->len, first->time);

    assert_status(run, 0);
    assert_query("select printf('errors: %s, events: %d, from: %d, unnamed: %d, in swapper: %d',"
                 " (select ifnull(group_concat(name), 'none') from stats"
                 "  where severity = 'error' and value > 0),"
                 " count(*), min(ts), sum(thread.name is null), sum(tid != 0 and pid is 0))"
                 " from ftrace_event join thread using (utid) left join process using (upid)",
                 expected);
}
END_TEST

/* No event of this sample has a name in it. */
START_TEST(perfetto_names_threads_from_the_file)
{
    unpack_samples();
    G_GNUC_UNUSED g_autoptr(Trace) trace = convert_well("names.dat", NULL, NULL);
    g_autoptr(GPtrArray) events = report_events("names.dat");
    const struct reported_event *first = events->pdata[0];
    g_autofree char *query = g_strdup_printf("select name from thread where tid = %d", first->pid);

    assert_query(query, first->thread);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "conversion");

    ADD_TABLE_TEST(tests, every_event_is_as_trace_cmd_reports_it, samples);
    tcase_add_test(tests, dump_names_threads_from_the_file);
    ADD_TABLE_TEST(tests, whole_switches_are_as_trace_cmd_reports_them, samples);
    ADD_TABLE_TEST(tests, kernel_pointers_are_hashed, each_machine);
    ADD_TABLE_TEST(tests, each_form_gives_the_same_trace, forms);
    ADD_TABLE_TEST(tests, one_instance_can_be_chosen, instances);
    tcase_add_test(tests, events_can_be_chosen);
    tcase_add_test(tests, the_fullest_instance_drives_the_tracks);
    ADD_TABLE_TEST(tests, time_options_give_the_times_of_trace_cmd, time_options);
    tcase_add_loop_test(tests, losses_are_those_that_the_kernel_counted, 0, 2);
    tcase_add_loop_test(tests, the_trace_has_the_kernel_and_the_clock, 0, 2);
    if (!g_getenv("PERFETTO_DIR")) {
        say_skipped("Perfetto's view of converted files needs PERFETTO_DIR");
        return;
    }
    ADD_TABLE_TEST(tests, perfetto_finds_every_event_and_name_and_no_error, samples);
    tcase_add_test(tests, perfetto_names_threads_from_the_file);
}
