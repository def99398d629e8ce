/* Each of these adds the tests of one file. */
#ifndef PROBESD_TESTS_LIVE_SUITE_H
#define PROBESD_TESTS_LIVE_SUITE_H

#include <check.h>

void add_event_tests(Suite *suite);
void add_marker_tests(Suite *suite);
void add_flush_tests(Suite *suite);
void add_loss_tests(Suite *suite);
void add_sharing_tests(Suite *suite);
void add_filter_tests(Suite *suite);
void add_cgroup_tests(Suite *suite);
void add_syscall_tests(Suite *suite);
void add_probe_tests(Suite *suite);
void add_graph_tests(Suite *suite);
void add_cpu_tests(Suite *suite);
void add_mount_tests(Suite *suite);
void add_namespace_tests(Suite *suite);
void add_borrowing_tests(Suite *suite);
void add_coexistence_tests(Suite *suite);
void add_leftover_tests(Suite *suite);
void add_interference_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_thread_tests(Suite *suite);
void add_recorder_tests(Suite *suite);
void add_format_tests(Suite *suite);

#endif
