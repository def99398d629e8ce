#include "fast/plugins/plugin_test.h"

#include <unistd.h>

static Run *run_with(const char *options)
{
    g_mkdir_with_parents("proc", 0700);
    g_mkdir_with_parents("sys", 0700);
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'linux.sys_stats', "
                  "'sys_stats_config': {'proc_path': 'proc', 'sys_path': 'sys', %s}}}]}",
                  options);
    return RUN_PROBESD("-c", "session.json", "-o", OUTPUT);
}

static Trace *trace;

static void free_trace(void)
{
    g_clear_pointer(&trace, trace_free);
}

/* Lasts until the end of the test. */
static const Pftrace__SysStats *first_sample(const char *options)
{

    g_autoptr(Run) run = run_with(options);

    assert_status(run, 0);
    trace = trace_load(OUTPUT);
    FOR_EACH_PACKET (packet, trace, sys_stats)
        return packet->sys_stats;
    ck_abort_msg("no sample");
    return NULL;
}

START_TEST(meminfo_skips_unknown_and_cut_lines)
{
    write_file("proc/meminfo", "MemTotal:   1000 kB\nNovel: 1 kB\n\xff\xfe\nMemFree: "
                               "many\nActive(anon):  7 kB\nCached: 12");
    const Pftrace__SysStats *stats = first_sample("'meminfo_period_ms': 100");

    ck_assert_uint_eq(stats->n_meminfo, 2);
    ck_assert(stats->meminfo[0]->key == 1 && stats->meminfo[0]->value == 1000 &&
              stats->meminfo[1]->key == 9 && stats->meminfo[1]->value == 7);
}
END_TEST

START_TEST(vmstat_keeps_the_counters_that_are_named)
{
    write_file("proc/vmstat", "nr_free_pages 5\nnr_dirty 6\n");
    const Pftrace__SysStats *stats =
        first_sample("'vmstat_period_ms': 100, 'vmstat_counters': ['VMSTAT_NR_FREE_PAGES']");

    ck_assert(stats->n_vmstat == 1 && stats->vmstat[0]->key == 1 && stats->vmstat[0]->value == 5);
}
END_TEST

START_TEST(stat_gives_cpu_times_interrupts_and_forks)
{
    const uint64_t tick = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);

    write_file("proc/stat", "cpu  9 9 9 9 9 9 9 9\ncpu4 1 2 3 4 5 6 7 8 0 0\nintr 30 0 0 "
                            "30\nprocesses 77\nsoftirq 5 0 5\n");
    const Pftrace__SysStats *stats = first_sample("'stat_period_ms': 100");
    ck_assert(stats->n_cpu_times == 1 && stats->cpu_times[0]->cpu == 4 &&
              stats->cpu_times[0]->user_ns == tick && stats->cpu_times[0]->steal_ns == 8 * tick);
    ck_assert(stats->irq_total == 30 && stats->n_irqs == 1 && stats->irqs[0]->key == 2);
    ck_assert(stats->forks == 77 && stats->softirq_total == 5 && stats->softirqs[0]->key == 1);
}
END_TEST

START_TEST(pressure_does_without_a_missing_file_or_line)
{
    write_file("proc/pressure/cpu", "some avg10=0.00 total=5\n");
    write_file("proc/pressure/memory", "some avg10=0.00\nfull avg10=0.00 total=7\n");
    const Pftrace__SysStats *stats = first_sample("'psi_period_ms': 100");

    ck_assert_uint_eq(stats->n_pressure_ns, 2);
    ck_assert(stats->pressure_ns[0]->key == 1 && stats->pressure_ns[0]->value == 5000 &&
              stats->pressure_ns[1]->key == 6);
}
END_TEST

START_TEST(disks_may_have_old_or_new_columns)
{
    write_file("proc/diskstats", " 254  0 vda 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17\n   8  0 "
                                 "sda 1 2 3 4 5 6 7 8 9 10 11\n");
    const Pftrace__SysStats *stats = first_sample("'diskstat_period_ms': 100");

    ck_assert_uint_eq(stats->n_disks, 2);
    ck_assert_str_eq(stats->disks[0]->name, "vda");
    ck_assert(stats->disks[0]->read_sectors == 3 && stats->disks[0]->write_time_ms == 8 &&
              stats->disks[0]->discard_sectors == 14 && stats->disks[0]->flush_time_ms == 17);
    ck_assert(stats->disks[1]->write_sectors == 7 && !stats->disks[1]->has_flush_count);
}
END_TEST

START_TEST(frequencies_keep_their_places)
{
    write_file("sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "<unknown>\n");
    write_file("sys/devices/system/cpu/cpu2/cpufreq/scaling_cur_freq", "2400000\n");
    const Pftrace__SysStats *stats = first_sample("'cpufreq_period_ms': 100");

    ck_assert(stats->n_cpufreq_khz == 3 && stats->cpufreq_khz[0] == 0 &&
              stats->cpufreq_khz[2] == 2400000);
}
END_TEST

START_TEST(a_broken_thermal_zone_costs_only_itself)
{
    write_file("sys/class/thermal/thermal_zone0/type", "broken\n");
    write_file("sys/class/thermal/thermal_zone1/type", "cpu\n");
    write_file("sys/class/thermal/thermal_zone1/temp", "45500\n");
    const Pftrace__SysStats *stats = first_sample("'thermal_period_ms': 100");

    ck_assert(stats->n_thermal_zones == 1 && stats->thermal_zones[0]->celsius == 45);
    ck_assert_str_eq(stats->thermal_zones[0]->type, "cpu");
}
END_TEST

START_TEST(having_nothing_to_read_is_said)
{
    g_autoptr(Run) missing = run_with("'meminfo_period_ms': 100");
    g_autoptr(Run) unasked = run_with("'meminfo_counters': []");

    assert_contains(missing->err, "nothing to read for meminfo_period_ms");
    assert_status(unasked, 2);
    assert_contains(unasked->err, "nothing to poll");
}
END_TEST

void add_sys_stats_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "sys_stats");

    tcase_add_checked_fixture(tests, NULL, free_trace);
    tcase_add_test(tests, meminfo_skips_unknown_and_cut_lines);
    tcase_add_test(tests, vmstat_keeps_the_counters_that_are_named);
    tcase_add_test(tests, stat_gives_cpu_times_interrupts_and_forks);
    tcase_add_test(tests, pressure_does_without_a_missing_file_or_line);
    tcase_add_test(tests, disks_may_have_old_or_new_columns);
    tcase_add_test(tests, frequencies_keep_their_places);
    tcase_add_test(tests, a_broken_thermal_zone_costs_only_itself);
    tcase_add_test(tests, having_nothing_to_read_is_said);
}
