/* linux.sys_stats: the machine's counters, each polled at its own period. */
#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "sys_stats/samplers.h"
#include "trace_fields.h"

#include <errno.h>
#include <unistd.h>

enum {
    MIN_PERIOD_MS = 10,
    /* Enough for a thousand CPUs or disks. */
    SAMPLE_ROOM = 128 * 1024,
};

static const struct {
    const char *period_option;
    sampler_fn *sample;
} samplers[] = {
    {"meminfo_period_ms", sample_meminfo}, {"vmstat_period_ms", sample_vmstat},
    {"stat_period_ms", sample_stat},       {"psi_period_ms", sample_pressure},
    {"diskstat_period_ms", sample_disks},  {"cpufreq_period_ms", sample_cpufreq},
    {"thermal_period_ms", sample_thermal},
};

#define COUNTER(key, name, number) {key, number},
static const struct probesd_choice meminfo_keys[] = {
#include "meminfo-counters.inc"
    {NULL, 0}};
static const struct probesd_choice vmstat_keys[] = {
#include "vmstat-counters.inc"
    {NULL, 0}};
#undef COUNTER

#define COUNTER(key, name, number) {name, number},
static const struct probesd_choice meminfo_names[] = {
#include "meminfo-counters.inc"
    {NULL, 0}};
static const struct probesd_choice vmstat_names[] = {
#include "vmstat-counters.inc"
    {NULL, 0}};
#undef COUNTER

struct job {
    struct sampling *sampling;
    sampler_fn *sample;
    bool has_found_any;
};

struct sys_stats {
    const struct probesd_value *config;
    struct sampling sampling;
    struct job jobs[G_N_ELEMENTS(samplers)];
};

/* An empty list asks for everything. */
static bool is_wanted(const struct probesd_value *list, int64_t number)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->integer == number)
            return true;
    return list->count == 0;
}

static GHashTable *wanted_keys(const struct probesd_choice *keys, const struct probesd_value *list)
{
    GHashTable *wanted = g_hash_table_new(g_str_hash, g_str_equal);

    for (; keys->name; keys++)
        if (is_wanted(list, keys->number))
            g_hash_table_insert(wanted, (void *)keys->name, GUINT_TO_POINTER((guint)keys->number));
    return wanted;
}

static int check(struct probesd_source *source, void *state)
{
    struct sys_stats *stats = state;
    const struct probesd_value *config = stats->config =
        probesd_get(source->options, "sys_stats_config");
    struct sampling *sampling = &stats->sampling;
    bool has_period = false;

    *sampling = (struct sampling){
        .writer = source->writer,
        .proc = open_root(source, probesd_get_string(config, "proc_path")),
        .sys = open_root(source, probesd_get_string(config, "sys_path")),
        .text = g_string_new(NULL),
        .meminfo_keys = wanted_keys(meminfo_keys, probesd_get(config, "meminfo_counters")),
        .vmstat_keys = wanted_keys(vmstat_keys, probesd_get(config, "vmstat_counters")),
    };
    if (sampling->proc < 0 || sampling->sys < 0)
        return -EIO;
    for (uint32_t counter = STAT_CPU_TIMES; counter <= STAT_FORK_COUNT; counter++)
        sampling->stat_counters |=
            (uint32_t)is_wanted(probesd_get(config, "stat_counters"), counter) << counter;
    for (size_t i = 0; i < G_N_ELEMENTS(samplers); i++)
        has_period |= probesd_get_int(config, samplers[i].period_option) != 0;
    return has_period ? 0
                      : probesd_fail(source, -EINVAL,
                                     "nothing to poll: set a period in sys_stats_config, such as "
                                     "meminfo_period_ms");
}

static void run_job(struct probesd_source *source, void *data)
{
    struct job *job = data;
    uint8_t *payload =
        begin_payload(source->writer, SAMPLE_ROOM, probesd_now(source), PACKET_SYS_STATS);

    job->sample(job->sampling);
    job->has_found_any |= source->writer->cursor != payload;
    end_payload(source->writer, payload);
}

static int start(struct probesd_source *source, void *state)
{
    struct sys_stats *stats = state;

    for (size_t i = 0; i < G_N_ELEMENTS(samplers); i++) {
        const int64_t period_ms = probesd_get_int(stats->config, samplers[i].period_option);

        if (!period_ms)
            continue;
        stats->jobs[i] = (struct job){.sampling = &stats->sampling, .sample = samplers[i].sample};
        run_job(source, &stats->jobs[i]);
        source->host->watch_timer(source, (uint32_t)MAX(period_ms, MIN_PERIOD_MS), run_job,
                                  &stats->jobs[i]);
    }
    return 0;
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    const struct sys_stats *stats = state;

    for (size_t i = 0; i < G_N_ELEMENTS(samplers); i++)
        if (stats->jobs[i].sample && !stats->jobs[i].has_found_any)
            probesd_log(source, PROBESD_LOG_WARNING, "this machine had nothing to read for %s",
                        samplers[i].period_option);
    return 0;
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    const struct sampling *sampling = &((struct sys_stats *)state)->sampling;

    if (!sampling->text)
        return;
    g_string_free(sampling->text, true);
    g_hash_table_unref(sampling->meminfo_keys);
    g_hash_table_unref(sampling->vmstat_keys);
    if (sampling->proc >= 0)
        close(sampling->proc);
    if (sampling->sys >= 0)
        close(sampling->sys);
}

#define PERIOD(name, text) \
    PROBESD_OPTION(name "_period_ms", PROBESD_INT, .max = UINT32_MAX, .help = (text))
#define UNSUPPORTED(name)                                                        \
    PROBESD_OPTION(name "_period_ms", PROBESD_INT, .flags = PROBESD_UNSUPPORTED, \
                   .help = "it is not polled")
#define SUBSET(name, names)                                                           \
    PROBESD_OPTION(name, PROBESD_ENUM, .flags = PROBESD_REPEATED, .choices = (names), \
                   .help = "Only these counters")

static const struct probesd_option *const members[] = {
    PERIOD("meminfo", "Poll /proc/meminfo this often; every period is 10 at least"),
    SUBSET("meminfo_counters", meminfo_names),
    PERIOD("vmstat", "Poll /proc/vmstat"),
    SUBSET("vmstat_counters", vmstat_names),
    PERIOD("stat", "Poll CPU times, interrupts and forks"),
    SUBSET("stat_counters",
           PROBESD_CHOICES({"STAT_CPU_TIMES", STAT_CPU_TIMES}, {"STAT_IRQ_COUNTS", STAT_IRQ_COUNTS},
                           {"STAT_SOFTIRQ_COUNTS", STAT_SOFTIRQ_COUNTS},
                           {"STAT_FORK_COUNT", STAT_FORK_COUNT})),
    PERIOD("psi", "Poll pressure stall times"),
    PERIOD("diskstat", "Poll /proc/diskstats"),
    PERIOD("cpufreq", "Poll each CPU's frequency"),
    PERIOD("thermal", "Poll temperatures"),
    PROBESD_OPTION("proc_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                   .default_value = "/proc", .help = "Where procfs is"),
    PROBESD_OPTION("sys_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY, .default_value = "/sys",
                   .help = "Where sysfs is"),
    UNSUPPORTED("devfreq"),
    UNSUPPORTED("buddyinfo"),
    UNSUPPORTED("cpuidle"),
    UNSUPPORTED("gpufreq"),
    UNSUPPORTED("slab"),
    NULL,
};

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.sys_stats",
    .help = "Memory, CPU, interrupt, pressure, disk, frequency and temperature counters",
    .options =
        PROBESD_OPTIONS(PROBESD_OPTION("sys_stats_config", PROBESD_OBJECT, .members = members)),
    .state_size = sizeof(struct sys_stats),
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .start = start,
    .stop = stop,
    .destroy = destroy,
};
