/* The decoder against all that this kernel has. */
#include "formats/format.h"
#include "lib/files.h"
#include "live/ftrace/recording.h"
#include "live/ftrace/suite.h"
#include "support/differential.h"
#include "tracefs/catalog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static guint count_field_lines(const char *text)
{
    guint count = 0;

    while ((text = strstr(text + 1, "\n\tfield:")))
        count++;
    return count;
}

static void assert_format_is_whole(const char *event)
{
    g_autofree char *path = g_build_filename("events", event, "format", NULL);
    g_autofree char *text = kernel_read(path);
    g_autoptr(GError) error = NULL;
    struct format *format = format_parse("group", text, &error);

    ck_assert_msg(format, "%s: %s", event, error->message);
    ck_assert_msg(format->common_fields->len + format->fields->len == count_field_lines(text),
                  "%s lost a field", event);
    format_free(format);
}

START_TEST(every_format_file_parses)
{
    const int tracefs = directory_open(AT_FDCWD, TRACEFS);
    g_autoptr(GPtrArray) events = catalog_of_snapshot(tracefs);

    ck_assert_uint_gt(events->len, 100);
    for (guint i = 0; i < events->len; i++)
        assert_format_is_whole(events->pdata[i]);
    close(tracefs);
}

/* On the 64-bit guests, the kernel's half of the address space begins with sixteen ones. */
static void assert_no_kernel_address(const Trace *trace)
{
    const uint64_t first = UINT64_C(0xffff) << 48;
    const uint64_t small_negatives = -(UINT64_C(1) << 24);

    FOR_EACH_EVENT (event, trace, NULL) {
        /* These hold what programs passed, which is whatever their registers held. */
        if (g_str_has_prefix(event->name, "sys_"))
            continue;
        for (const struct trace_field *field = event->fields;
             field < event->fields + event->field_count; field++)
            if (field->text ? strstr(field->text, "0xffff") != NULL
                            : field->kind == TRACE_UNSIGNED && field->number >= first &&
                                  field->number < small_negatives)
                ck_abort_msg("%s shows an address in %s: %" PRIx64 " %s", event->name, field->name,
                             field->number, field->text ? field->text : "");
    }
}

START_TEST(every_event_can_be_recorded_at_once)
{
    g_autoptr(Run) run =
        RUN_PROBESD("-o", OUTPUT, "-F", "-e", "*/*", "--", load_program(), "files", "3");

    assert_status(run, 0);
    ck_assert_str_eq(run->err, "");
    g_autoptr(Trace) trace = trace_load(OUTPUT);
    ck_assert_uint_gt(trace_count(trace, "sys_enter_mmap"), 0);
    ck_assert_uint_gt(trace_count(trace, "kmem_cache_alloc"), 0);
    assert_no_kernel_address(trace);
}

/* How the kernel's text ends for an event with a string pointer, an array of numbers, an array of
 * characters or a dynamic array. */
static char *kernel_text_of(const struct trace_event *event)
{
    if (event_is(event, "rcu_utilization"))
        return g_strdup_printf("rcu_utilization: %s\n", event_text(event, "s"));
    if (event_is(event, "sched_process_exec"))
        return g_strdup_printf("filename=%s pid=%" PRId64 " ", event_text(event, "filename"),
                               event_int(event, "pid"));
    if (event_is(event, "task_rename"))
        return g_strdup_printf("oldcomm=%s newcomm=%s ", event_text(event, "oldcomm"),
                               event_text(event, "newcomm"));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "sys_enter: NR %" PRId64 " (", event_int(event, "id"));
    for (size_t i = 0; i < event->field_count; i++)
        if (strcmp(event->fields[i].name, "args") == 0)
            g_string_append_printf(text, "%" PRIx64 ", ", event->fields[i].number);
    return g_string_free(g_string_append(g_string_truncate(text, text->len - 2), ")\n"), false);
}

/* A sanitizer's, which -P follows and the other instance does not. */
static bool is_from_another_thread(const struct trace_event *event)
{
    return event->pid != getpid() && tgkill(getpid(), event->pid, 0) == 0;
}

START_TEST(strings_and_arrays_agree_with_the_kernels_text)
{
    static const char *const events[] = {"rcu_utilization", "sys_enter", "task_rename",
                                         "sched_process_exec"};
    g_autofree char *self = g_strdup_printf("%d", getpid());
    /* A register that a call does not use may hold what looks like a kernel address. */
    g_autoptr(Run) run =
        START_RECORDING("--raw-pointers", "-P", self, "-e",
                        "rcu_utilization,raw_syscalls/sys_enter,task_rename,sched_process_exec");

    foreign_instance_create();
    kernel_write(FOREIGN "/options/event-fork", "1");
    kernel_write(FOREIGN "/set_event_pid", self);
    kernel_write(FOREIGN "/set_event",
                 "rcu_utilization sys_enter task_rename sched_process_exec\n");
    const uint64_t began = boot_time();
    syscall(SYS_fchdir, -1L, 0x1234567890L, 3L, 0L, 5L, LONG_MIN);
    prctl(PR_SET_NAME, "fifteen letters");
    run_free(RUN_PROGRAM("true", "ignored"));
    const uint64_t ended = boot_time();
    kernel_write(FOREIGN "/tracing_on", "0");
    g_autofree char *text = kernel_read(FOREIGN "/trace");
    foreign_instance_remove();

    g_autoptr(Trace) trace = finish_recording(run);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        size_t compared = 0;

        FOR_EACH_EVENT (event, trace, events[i]) {
            g_autofree char *ours = kernel_text_of(event);

            if (event->time > began && event->time < ended && !is_from_another_thread(event) &&
                ++compared)
                assert_contains(text, ours);
        }
        ck_assert_msg(compared, "no %s", events[i]);
    }
}

static void *await_end(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

START_TEST(a_rename_is_of_the_thread_that_is_named)
{
    g_autoptr(Run) run = START_RECORDING("-e", "task_rename");
    pthread_barrier_t end;
    pthread_t thread;
    int64_t made = 0;
    int64_t named = -1;

    pthread_barrier_init(&end, NULL, 2);
    ck_assert_int_eq(pthread_create(&thread, NULL, await_end, &end), 0);
    ck_assert_int_eq(pthread_setname_np(thread, "by another"), 0);
    pthread_barrier_wait(&end);
    pthread_join(thread, NULL);
    g_autoptr(Trace) trace = finish_recording(run);
    FOR_EACH_EVENT (event, trace, "task_newtask")
        made = event->pid == getpid() ? event_int(event, "pid") : made;
    FOR_EACH_EVENT (event, trace, "task_rename")
        named = event->pid == getpid() ? event_int(event, "pid") : named;
    ck_assert_int_eq(named, made);
}

/* With five levels of page tables, the first would be an address too. */
START_TEST(a_number_is_hashed_only_if_this_kernel_has_such_addresses)
{
    const uint64_t values[] = {0xff12345678901230, 0xffff888012345678};
    g_autofree char *processor = read_file("/proc/cpuinfo");
    g_autoptr(Run) run = START_RECORDING("-e", "sys_enter_flistxattr");

    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        syscall(SYS_flistxattr, -1, NULL, values[i]);
    g_autoptr(Trace) trace = finish_recording(run);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const uint64_t shown =
            (uint64_t)event_int(trace_nth(trace, "sys_enter_flistxattr", i), "size");

        ck_assert_int_eq(shown == values[i], i == 0 && !strstr(processor, " la57"));
    }
}

START_TEST(a_fresh_snapshot_matches_libtraceevent)
{
    g_autofree char *script = source_path("tests/slow/guest/record-everything.sh");
    g_autoptr(Run) run = RUN_PROGRAM("sh", "-eu", script);

    assert_status(run, 0);
    ck_assert_uint_gt(assert_replay_matches_libtraceevent("snapshot"), 10000);
}

static bool has_pid_in_renames(void)
{
    g_autofree char *format = file_read(AT_FDCWD, TRACEFS "/events/task/task_rename/format");

    return format && strstr(format, "pid_t pid;");
}

void add_format_tests(Suite *suite)
{
    TCase *tests = add_live_case(suite, "formats");

    tcase_add_test(tests, every_format_file_parses);
    tcase_add_test(tests, a_number_is_hashed_only_if_this_kernel_has_such_addresses);
    if (has_pid_in_renames())
        tcase_add_test(tests, a_rename_is_of_the_thread_that_is_named);
    else
        say_skipped("this kernel has no pid in task_rename");
    if (wants_portable_cases())
        tcase_add_test(tests, strings_and_arrays_agree_with_the_kernels_text);
    if (!is_guest_or_skip("recording every event"))
        return;
    tcase_add_test(tests, every_event_can_be_recorded_at_once);
    tcase_add_test(tests, a_fresh_snapshot_matches_libtraceevent);
}
