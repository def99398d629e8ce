#include "fast/plugins/plugin_test.h"

#include <signal.h>
#include <sys/mount.h>

static void build_example(const char *name)
{
    g_autofree char *directory = installed_path(EXAMPLES_FROM_BINDIR);
    g_autofree char *source = g_strdup_printf("%s/%s.c", directory, name);

    build_plugin(name, source, NULL);
}

static void build_misbehaving(void)
{
    g_autofree char *source = source_path("tests/fast/plugins/misbehaving.c");

    build_plugin("misbehaving", source, NULL);
}

START_TEST(hello_builds_with_pkg_config_and_counts)
{
    g_autofree char *examples = installed_path(EXAMPLES_FROM_BINDIR);
    g_autofree char *packages = installed_path(PKGCONFIG_FROM_BINDIR);
    g_autofree char *stage = build_path("stage");

    g_setenv("PKG_CONFIG_PATH", packages, true);
    g_setenv("PKG_CONFIG_SYSROOT_DIR", stage, true);
    g_setenv("PKG_CONFIG_ALLOW_SYSTEM_CFLAGS", "1", true);
    g_autoptr(Run) build =
        RUN_PROGRAM("sh", "-c",
                    "cc -shared -fPIC $(pkg-config --cflags --libs probesd-plugin) -o hello.so "
                    "\"$0/hello.c\" && wc -l <\"$0/hello.c\"",
                    examples);
    assert_status(build, 0);
    ck_assert_int_lt(strtol(build->out, NULL, 10), 30);

    write_session("{'duration_ms': 100, 'data_sources': [{'config': {'name': 'example.hello', "
                  "'sample_period_ms': 1}}]}");
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) samples = trace_track(trace, "hello.ticks");
    ck_assert_uint_ge(samples->len, 2);
    for (guint i = 0; i < samples->len; i++)
        ck_assert_int_eq(((const struct track_event *)samples->pdata[i])->value, i + 1);
}
END_TEST

START_TEST(sleeper_writes_slices_from_its_thread_and_fires_its_trigger)
{
    size_t triggers = 0;

    build_example("sleeper");
    write_session("{'duration_ms': 300, 'flush_period_ms': 10, 'data_sources': [{'config': "
                  "{'name': 'example.sleeper', 'track': 'Naps', 'triggerUs': -1}}]}");
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) edges = trace_track(trace, "Naps");
    ck_assert(edges->len >= 2 && edges->len % 2 == 0);
    for (guint i = 0; i < edges->len; i++)
        ck_assert_int_eq(((const struct track_event *)edges->pdata[i])->type,
                         i % 2 ? TRACK_SLICE_END : TRACK_SLICE_BEGIN);
    FOR_EACH_PACKET (packet, trace, track_event)
        if (packet->track_event->type == TRACK_SLICE_BEGIN)
            ck_assert_str_eq(packet->track_event->annotations[0]->name, "late_us");
    FOR_EACH_PACKET (packet, trace, trigger)
        triggers += strcmp(packet->trigger->name, "woke_late") == 0;
    ck_assert_uint_gt(triggers, 0);
}
END_TEST

static const char *const examples[] = {"hello", "sleeper"};

START_TEST(the_examples_pass_the_check)
{
    g_autofree char *file = g_strconcat(examples[_i], ".so", NULL);

    build_example(examples[_i]);
    g_autoptr(Run) run = RUN_PROBESD("--check-plugin", file);
    assert_status(run, 0);
    assert_contains(run->out, "0 faults in 4 sessions");
}
END_TEST

static const char *const bundled[] = {"inode_file_map", "metatrace", "process_stats",
                                      "system_info"};

START_TEST(the_bundled_plugins_pass_the_check)
{
    g_autofree char *directory = installed_path(PLUGINS_FROM_BINDIR);
    g_autofree char *file = g_strdup_printf("%s/%s.so", directory, bundled[_i]);
    g_autoptr(Run) run = RUN_PROBESD("--check-plugin", file);

    ck_assert_msg(run->status == 0, "%s%s", run->out, run->err);
}
END_TEST

static const struct {
    const char *fault;
    const char *finding;
} faults[] = {
    {"malformed", "test.misbehaving: wrote malformed packets"},
    {"host_field", "only the host may write"},
    {"leaves_packet_open", "packet left open"},
    {"never_acknowledges", "test.misbehaving: missed its flush deadline"},
    {"writes_after_stop", "after stop"},
};

START_TEST(the_check_names_each_fault)
{
    build_misbehaving();
    write_session("{'flush_timeout_ms': 200, 'data_sources': [{'config': {'name': "
                  "'test.misbehaving', 'sample_period_ms': 5, 'fault': '%s'}}]}",
                  faults[_i].fault);
    g_autoptr(Run) run = RUN_PROBESD("--check-plugin", "misbehaving.so", "-c", "session.json");
    assert_status(run, 1);
    assert_contains(run->out, faults[_i].finding);
}
END_TEST

static const struct {
    const char *fault;
    int status;
    const char *message;
} fatal_faults[] = {
    {"crash", 128 + SIGABRT, "test.misbehaving crashed"},
    {"crash_on_thread", 128 + SIGABRT, "test.misbehaving crashed"},
    {"hang", 1, "test.misbehaving missed its deadline"},
};

/* The reset that follows would remove the leftovers that the live tests are looking at. */
static void hide_tracefs(void)
{
    if (enter_mount_namespace())
        mount("tmpfs", "/sys/kernel", "tmpfs", 0, NULL);
}

START_TEST(a_plugin_that_ends_the_process_is_named_and_the_file_opens)
{
    build_misbehaving();
    build_example("hello");
    write_session("{'flush_timeout_ms': 1, 'data_source_stop_timeout_ms': 1, 'data_sources': "
                  "[{'config': {'name': 'example.hello'}},"
                  "{'config': {'name': 'test.misbehaving', 'fault': '%s'}}]}",
                  fatal_faults[_i].fault);
    g_autoptr(Run) run =
        run_wait(run_start(&(struct run_setup){.in_child = hide_tracefs},
                           ARGUMENTS("--plugin-dir", ".", "-c", "session.json", "-o", OUTPUT)));
    assert_status(run, fatal_faults[_i].status);
    assert_contains(run->err, fatal_faults[_i].message);
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    g_autoptr(GPtrArray) samples = trace_track(trace, "hello.ticks");
    ck_assert_uint_gt(samples->len, 0);
}
END_TEST

static const char *const presets[] = {"io",    "irq",   "memory", "pagecache",
                                      "power", "sched", "stall",  "syscalls"};

START_TEST(each_preset_is_valid_and_names_processes)
{
    g_autoptr(Run) run = RUN_PROBESD("--preset", presets[_i], "--print-config");

    assert_status(run, 0);
    assert_contains(run->out, "linux.process_stats");
}
END_TEST

void add_kit_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "kit");

    tcase_add_test(tests, hello_builds_with_pkg_config_and_counts);
    tcase_add_test(tests, sleeper_writes_slices_from_its_thread_and_fires_its_trigger);
    ADD_TABLE_TEST(tests, the_examples_pass_the_check, examples);
    ADD_TABLE_TEST(tests, the_bundled_plugins_pass_the_check, bundled);
    ADD_TABLE_TEST(tests, the_check_names_each_fault, faults);
    ADD_TABLE_TEST(tests, a_plugin_that_ends_the_process_is_named_and_the_file_opens, fatal_faults);
    ADD_TABLE_TEST(tests, each_preset_is_valid_and_names_processes, presets);
}
