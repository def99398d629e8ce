#include "live/ftrace/machine.h"

#include "lib/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opened early, because tests hide and move the mount. */
static int tracefs = -1;
static cpu_set_t usable_cpus;
static char *state_at_start;

static bool sees_the_kernels_pids(void)
{
    static const ino_t first_namespace = 0xeffffffc;
    struct stat space;

    return stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == first_namespace;
}

bool machine_enter_or_skip(void)
{
    if (!is_root_or_skip("tracing this kernel"))
        return false;
    if (!sees_the_kernels_pids()) {
        say_skipped("the live tests cannot find their own events from inside a pid namespace");
        return false;
    }
    /* With a /run of its own, probesd's notes go when the tests do. */
    if (!enter_mount_namespace() || mount("tmpfs", "/run", "tmpfs", 0, "mode=755") != 0 ||
        (access(TRACEFS "/events", F_OK) != 0 &&
         mount("nodev", TRACEFS, "tracefs", 0, NULL) != 0) ||
        access(TRACEFS "/instances", W_OK) != 0) {
        say_skipped("tracefs is out of reach: %s", g_strerror(errno));
        return false;
    }
    tracefs = directory_open(AT_FDCWD, TRACEFS);
    sched_getaffinity(0, sizeof usable_cpus, &usable_cpus);
    if (!kernel_has("events/syscalls"))
        say_skipped("the live tests make their events with CONFIG_FTRACE_SYSCALLS");
    return kernel_has("events/syscalls");
}

static void remove_what_failed_tests_left(void)
{
    unlinkat(tracefs, FOREIGN, AT_REMOVEDIR);
}

static void begin_test(void)
{
    ck_assert(enter_mount_namespace());
    remove_what_failed_tests_left();
    if (count_own_instances())
        run_free(RUN_PROBESD("--reset"));
    state_at_start = tracefs_state();
}

static void end_test(void)
{
    assert_tracefs_is(state_at_start);
    g_free(state_at_start);
    /* If the kernel hangs, Check never gets to say how far it came. */
    if (is_guest())
        printf("%6.1f s  %s\n", (double)g_get_monotonic_time() / G_USEC_PER_SEC, tcase_name());
    fflush(stdout);
}

TCase *add_live_case(Suite *suite, const char *name)
{
    TCase *tests = add_case(suite, name);

    tcase_add_checked_fixture(tests, begin_test, end_test);
    tcase_add_unchecked_fixture(tests, NULL, remove_what_failed_tests_left);
    return tests;
}

bool is_guest(void)
{
    return g_getenv("PROBESD_GUEST") != NULL;
}

bool is_guest_or_skip(const char *what)
{
    if (!is_guest())
        say_skipped("%s: only in the guests, whose global settings may be changed", what);
    return is_guest();
}

bool is_long_run(void)
{
    return g_getenv("PROBESD_LONG_TESTS") != NULL;
}

void say_rounds(int count)
{
    if (is_long_run())
        printf("%s: %d rounds\n", tcase_name(), count);
}

bool wants_portable_cases(void)
{
    return !is_guest() || is_long_run() || g_getenv("PROBESD_PORTABLE_TESTS");
}

bool has_markers_or_skip(const char *what)
{
    g_autofree char *is_on = file_read(tracefs, "tracing_on");

    return (kernel_has("options/copy_trace_marker") && g_strcmp0(is_on, "1\n") == 0) ||
           is_guest_or_skip(what);
}

char *kernel_read(const char *path)
{
    char *text = file_read(tracefs, path);

    ck_assert_msg(text, "cannot read %s: %s", path, g_strerror(errno));
    return g_strchomp(text);
}

void kernel_write(const char *path, const char *text)
{
    ck_assert_msg(file_write(tracefs, path, text), "%s: %s: %s", path, text, g_strerror(errno));
}

void kernel_append(const char *path, const char *text)
{
    ck_assert_msg(file_append(tracefs, path, text), "%s: %s: %s", path, text, g_strerror(errno));
}

bool kernel_has(const char *path)
{
    return file_exists(tracefs, path);
}

void foreign_instance_create(void)
{
    ck_assert_msg(mkdirat(tracefs, FOREIGN, 0750) == 0, "mkdir: %s", g_strerror(errno));
}

void foreign_instance_remove(void)
{
    ck_assert_msg(unlinkat(tracefs, FOREIGN, AT_REMOVEDIR) == 0, "rmdir: %s", g_strerror(errno));
}

guint count_own_instances(void)
{
    g_autoptr(GPtrArray) names = directory_list(tracefs, "instances");
    guint count = 0;

    for (guint i = 0; i < names->len; i++)
        count += g_str_has_prefix(names->pdata[i], "probesd_") ? 1 : 0;
    return count;
}

/* The top-level buffer stays tiny until anybody traces, and shows the size that it will then have,
 * give or take the rounding to pages. */
static void describe_size(GString *state, const char *instance)
{
    enum {
        ROUNDING_KB = 8
    };
    g_autofree char *path = g_build_filename(instance, "buffer_size_kb", NULL);
    g_autofree char *text = kernel_read(path);
    const char *promise = strchr(text, ':');

    g_string_append_printf(state, "%s: about %ld\n", path,
                           strtol(promise ? promise + 1 : text, NULL, 10) / ROUNDING_KB *
                               ROUNDING_KB);
}

static void describe_instance(GString *state, const char *instance)
{
    g_auto(GStrv) files = g_strsplit(
        "buffer_percent buffer_subbuf_size_kb current_tracer dynamic_events max_graph_depth "
        "set_event set_event_notrace_pid set_event_pid set_ftrace_filter set_ftrace_notrace "
        "set_ftrace_notrace_pid set_ftrace_pid set_graph_function set_graph_notrace "
        "trace_clock trace_options tracing_thresh "
        "tracing_cpumask tracing_on events/syscalls/sys_enter_fchdir/filter "
        "events/syscalls/sys_enter_fchdir/trigger",
        " ", -1);

    describe_size(state, instance);
    for (char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename(instance, *file, NULL);
        g_auto(GStrv) lines = file_read_lines(tracefs, path);

        for (char **line = lines; *line; line++)
            g_string_append_printf(state, "%s: %s\n", path, *line);
    }
}

char *tracefs_state(void)
{
    g_autoptr(GPtrArray) names = directory_list(tracefs, "instances");
    GString *state = g_string_new(NULL);

    describe_instance(state, ".");
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename("instances", names->pdata[i], NULL);

        describe_instance(state, path);
    }
    return g_string_free(state, false);
}

void assert_tracefs_is(const char *expected)
{
    g_autofree char *actual = tracefs_state();
    size_t line = 0;

    for (size_t at = 0; expected[at] && expected[at] == actual[at]; at++)
        if (expected[at] == '\n')
            line = at + 1;
    ck_assert_msg(strcmp(expected, actual) == 0, "tracefs had\n%.200s\nand now has\n%.200s",
                  expected + line, actual + line);
}

guint usable_cpu_count(void)
{
    return (guint)CPU_COUNT(&usable_cpus);
}

int usable_cpu(guint index)
{
    size_t cpu = 0;

    ck_assert_uint_lt(index, usable_cpu_count());
    while (!CPU_ISSET(cpu, &usable_cpus) || index-- > 0)
        cpu++;
    return (int)cpu;
}

void move_to_cpu(int cpu)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    ck_assert_msg(sched_setaffinity(0, sizeof one, &one) == 0, "CPU %d: %s", cpu,
                  g_strerror(errno));
}
