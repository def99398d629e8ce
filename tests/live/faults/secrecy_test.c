/* Conditions and keys that would give away what a trace hides. */
#include "live/faults/faults.h"

#define FTRACE(options) SESSION_OF("", "'name': 'linux.ftrace', 'ftrace_config': {" options "}")
#define FILTERED(event, filter)                                                  \
    FTRACE("'ftrace_events': ['" event "'], 'event_filters': [{'event': '" event \
           "', 'filter': '" filter "'}]")
#define TRIPWIRE(filter) "{'name': 'a', 'event': 'kmem/kfree', 'filter': '" filter "'}"
#define HARMLESS TRIPWIRE("common_pid == 1") ","
#define TIMER_WAITS                                                   \
    "'latency_triggers': [{'name': 'a', 'threshold_us': 1, "          \
    "'begin': [{'event': 'timer/hrtimer_start', 'key': 'hrtimer'}], " \
    "'end': [{'event': 'timer/hrtimer_expire_entry', 'key': 'hrtimer'}]}]"

static const char *const for_root[] = {
    FILTERED("kmem/kmalloc", "ptr & 4096"),
    FILTERED("kmem/kmalloc", "bytes_req > 1 && (call_site>0xffffffff81000000)"),
    FILTERED("syscalls/sys_enter_write", "buf.ustring ~ a*"),
    FILTERED("syscalls/sys_enter_execve", "filename == a"),
    FILTERED("kmem/kmalloc", "call_site == schedule"),
    FILTERED("printk/console", "msg ~ a*"),
    FILTERED("kmem/mm_page_alloc", "pfn > 1"),
    FILTERED(CALL_EVENT, "fd.function == schedule"),
    FTRACE("'event_triggers': [" TRIPWIRE("ptr > 1") "]"),
    FTRACE(
        "'event_triggers': [" HARMLESS HARMLESS HARMLESS HARMLESS TRIPWIRE("common_pid == 1") "]"),
    FTRACE(TIMER_WAITS),
};

START_TEST(hidden_field_is_tested_by_root_alone)
{
    g_autofree char *config = json_of(for_root[_i]);
    const struct probesd_session_request request = {.size = sizeof request, .config = config};

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    g_autoptr(Client) root = new_client(ROOT);
    assert_fails(member, probesd_client_create(member, &request), EINVAL, "only root may");
    assert_ok(root, probesd_client_check(root, &request));
}

START_TEST(member_probes_no_address)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member = new_client(MEMBER);
    assert_fails(member,
                 create_session(member,
                                FTRACE("'kprobe_events': [{'probe': '0xffffffff81000000'}]"),
                                PROBESD_TO_BUFFER, -1),
                 EINVAL, "only root may");
}

START_TEST(member_filters_by_what_the_trace_shows)
{
    START_DAEMON("--group", GROUP);
    g_autoptr(Client) member =
        client_with(MEMBER, FILTERED("kmem/kmalloc", "bytes_req == 1 && common_pid > 0"));
    assert_ok(member, probesd_client_stop(member));
}

static const enum user log_readers[] = {ROOT, MEMBER};

START_TEST(kernel_log_is_for_root_alone)
{
    static const char line[] = "<7>probesd: a test of who may read this\n";

    START_DAEMON("--group", GROUP);
    g_autoptr(Client) client =
        client_with(log_readers[_i], FTRACE("'ftrace_events': ['printk/console']"));
    const int log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(write(log, line, strlen(line)), (ssize_t)strlen(line));
    close(log);
    g_autoptr(Trace) trace = stop_and_load(client);
    bool is_shown = false;

    ck_assert_uint_gt(trace_count(trace, "console"), 0);
    FOR_EACH_EVENT (event, trace, "console") {
        const struct trace_field *message = trace_event_field(event, "msg");

        is_shown |= message && message->text && strstr(message->text, "who may read");
    }
    ck_assert_int_eq(is_shown, log_readers[_i] == ROOT);
}

static const char *const timer_waits[] = {FTRACE(TIMER_WAITS),
                                          FTRACE(TIMER_WAITS ", 'raw_pointers': true")};

START_TEST(key_that_is_an_address_needs_raw_pointers)
{
    assert_outcome(
        RUN_PROBESD("-c", session_file(timer_waits[_i]), "-o", OUTPUT, "--", "sleep", "0.01"), 0,
        "");
    g_autoptr(Run) dump = RUN_CTL("dump", OUTPUT);
    /* In decimal, an address has twenty digits and a hash fifteen. */
    assert_contains(dump->out, " key=");
    ck_assert_int_eq(
        g_regex_match_simple(" key=(0xff[0-9a-f]{14}|[0-9]{20}|-[0-9]{9,})", dump->out, 0, 0), _i);
}

void add_secrecy_tests(Suite *suite)
{
    TCase *tests = with_daemon(add_live_case(suite, "secrecy"));

    ADD_TABLE_TEST(tests, hidden_field_is_tested_by_root_alone, for_root);
    tcase_add_test(tests, member_probes_no_address);
    tcase_add_test(tests, member_filters_by_what_the_trace_shows);
    ADD_TABLE_TEST(tests, kernel_log_is_for_root_alone, log_readers);
    ADD_TABLE_TEST(tests, key_that_is_an_address_needs_raw_pointers, timer_waits);
}
