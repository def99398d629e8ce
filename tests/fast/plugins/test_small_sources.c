/* linux.system_info, linux.kmsg and linux.inode_file_map. */
#include "fast/plugins/plugin_test.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(system_info_keeps_the_place_of_an_offline_cpu)
{
    size_t packets = 0;

    write_file("proc/cpuinfo",
               "processor\t: 0\nmodel name\t: First\n\nprocessor\t: 2\nmodel name\t: Third\n\n");
    write_file("sys/devices/system/cpu/cpu2/cpufreq/scaling_available_frequencies",
               "800000 1600000 \n");
    write_file("sys/devices/system/cpu/cpu2/cpu_capacity", "1024\n");
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'linux.system_info', "
                  "'proc_path': 'proc', 'sys_path': 'sys'}}]}");
    g_autoptr(Trace) trace = record_session();
    FOR_EACH_PACKET (packet, trace, cpu_info) {
        packets++;
        ck_assert_uint_eq(packet->cpu_info->n_cpus, 3);
        const Pftrace__CpuInfo__Cpu *third = packet->cpu_info->cpus[2];
        ck_assert_str_eq(third->processor, "Third");
        ck_assert(third->n_frequencies == 2 && third->frequencies[1] == 1600000 &&
                  third->capacity == 1024);
    }
    ck_assert_uint_eq(packets, 1);
}
END_TEST

START_TEST(kmsg_writes_instants_and_counts_a_gap)
{
    static const char records[] =
        "6,100,5000000,-;first\n SUBSYSTEM=net\nrubbish\n3,104,5000500,-;second; with \\xff\n";

    ck_assert_int_eq(mkfifo("kmsg", 0600), 0);
    const int fd = open("kmsg", O_RDWR | O_CLOEXEC);
    ck_assert_int_eq(write(fd, records, strlen(records)), (ssize_t)strlen(records));
    write_session("{'duration_ms': 1, 'data_sources': [{'config': {'name': 'linux.kmsg', "
                  "'kmsg_path': 'kmsg'}}]}");
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) lines = trace_track(trace, "Kernel log");
    ck_assert_uint_eq(lines->len, 2);
    ck_assert_str_eq(((const struct track_event *)lines->pdata[1])->name, "second; with \\xff");
    ck_assert_uint_eq(trace_lost(trace, "kernel log"), 3);
}
END_TEST

static const char *path_of(const Trace *trace, const char *file)
{
    struct stat status;

    ck_assert_int_eq(stat(file, &status), 0);
    FOR_EACH_PACKET (packet, trace, inode_file_map)
        if (packet->inode_file_map->device == status.st_dev &&
            packet->inode_file_map->entries[0]->inode == status.st_ino)
            return packet->inode_file_map->entries[0]->paths[0];
    return "";
}

/* A filesystem that is small enough to walk, and cannot open files by number. */
START_TEST(the_inode_map_finds_paths_by_walking)
{
    g_autofree char *source = source_path("tests/fast/plugins/publisher.c");
    g_autofree char *directory = g_mkdtemp(g_strdup("/dev/shm/probesd-test-XXXXXX"));
    g_autofree char *file = g_build_filename(directory, "deep", "a file", NULL);

    build_plugin("publisher", source, NULL);
    write_file(file, "text");
    write_session("{'duration_ms': 1, 'data_source_stop_timeout_ms': 30000, 'data_sources': "
                  "[{'config': {'name': 'test.publisher', 'files': ['%s', '%s']}},"
                  "{'config': {'name': 'linux.inode_file_map', 'inode_file_config': "
                  "{'scan_budget_ms': 20000}}}]}",
                  file, directory);
    g_autoptr(Trace) trace = record_session();
    g_autoptr(GPtrArray) shown = trace_track(trace, "Files");
    const bool is_right = strcmp(path_of(trace, file), file) == 0 &&
                          strcmp(path_of(trace, directory), directory) == 0;
    run_free(RUN_PROGRAM("rm", "-r", directory));
    ck_assert(is_right);
    ck_assert_uint_eq(shown->len, 2);
}
END_TEST

void add_small_source_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "small sources");

    tcase_add_test(tests, system_info_keeps_the_place_of_an_offline_cpu);
    tcase_add_test(tests, kmsg_writes_instants_and_counts_a_gap);
    tcase_add_test(tests, the_inode_map_finds_paths_by_walking);
}
