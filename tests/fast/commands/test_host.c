/* Loading plugins, and driving them through a session. */
#include "scripted_session.h"

#include <sys/stat.h>
#include <unistd.h>

static const Pftrace__TraceStats *stats_of(const Trace *trace)
{
    const Pftrace__TraceStats *stats = NULL;

    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];

        stats = packet->trace_stats ? packet->trace_stats : stats;
    }
    ck_assert_ptr_nonnull(stats);
    return stats;
}

static size_t count_steps(const Trace *trace, const char *step)
{
    size_t count = 0;

    for (guint i = 0; i < trace->track_events->len; i++)
        count += strcmp(((struct track_event *)trace->track_events->pdata[i])->name, step) == 0;
    return count;
}

START_TEST(a_session_has_what_the_importer_needs)
{
    g_autoptr(Run) run = run_session("", SCRIPTED(""));
    size_t clock_snapshots = 0;
    const char *system = NULL;

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "");
    assert_steps(OUTPUT, "steps", "start stop");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__Packet *packet = trace->packets->pdata[i];

        ck_assert_uint_ne(packet->sequence_id, 0);
        clock_snapshots += packet->clock_snapshot != NULL;
        system = packet->system_info ? packet->system_info->utsname->sysname : system;
    }
    ck_assert_uint_ge(clock_snapshots, 2);
    ck_assert_pstr_eq(system, "Linux");
    ck_assert_uint_eq(stats_of(trace)->flushes_failed, 0);
}
END_TEST

/* Among these sizes are some that only the session's last packets overflow. */
START_TEST(a_discard_buffer_is_whole_or_admits_the_loss)
{
    g_autofree char *track = g_strnfill(1500, 't');
    g_autofree char *source = g_strdup_printf(SCRIPTED(", 'track': '%s'"), track);
    g_autofree char *keys = g_strdup_printf(
        "'buffers': [{'size_kb': %d, 'fill_policy': 'DISCARD'}], 'fail_on_loss': true,", _i);
    g_autoptr(Run) run = run_session(keys, source);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    const size_t kept = count_steps(trace, "start") + count_steps(trace, "stop");

    ck_assert_uint_eq(kept + trace_lost(trace, "full DISCARD buffer"), 2);
    assert_status(run, trace->losses->len ? 3 : 0);
    ck_assert_uint_ge(stats_of(trace)->buffer_stats[0]->trace_writer_packet_loss, 2 - kept);
}
END_TEST

static const struct {
    const char *plugin; /* NULL for a text file */
    const char *reason;
} unloadable[] = {
    {NULL, "too short"},
    {"no_entry", "exports no probesd_plugin_entry"},
    {"future_abi", "built for plugin ABI"},
    {"scripted", "the name \"test.scripted\" is taken"},
};

START_TEST(a_bad_plugin_is_named_and_the_others_run)
{
    if (unloadable[_i].plugin)
        install_plugin(unloadable[_i].plugin, "plugins/stray.so");
    else
        write_file("plugins/stray.so", "text");
    g_autoptr(Run) run = run_session("", SCRIPTED(""));

    assert_status(run, 0);
    assert_contains(run->err, "plugins/stray.so is not loaded");
    assert_contains(run->err, unloadable[_i].reason);
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

static const char *const exposed_paths[] = {"plugins/scripted.so", "plugins"};

START_TEST(root_loads_no_plugin_that_others_can_replace)
{
    write_session("", SCRIPTED(""));
    ck_assert_int_eq(chmod(exposed_paths[_i], 0777), 0);
    g_autoptr(Run) run = RUN_PROBESD(SESSION_FLAGS, "-o", OUTPUT);

    assert_status(run, 2);
    assert_contains(run->err, "other users can write to");
    ck_assert_int_ne(access(OUTPUT, F_OK), 0);
}
END_TEST

START_TEST(an_older_plugin_is_read_only_as_far_as_its_size)
{
    install_plugin("short_entry", "plugins/short_entry.so");
    g_autoptr(Run) run =
        run_session("", "{'config': {'name': 'test.short_entry', 'sample_period_ms': 1}}");

    assert_status(run, 0);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(GPtrArray) samples = trace_track(trace, "samples");
    ck_assert_uint_ge(samples->len, 3);
    for (guint i = 0; i < samples->len; i++)
        ck_assert_int_eq(((const struct track_event *)samples->pdata[i])->value, i + 1);
}
END_TEST

static const char *const failing_starts[] = {SCRIPTED(", 'fail_in': 'check'"),
                                             SCRIPTED(", 'fail_in': 'setup'"),
                                             SCRIPTED(", 'fail_in': 'start'")};

START_TEST(a_failed_start_destroys_the_source_and_keeps_the_old_file)
{
    write_file("out/old", "precious");
    write_session("", failing_starts[_i]);
    g_autoptr(Run) run = RUN_PROBESD(SESSION_FLAGS, "-v", "--force", "-o", "out/old");
    g_autofree char *text = read_file("out/old");

    assert_status(run, 1);
    assert_contains(run->err, "test.scripted: told to fail in");
    assert_contains(run->err, "destroyed");
    ck_assert_str_eq(text, "precious");
    ck_assert_int_eq(unlink("out/old"), 0);
    ck_assert_msg(rmdir("out") == 0, "a temporary file was left");
}
END_TEST

START_TEST(a_failed_setup_leaves_the_other_sources_recording)
{
    g_autoptr(Run) run =
        run_session("", SCRIPTED(", 'fail_in': 'setup', 'track': 'failed'") "," SCRIPTED(""));

    assert_status(run, 1);
    assert_contains(run->err, "told to fail in setup; recording without it");
    assert_steps(OUTPUT, "steps", "start stop");
    assert_steps(OUTPUT, "failed", "");
}
END_TEST

START_TEST(a_failed_stop_keeps_the_trace)
{
    g_autoptr(Run) run = run_session("", SCRIPTED(", 'fail_in': 'stop'"));

    assert_status(run, 1);
    assert_contains(run->err, "told to fail in stop");
    assert_steps(OUTPUT, "steps", "start stop");
}
END_TEST

START_TEST(deferred_answers_are_waited_for)
{
    g_autoptr(Run) run =
        run_session("'flush_period_ms': 1,",
                    SCRIPTED(", 'flush': 'LATER', 'stop': 'LATER', 'finish_after_flushes': 20"));

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_ge(count_steps(trace, "flush"), 20);
    ck_assert_uint_eq(count_steps(trace, "answer"), count_steps(trace, "flush") + 1);
    ck_assert_uint_ge(stats_of(trace)->flushes_succeeded, 20);
    ck_assert_uint_eq(stats_of(trace)->flushes_failed, 0);
}
END_TEST

START_TEST(a_missed_flush_is_reported_and_the_session_goes_on)
{
    g_autoptr(Run) run = run_session("'flush_period_ms': 1, 'flush_timeout_ms': 10,",
                                     SCRIPTED(", 'flush': 'NEVER', 'finish_after_flushes': 2"));

    assert_status(run, 0);
    assert_contains(run->err, "test.scripted: missed its flush deadline of 10 ms");
    assert_steps(OUTPUT, "steps", "start flush flush stop");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_ge(stats_of(trace)->flushes_failed, 1);
}
END_TEST

START_TEST(a_missed_stop_fails_and_is_marked_in_a_whole_file)
{
    g_autoptr(Run) run =
        run_session("'data_source_stop_timeout_ms': 500,", SCRIPTED(", 'stop': 'NEVER'"));

    assert_status(run, 1);
    assert_contains(run->err, "test.scripted: missed its stop deadline");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace->losses->len, 1);
    ck_assert_str_eq(((struct trace_loss *)trace->losses->pdata[0])->stage, "missed deadline");
}
END_TEST

START_TEST(a_subscriber_hears_the_last_words_before_it_stops)
{
    g_autoptr(Run) run =
        run_session("", SCRIPTED(", 'subscribes': true, 'track': 'listener'") "," SCRIPTED(
                            ", 'publishes': 'goodbye', 'stop': 'LATER'"));

    assert_status(run, 0);
    assert_steps(OUTPUT, "listener", "start goodbye stop");
}
END_TEST

START_TEST(a_loss_is_marked_and_fails_only_on_request)
{
    g_autoptr(Run) run = run_session(_i ? "'fail_on_loss': true," : "", SCRIPTED(", 'loses': 12"));

    assert_status(run, _i ? 3 : 0);
    assert_contains(run->err, "test.scripted: lost 12 events on CPU 3: test stage");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_eq(trace->losses->len, 1);
    const struct trace_loss *loss = trace->losses->pdata[0];
    ck_assert_str_eq(loss->source, "test.scripted");
    ck_assert_str_eq(loss->stage, "test stage");
    ck_assert_int_eq(loss->cpu, 3);
    ck_assert_uint_eq(loss->count, 12);
}
END_TEST

START_TEST(plugins_are_listed_with_their_options)
{
    write_session("", "");
    g_autoptr(Run) run = RUN_PROBESD("--plugin-dir", "plugins", "--list-plugins");

    assert_status(run, 0);
    assert_contains(run->out, "test.scripted: Does as it is told");
    assert_contains(run->out, "The step that fails");
    assert_contains(run->out, "linux.ftrace");
    assert_contains(run->out, "duration_ms");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "host");

    tcase_add_test(tests, a_session_has_what_the_importer_needs);
    ADD_TABLE_TEST(tests, a_bad_plugin_is_named_and_the_others_run, unloadable);
    tcase_add_test(tests, an_older_plugin_is_read_only_as_far_as_its_size);
    ADD_TABLE_TEST(tests, a_failed_start_destroys_the_source_and_keeps_the_old_file,
                   failing_starts);
    tcase_add_test(tests, a_failed_setup_leaves_the_other_sources_recording);
    tcase_add_test(tests, a_failed_stop_keeps_the_trace);
    tcase_add_test(tests, deferred_answers_are_waited_for);
    tcase_add_test(tests, a_missed_flush_is_reported_and_the_session_goes_on);
    tcase_add_test(tests, a_missed_stop_fails_and_is_marked_in_a_whole_file);
    tcase_add_test(tests, a_subscriber_hears_the_last_words_before_it_stops);
    tcase_add_loop_test(tests, a_loss_is_marked_and_fails_only_on_request, 0, 2);
    tcase_add_loop_test(tests, a_discard_buffer_is_whole_or_admits_the_loss, 1, 9);
    tcase_add_test(tests, plugins_are_listed_with_their_options);
    if (is_root_or_skip("refusing plugins that others can replace"))
        ADD_TABLE_TEST(tests, root_loads_no_plugin_that_others_can_replace, exposed_paths);
}
