#include "live/ftrace/suite.h"

#include "live/ftrace/machine.h"

void add_tests(Suite *suite)
{
    if (!machine_enter_or_skip())
        return;
    add_event_tests(suite);
    add_marker_tests(suite);
    add_flush_tests(suite);
    add_loss_tests(suite);
    add_sharing_tests(suite);
    add_filter_tests(suite);
    add_syscall_tests(suite);
    add_cgroup_tests(suite);
    add_probe_tests(suite);
    add_graph_tests(suite);
    add_cpu_tests(suite);
    add_mount_tests(suite);
    add_namespace_tests(suite);
    add_borrowing_tests(suite);
    add_coexistence_tests(suite);
    add_leftover_tests(suite);
    add_interference_tests(suite);
    add_fault_tests(suite);
    add_thread_tests(suite);
    add_recorder_tests(suite);
    add_format_tests(suite);
}
