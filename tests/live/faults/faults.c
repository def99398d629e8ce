#include "live/faults/faults.h"

#include "lib/sort.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define READY "ready"
/* It shows that recording has begun, and ends when the recorder says that it is over. */
#define SCRIPT                                                                                    \
    "import os, re, signal, time\n"                                                               \
    "signal.signal(signal.SIGINT, signal.SIG_DFL)\n"                                              \
    "parent = os.getppid()\n"                                                                     \
    "open('" READY "', 'w').close()\n"                                                            \
    "while os.getppid() == parent and not re.search(b'runs on|any trace ends', os.pread(2, 1 << " \
    "20, 0)):\n"                                                                                  \
    "    time.sleep(0.1)\n"
#define COMMAND "--", "/usr/bin/python3", "-Sc", (SCRIPT)

struct flood {
    pid_t pid;
    atomic_bool must_stop;
    atomic_int count;
};

static pid_t host;

Run *start_recorder(enum way way, const char *config, const char *output)
{
    install_test_plugin("tests/fast/commands/plugins", "scripted");
    install_test_plugin("tests/live/faults", "misbehaving");
    session_file(config);
    unlink(READY);
    if (way == THROUGH_DAEMON) {
        host = (running_daemon() ? running_daemon() : START_PLAIN_DAEMON())->pid;
        return START_CTL("record", "--name", "a", "-c", "session.json", "--force", "-o", output,
                         COMMAND);
    }
    Run *run = START_PROBESD("--plugin-dir", "plugins", "-c", "session.json", "--force", "-o",
                             output, COMMAND);
    host = run->pid;
    return run;
}

pid_t host_pid(void)
{
    return host;
}

Run *await_start(Run *recorder)
{
    run_wait_for_file(recorder, READY);
    return recorder;
}

G_GNUC_NORETURN static void make_calls(Flood *flood, gulong pause_us)
{
    int count = 0;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "flood");
    closefrom(STDERR_FILENO + 1);
    while (!atomic_load(&flood->must_stop) && count < INT_MAX - 2 * FIRST_CALL) {
        for (int i = 0; i < 1000; i++)
            make_call(count++);
        if (pause_us)
            g_usleep(pause_us);
    }
    atomic_store(&flood->count, count);
    _exit(0);
}

Flood *flood_start(gulong pause_us)
{
    Flood *flood =
        mmap(NULL, sizeof *flood, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    ck_assert(flood != MAP_FAILED);
    /* On one CPU, a trace that is cut still has an unbroken run of calls. */
    move_to_cpu(usable_cpu(0));
    const pid_t pid = fork();
    if (pid == 0)
        make_calls(flood, pause_us);
    ck_assert_int_gt(pid, 0);
    flood->pid = pid;
    return flood;
}

pid_t flood_pid(const Flood *flood)
{
    return flood->pid;
}

uint64_t flood_stop(Flood *flood)
{
    atomic_store(&flood->must_stop, true);
    ck_assert_int_eq(waitpid(flood->pid, NULL, 0), flood->pid);
    const uint64_t count = (uint64_t)atomic_load(&flood->count);
    munmap(flood, sizeof *flood);
    return count;
}

int64_t follow_calls(const Trace *trace, int64_t next)
{
    FOR_EACH_EVENT (event, trace, CALL_EVENT) {
        if (call_number(event) != next)
            ck_abort_msg("call %" PRId64 " is where %" PRId64 " should be", call_number(event),
                         next);
        next++;
    }
    return next;
}

GPtrArray *files_in(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    ck_assert_ptr_nonnull(entries);
    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, compare_strings);
    return paths;
}

void assert_no_files(const char *directory)
{
    g_autoptr(GPtrArray) paths = files_in(directory);

    ck_assert_msg(paths->len == 0, "%s is left", (const char *)paths->pdata[0]);
}

int64_t process_figure(pid_t pid, const char *label)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = read_file(path);

    assert_contains(status, label);
    return g_ascii_strtoll(strstr(status, label) + strlen(label), NULL, 10);
}

guint count_descriptors(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GPtrArray) entries = files_in(path);

    return entries->len;
}

void add_tests(Suite *suite)
{
    add_client_tests(suite);
    if (is_root_or_skip("acting as other users")) {
        add_member_tests(suite);
        add_safety_tests(suite);
    }
    if (!machine_enter_or_skip())
        return;
    add_disk_tests(suite);
    add_pipe_tests(suite);
    add_plugin_tests(suite);
    add_field_tests(suite);
    add_secrecy_tests(suite);
    add_allocation_tests(suite);
}
