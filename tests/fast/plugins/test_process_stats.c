#include "fast/plugins/plugin_test.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRITE_BYTES(path, literal) write_bytes(path, literal, sizeof(literal) - 1)

static void write_tree(void)
{
    write_file(
        "proc/10/status",
        "Name:\ta) b\nTgid:\t10\nPid:\t10\nPPid:\t1\nUid:\t1000\t1000\t1000\t1000\nNSpid:\t10\t1\n"
        "VmSize:\t  2048 kB\nVmLck:\t0 kB\nVmHWM:\t600 kB\nVmRSS:\t512 kB\nThreads:\t2\n");
    write_file("proc/10/stat",
               "10 (a) b) S 1 10 10 0 -1 0 1 0 0 0 7 3 0 0 20 0 2 0 500 2097152 128 0\n");
    write_file("proc/10/statm", "512 128 0 0 0 0 0\n");
    write_file("proc/10/oom_score_adj", "-500\n");
    WRITE_BYTES("proc/10/cmdline", "/bin/tool\0--password\0secret\0");
    write_file("proc/10/task/10/status", "Name:\ta) b\nTgid:\t10\n");
    write_file("proc/10/task/11/status", "Name:\tw\xff\\nx\nTgid:\t10\nNSpid:\t11\t2\n");
    /* A kernel thread, a title with arguments in it, a file cut short, and a process that has gone.
     */
    write_file("proc/20/status", "Name:\tkworker/0:1\nTgid:\t20\nPPid:\t2\nThreads:\t1\n");
    write_file("proc/20/cmdline", "");
    write_file("proc/30/status", "Name:\tserver\nTgid:\t30\nPPid:\t1\nVmSize:\t64 kB\nVmRSS:\t12");
    WRITE_BYTES("proc/30/cmdline", "server: token=secret\0");
    write_file("proc/40/status", "Name:\tcut\nTgid:\t4");
    write_file("proc/50/cmdline", "");
}

static const Pftrace__ProcessTree__Process *find_process(const Trace *trace, int32_t pid)
{
    FOR_EACH_PACKET (packet, trace, process_tree)
        for (size_t i = 0; i < packet->process_tree->n_processes; i++)
            if (packet->process_tree->processes[i]->pid == pid)
                return packet->process_tree->processes[i];
    return NULL;
}

static const Pftrace__ProcessTree__Thread *find_thread(const Trace *trace, int32_t tid)
{
    FOR_EACH_PACKET (packet, trace, process_tree)
        for (size_t i = 0; i < packet->process_tree->n_threads; i++)
            if (packet->process_tree->threads[i]->tid == tid)
                return packet->process_tree->threads[i];
    return NULL;
}

/* The last sample. */
static const Pftrace__ProcessStats__Process *find_counters(const Trace *trace, int32_t pid,
                                                           bool needs_rss)
{
    const Pftrace__ProcessStats__Process *found = NULL;

    FOR_EACH_PACKET (packet, trace, process_stats)
        for (size_t i = 0; i < packet->process_stats->n_processes; i++)
            if (packet->process_stats->processes[i]->pid == pid &&
                (!needs_rss || packet->process_stats->processes[i]->has_vm_rss))
                found = packet->process_stats->processes[i];
    return found;
}

static Trace *record_tree(const char *options)
{
    write_tree();
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'linux.process_stats', "
                  "'process_stats_config': {'proc_path': 'proc', %s}}}]}",
                  options);
    return record_session();
}

START_TEST(a_scan_describes_what_is_whole_and_no_arguments)
{
    g_autoptr(Trace) trace =
        record_tree("'scan_all_processes_on_start': true, 'record_process_age': true");
    const Pftrace__ProcessTree__Process *tool = find_process(trace, 10);
    const Pftrace__ProcessTree__Thread *worker = find_thread(trace, 11);

    ck_assert(tool && tool->n_cmdline == 1 && tool->ppid == 1 && tool->uid == 1000 &&
              tool->n_nspid == 1 && tool->nspid[0] == 1);
    ck_assert_str_eq(tool->cmdline[0], "/bin/tool");
    ck_assert_uint_eq(tool->process_start_from_boot,
                      UINT64_C(500000000000) / (uint64_t)sysconf(_SC_CLK_TCK));
    ck_assert_str_eq(find_thread(trace, 10)->name, "a) b");
    ck_assert(worker && worker->tgid == 10 && worker->n_nstid == 1 && worker->nstid[0] == 2);
    ck_assert_str_eq(worker->name, "w\xef\xbf\xbd\nx");
    ck_assert(find_process(trace, 20)->is_kthread && find_process(trace, 20)->cmdline_is_comm);
    ck_assert_str_eq(find_process(trace, 30)->cmdline[0], "server");
    ck_assert(!find_thread(trace, 40) && !find_thread(trace, 50) && !find_process(trace, 4));

    g_autoptr(Run) search = RUN_PROGRAM("grep", "-c", "secret", OUTPUT);
    ck_assert_str_eq(search->out, "0\n");
}
END_TEST

START_TEST(arguments_are_recorded_on_request)
{
    g_autoptr(Trace) trace =
        record_tree("'scan_all_processes_on_start': true, 'record_arguments': true");

    ck_assert_uint_eq(find_process(trace, 10)->n_cmdline, 3);
    ck_assert_str_eq(find_process(trace, 10)->cmdline[2], "secret");
}
END_TEST

START_TEST(polling_takes_whole_lines_only)
{
    g_autoptr(Trace) trace =
        record_tree("'proc_stats_poll_ms': 100, 'record_process_runtime': true");
    const Pftrace__ProcessStats__Process *tool = find_counters(trace, 10, true);
    const Pftrace__ProcessStats__Process *server = find_counters(trace, 30, false);

    ck_assert(tool && tool->vm_size == 2048 && tool->vm_rss == 512 && tool->vm_hwm == 600 &&
              tool->oom_score_adj == -500);
    ck_assert_uint_eq(tool->runtime_user_mode,
                      UINT64_C(7000000000) / (uint64_t)sysconf(_SC_CLK_TCK));
    ck_assert(server && server->vm_size == 64 && !server->has_vm_rss);
    ck_assert_ptr_nonnull(find_process(trace, 10));
}
END_TEST

START_TEST(a_thread_that_another_source_saw_is_looked_up_with_its_process)
{
    g_autofree char *source = source_path("tests/fast/plugins/publisher.c");

    build_plugin("publisher", source, NULL);
    write_tree();
    write_file("proc/11/status", "Name:\tworker\nTgid:\t10\n");
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'test.publisher', "
                  "'threads': [11, 99]}},"
                  "{'config': {'name': 'linux.process_stats', 'process_stats_config': "
                  "{'proc_path': 'proc'}}}]}");
    g_autoptr(Trace) trace = record_session();
    ck_assert_str_eq(find_thread(trace, 11)->name, "worker");
    ck_assert(find_process(trace, 10) && !find_process(trace, 20) && !find_thread(trace, 99));
}
END_TEST

START_TEST(polling_sees_a_live_process_grow)
{
    const size_t size = (size_t)64 << 20;

    write_session("{'flush_period_ms': 50, 'data_sources': [{'config': {'name': "
                  "'linux.process_stats', 'process_stats_config':"
                  "{'proc_stats_poll_ms': 100, 'proc_stats_cache_ttl_ms': 3600000}}}]}");
    g_autoptr(Run) run = START_PROBESD("-c", "session.json", "-o", OUTPUT);
    run_wait_for_file(run, OUTPUT);
    ck_assert_ptr_ne(
        mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
        MAP_FAILED);
    for (bool has_grown = false; !has_grown; g_usleep(50000)) {
        g_autoptr(Trace) trace = trace_load_cut(OUTPUT);
        const Pftrace__ProcessStats__Process *own = find_counters(trace, getpid(), true);

        has_grown = own && own->vm_rss > size / 1024;
    }
    run_stop(run, SIGINT);
    assert_status(run, 0);
}
END_TEST

void add_process_stats_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "process_stats");

    tcase_add_test(tests, a_scan_describes_what_is_whole_and_no_arguments);
    tcase_add_test(tests, arguments_are_recorded_on_request);
    tcase_add_test(tests, polling_takes_whole_lines_only);
    tcase_add_test(tests, a_thread_that_another_source_saw_is_looked_up_with_its_process);
    tcase_add_test(tests, polling_sees_a_live_process_grow);
}
