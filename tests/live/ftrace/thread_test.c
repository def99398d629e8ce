/* Who the threads in a trace are, and why they waited. */
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"

#include <linux/futex.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the trace last said of an id, or 0. */
struct identity {
    pid_t process;
    pid_t parent;
    bool has_name;
};

static struct identity identity_in(const Trace *trace, pid_t id, const char *name)
{
    struct identity found = {0};

    for (guint i = 0; i < trace->packets->len; i++) {
        const Pftrace__ProcessTree *tree =
            ((const Pftrace__Packet *)trace->packets->pdata[i])->process_tree;

        for (size_t j = 0; tree && j < tree->n_processes; j++)
            if (tree->processes[j]->pid == id)
                found.parent = tree->processes[j]->ppid;
        for (size_t j = 0; tree && j < tree->n_threads; j++) {
            if (tree->threads[j]->tid == id) {
                found.process = tree->threads[j]->tgid;
                found.has_name = g_strcmp0(tree->threads[j]->name, name) == 0;
            }
        }
    }
    return found;
}

static struct identity await_identity(pid_t id, const char *name)
{
    for (;; g_usleep(50000)) {
        g_autoptr(Trace) so_far = trace_load_cut(OUTPUT);
        const struct identity found = identity_in(so_far, id, name);

        if (found.has_name)
            return found;
    }
}

struct family {
    int gate[2];
    int news[2];
};

static void tell_id(const struct family *family, const char *name)
{
    const pid_t id = gettid();

    prctl(PR_SET_NAME, name);
    if (write(family->news[1], &id, sizeof id) != sizeof id)
        _exit(EXIT_FAILURE);
}

static pid_t hear_id(const struct family *family)
{
    pid_t id = 0;

    ck_assert_int_eq(read(family->news[0], &id, sizeof id), sizeof id);
    return id;
}

static void wait_at(const int gate[2])
{
    if (read(gate[0], &(char){0}, 1) != 1)
        _exit(EXIT_FAILURE);
}

static void open_gate(const int gate[2])
{
    ck_assert_int_eq(write(gate[1], "", 1), 1);
}

static void *be_brief(void *family)
{
    tell_id(family, "brief");
    return NULL;
}

static void *be_late(void *family)
{
    tell_id(family, "late");
    wait_at(((const struct family *)family)->gate);
    return NULL;
}

static void *be_the_worker(void *family)
{
    tell_id(family, "worker");
    wait_at(((const struct family *)family)->gate);
    g_thread_join(g_thread_new(NULL, be_brief, family));
    g_thread_join(g_thread_new(NULL, be_late, family));
    return NULL;
}

/* Its main thread never runs again. */
static pid_t start_leader(struct family *family)
{
    const pid_t leader = fork();

    if (leader == 0) {
        prctl(PR_SET_NAME, "leader");
        g_thread_unref(g_thread_new(NULL, be_the_worker, family));
        pause();
    }
    return leader;
}

static pid_t start_heir(const struct family *family, pid_t id)
{
    struct clone_args arguments = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&id, .set_tid_size = 1};
    long heir;

    WAIT_UNTIL((heir = syscall(SYS_clone3, &arguments, sizeof arguments)) >= 0);
    if (heir == 0) {
        tell_id(family, "heir");
        pause();
    }
    return hear_id(family);
}

static void end_child(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void assert_perfetto_says(const char *thread, pid_t id, pid_t process)
{
    g_autofree char *program =
        g_build_filename(g_getenv("PERFETTO_DIR"), "trace_processor_shell", NULL);
    g_autofree char *query =
        g_strdup_printf("select distinct pid from thread join process using (upid) "
                        "where tid = %d and thread.name like '%s'",
                        id, thread);
    g_autofree char *expected = g_strdup_printf("\"pid\"\n%d", process);
    g_autoptr(Run) run = RUN_PROGRAM(program, "-Q", query, OUTPUT);

    ck_assert_msg(strcmp(g_strstrip(run->out), expected) == 0, "%s is in %s", thread, run->out);
}

START_TEST(late_threads_a_sleeping_leader_and_a_reused_id_are_all_placed)
{
    struct family family;

    ck_assert(pipe(family.gate) == 0 && pipe(family.news) == 0);
    const pid_t leader = start_leader(&family);
    const pid_t worker = hear_id(&family);
    g_autoptr(Run) run = await_recording(START_PROBESD("-o", OUTPUT));

    open_gate(family.gate);
    const pid_t brief = hear_id(&family);
    const pid_t late = hear_id(&family);
    ck_assert_int_eq(await_identity(late, "late").process, leader);
    ck_assert_int_eq(await_identity(worker, "worker").process, leader);
    ck_assert_int_eq(await_identity(leader, "leader").parent, getpid());

    open_gate(family.gate);
    const pid_t heir = start_heir(&family, late);
    const struct identity reused = await_identity(heir, "heir");
    end_child(heir);
    end_child(leader);
    ck_assert(heir == late && reused.process == heir && reused.parent == getpid());

    assert_status(run_stop(run, SIGINT), 0);
    if (g_getenv("PERFETTO_DIR")) {
        assert_perfetto_says("leader", leader, leader);
        /* The opening scan may have caught it before it took its name. */
        assert_perfetto_says("%", brief, leader);
        assert_perfetto_says("late", late, leader);
        assert_perfetto_says("heir", heir, heir);
    }
    /* Too brief to be looked up, it is placed by the thread that made it. */
    g_autoptr(Trace) trace = finish_recording(run);
    size_t births = 0;
    FOR_EACH_EVENT (event, trace, "task_newtask")
        births += event_int(event, "pid") == brief && event->pid == worker &&
                  event_uint(event, "clone_flags") & CLONE_THREAD;
    ck_assert_uint_eq(births, 1);
}

struct sleeper {
    int gate[2];
    atomic_int id;
    atomic_int futex;
};

static void *sleep_twice(void *data)
{
    struct sleeper *sleeper = data;

    atomic_store(&sleeper->id, gettid());
    wait_at(sleeper->gate);
    syscall(SYS_futex, &sleeper->futex, FUTEX_WAIT_PRIVATE, 0, NULL);
    return NULL;
}

/* The kernel shows the call only once the thread is off its CPU. */
static bool sleeps_in(pid_t thread, long call)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/syscall", thread);
    g_autofree char *text = kernel_read(path);

    return g_ascii_isdigit(*text) && strtol(text, NULL, 10) == call;
}

static void *wake_futex(void *data)
{
    struct sleeper *sleeper = data;

    syscall(SYS_futex, &sleeper->futex, FUTEX_WAKE_PRIVATE, 1);
    return GINT_TO_POINTER(gettid());
}

static size_t count_stacks(const Trace *trace, pid_t thread, const char *frame)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, "kernel_stack")
        count += event->pid == thread && strstr(event_text(event, "caller"), frame);
    return count;
}

static size_t count_wakings(const Trace *trace, pid_t waker, pid_t woken)
{
    size_t count = 0;

    FOR_EACH_EVENT (event, trace, "sched_waking")
        count += event->pid == waker && event_int(event, "pid") == woken;
    return count;
}

START_TEST(each_sleep_has_its_own_stack_and_waker)
{
    struct sleeper sleeper = {0};
    g_autofree char *self = g_strdup_printf("%d", getpid());
    g_autoptr(Run) run = START_RECORDING("-P", self, "-e", "sched_switch,sched_waking", "-T");

    ck_assert_int_eq(pipe(sleeper.gate), 0);
    GThread *thread = g_thread_new(NULL, sleep_twice, &sleeper);
    WAIT_UNTIL(sleeper.id && sleeps_in(sleeper.id, SYS_read));
    open_gate(sleeper.gate);
    WAIT_UNTIL(sleeps_in(sleeper.id, SYS_futex));
    const pid_t waker = GPOINTER_TO_INT(g_thread_join(g_thread_new(NULL, wake_futex, &sleeper)));
    g_thread_join(thread);

    g_autoptr(Trace) trace = finish_recording(run);
    ck_assert_uint_gt(count_stacks(trace, sleeper.id, "pipe_read"), 0);
    ck_assert_uint_gt(count_stacks(trace, getpid(), "pipe_write"), 0);
    ck_assert_uint_gt(count_wakings(trace, getpid(), sleeper.id), 0);
    ck_assert_uint_gt(count_stacks(trace, sleeper.id, "futex_wait"), 0);
    ck_assert_uint_gt(count_stacks(trace, waker, "futex_wake"), 0);
    ck_assert_uint_gt(count_wakings(trace, waker, sleeper.id), 0);
}

void add_thread_tests(Suite *suite)
{
    if (!wants_portable_cases())
        return;
    TCase *tests = add_live_case(suite, "threads");

    if (!g_getenv("PERFETTO_DIR"))
        say_skipped("Perfetto's view of threads needs PERFETTO_DIR");
    tcase_add_test(tests, late_threads_a_sleeping_leader_and_a_reused_id_are_all_placed);
    tcase_add_test(tests, each_sleep_has_its_own_stack_and_waker);
}
