/* The kernel's text files, through the plugins that read them. The input is a byte that chooses one
 * of the readers below, and a part for each of its files. */
#include "inode_file_map/mount_line.h"
#include "lib/cpus.h"
#include "slow/fuzz/plugins.h"
#include "tracefs/cpu_stats.h"

#include <fcntl.h>

#define CPU "sys/devices/system/cpu/"
#define PROCESS_STATS(more)                                                          \
    "{'name': 'linux.process_stats', 'process_stats_config': {'proc_path': 'proc', " \
    "'scan_all_processes_on_start': true, 'proc_stats_poll_ms': 100, " more "}}"
#define PROCESS_FILES                                                                             \
    {                                                                                             \
        "proc/7/status", "proc/7/cmdline", "proc/7/stat", "proc/7/statm", "proc/7/oom_score_adj", \
            "proc/7/smaps_rollup", "proc/7/task/8/status", "proc/9/status"                        \
    }

enum {
    MAX_FILES = 10
};

static struct reader {
    const char *config;
    const char *paths[MAX_FILES];
    bool skips_old_text; /* so its files are written once it has started */
    int fds[MAX_FILES];
    struct source_config source;
} readers[] = {
    {.config = "{'name': 'linux.sys_stats', 'sys_stats_config': {'proc_path': 'proc', "
               "'sys_path': 'sys', 'meminfo_period_ms': 10, 'vmstat_period_ms': 10, "
               "'stat_period_ms': 10, 'psi_period_ms': 10, 'diskstat_period_ms': 10, "
               "'cpufreq_period_ms': 10, 'thermal_period_ms': 10}}",
     .paths = {"proc/meminfo", "proc/vmstat", "proc/stat", "proc/pressure/io", "proc/diskstats",
               (CPU "cpu1/cpufreq/scaling_cur_freq"), "sys/class/thermal/thermal_zone0/temp",
               "sys/class/thermal/thermal_zone0/type"}},
    {.config = PROCESS_STATS("'record_arguments': true, 'record_process_age': true, "
                             "'scan_smaps_rollup': true, 'record_process_runtime': true"),
     .paths = PROCESS_FILES},
    {.config = PROCESS_STATS("'skip_main_thread_message': true"), .paths = PROCESS_FILES},
    {.config = "{'name': 'linux.system_info', 'proc_path': 'proc', 'sys_path': 'sys'}",
     .paths = {"proc/cpuinfo", (CPU "cpu1/cpufreq/scaling_available_frequencies"),
               (CPU "cpu1/cpu_capacity")}},
    {.config = "{'name': 'linux.kmsg', 'kmsg_path': 'kmsg'}",
     .paths = {"kmsg"},
     .skips_old_text = true},
};

static int cpu_stats_file;

static void prepare(void)
{
    g_autoptr(GHashTable) fds = g_hash_table_new(g_str_hash, g_str_equal);

    for (struct reader *reader = readers; reader < readers + G_N_ELEMENTS(readers); reader++) {
        reader->source = source_from_json(reader->config);
        for (size_t i = 0; reader->paths[i]; i++) {
            char *path = (char *)reader->paths[i];

            if (!g_hash_table_contains(fds, path))
                g_hash_table_insert(fds, path, GINT_TO_POINTER(memory_file_new(path)));
            reader->fds[i] = GPOINTER_TO_INT(g_hash_table_lookup(fds, path));
        }
    }
    cpu_stats_file = memory_file_new("per_cpu/cpu0/stats");
}

struct contents {
    const struct reader *reader;
    struct input input;
};

static void write_files(const struct reader *reader, struct input input)
{
    for (size_t i = 0; reader->paths[i]; i++)
        memory_file_set(reader->fds[i], input_take_part(&input));
}

static void once_started(FakeHost *host G_GNUC_UNUSED, void *data)
{
    const struct contents *contents = data;

    if (contents->reader->skips_old_text)
        write_files(contents->reader, contents->input);
}

/* These files have fixed paths, so their parsers are called: a list of CPUs, a line of mountinfo
 * and a buffer's statistics. */
static void run_parsers(struct input input)
{
    g_autofree char *list = input_take_text(&input);
    g_autofree char *line = input_take_text(&input);
    g_autoptr(GArray) cpus = cpus_parse(list);
    g_auto(MountLine) mount = {0};
    struct cpu_stats stats;

    for (guint i = 0; cpus && i < cpus->len; i += 1 + i)
        g_assert_true(cpus_contain(cpus, g_array_index(cpus, int, i)));
    if (cpus)
        g_free(cpus_to_mask(cpus));
    if (mount_line_parse(line, &mount))
        g_assert_true(strlen(mount.path) < strlen(line) && strstr(line, mount.type));
    memory_file_set(cpu_stats_file, input);
    cpu_stats_read(AT_FDCWD, 0, &stats);
}

static void run(struct input input)
{
    const size_t choice = input_take_byte(&input) % (G_N_ELEMENTS(readers) + 1);

    if (choice == G_N_ELEMENTS(readers)) {
        run_parsers(input);
        return;
    }
    const struct reader *reader = &readers[choice];
    write_files(reader, (struct input){input.bytes, reader->skips_old_text ? 0 : input.size});
    run_source(&reader->source, once_started, &(struct contents){reader, input});
}

const struct fuzz_target proc_target = {"proc", prepare, run};
