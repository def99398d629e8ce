/* linux.process_stats: who the threads in a trace are, and what their processes use. */
#include "lib/pid_namespace.h"
#include "lib/text_file.h"
#include "process_stats/counters.h"

#include <probesd/topics.h>
#include <unistd.h>

enum {
    QUIRK_DISABLE_ON_DEMAND = 2,
    SHORTEST_POLL_MS = 100,
};

struct process_stats {
    const struct probesd_value *config;
    int proc;
    struct tree *tree;
    struct counters *counters;
    struct probesd_watch *opening;
    bool is_on_demand;
    bool sees_other_ids; /* than the kernel's events have */
    bool is_silenced;
    uint64_t polls_until_repeat;
};

static void on_threads(struct probesd_source *source, void *state, const void *message, size_t size)
{
    struct process_stats *stats = state;
    const int32_t *tids = message;

    if (stats->sees_other_ids && !stats->is_silenced) {
        probesd_log(
            source, PROBESD_LOG_WARNING,
            "left out, because ids in this pid namespace are not those in the kernel's events; "
            "run probesd in the host's namespace to see processes");
        stats->is_silenced = true;
    }
    for (size_t i = 0; stats->is_on_demand && !stats->is_silenced && i < size / sizeof *tids; i++)
        tree_describe_thread(stats->tree, tids[i]);
}

static void on_changed_threads(struct probesd_source *source, void *state, const void *message,
                               size_t size)
{
    const struct process_stats *stats = state;
    const int32_t *tids = message;

    for (size_t i = 0; i < size / sizeof *tids; i++)
        tree_forget_thread(stats->tree, tids[i]);
    on_threads(source, state, message, size);
}

static int check(struct probesd_source *source, void *state)
{
    struct process_stats *stats = state;

    stats->config = probesd_get(source->options, "process_stats_config");
    stats->proc = open_root(source, probesd_get_string(stats->config, "proc_path"));
    if (stats->proc < 0)
        return stats->proc;
    stats->tree = tree_new(source, stats->config, stats->proc);
    stats->counters = counters_new(source, stats->config, stats->proc, stats->tree);
    stats->is_on_demand = true;
    PROBESD_FOR_EACH (quirk, stats->config, "quirks")
        stats->is_on_demand &= quirk->integer != QUIRK_DISABLE_ON_DEMAND;
    stats->sees_other_ids =
        !probesd_get(stats->config, "proc_path")->is_set && is_in_inner_pid_namespace();
    source->host->subscribe(source, PROBESD_TOPIC_THREADS, on_threads);
    source->host->subscribe(source, PROBESD_TOPIC_CHANGED_THREADS, on_changed_threads);
    return 0;
}

static int64_t poll_period_ms(const struct process_stats *stats)
{
    const int64_t asked_ms = probesd_get_int(stats->config, "proc_stats_poll_ms");

    return MAX(asked_ms, SHORTEST_POLL_MS);
}

static void poll_counters(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct process_stats *stats = state;
    const bool repeats_all = stats->polls_until_repeat == 0;

    if (repeats_all)
        stats->polls_until_repeat = (uint64_t)MAX(
            probesd_get_int(stats->config, "proc_stats_cache_ttl_ms") / poll_period_ms(stats), 1);
    stats->polls_until_repeat--;
    if (!stats->is_silenced)
        counters_poll(stats->counters, repeats_all);
}

static void clear_state(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct process_stats *stats = state;

    stats->polls_until_repeat = 0;
    tree_forget_all(stats->tree);
    if (probesd_get_bool(stats->config, "scan_all_processes_on_start") && !stats->is_silenced)
        tree_describe_all(stats->tree);
}

static void begin(struct probesd_source *source, void *state)
{
    struct process_stats *stats = state;

    source->host->cancel_watch(g_steal_pointer(&stats->opening));
    clear_state(source, stats);
    if (probesd_get_int(stats->config, "proc_stats_poll_ms")) {
        poll_counters(source, stats);
        source->host->watch_timer(source, (uint32_t)poll_period_ms(stats), poll_counters, stats);
    }
}

static int start(struct probesd_source *source, void *state)
{
    struct process_stats *stats = state;

    if (!stats->sees_other_ids)
        tree_describe_command(stats->tree);
    /* A turn of the loop later: the session's start then need not wait for the scan, and other
     * sources have said whether the ids matter. */
    stats->opening = source->host->watch_timer(source, 1, begin, stats);
    return 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    if (((const struct process_stats *)state)->opening)
        begin(source, state);
    return 0;
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    const struct process_stats *stats = state;

    if (!stats->tree)
        return;
    counters_free(stats->counters);
    tree_free(stats->tree);
    close(stats->proc);
}

static const struct probesd_option *const members[] = {
    PROBESD_OPTION("scan_all_processes_on_start", PROBESD_BOOL,
                   .help = "Describe every process, not only those in events"),
    PROBESD_OPTION("record_thread_names", PROBESD_BOOL, .default_value = "true",
                   .help = "Name threads as well as processes"),
    PROBESD_OPTION("record_arguments", PROBESD_BOOL, .flags = PROBESD_ROOT_ONLY,
                   .help = "Record whole command lines, which may hold secrets"),
    PROBESD_OPTION("record_process_age", PROBESD_BOOL, .help = "Record when each process started"),
    PROBESD_OPTION("skip_main_thread_message", PROBESD_BOOL,
                   .help = "Describe a main thread by its process alone"),
    PROBESD_OPTION("quirks", PROBESD_ENUM, .flags = PROBESD_REPEATED,
                   .help = "DISABLE_ON_DEMAND: do not look up the threads in events",
                   .choices =
                       PROBESD_CHOICES({"QUIRKS_UNSPECIFIED", 0}, {"DISABLE_INITIAL_DUMP", 1},
                                       {"DISABLE_ON_DEMAND", QUIRK_DISABLE_ON_DEMAND})),
    PROBESD_OPTION("proc_stats_poll_ms", PROBESD_INT, .max = UINT32_MAX,
                   .help = "Poll memory counters this often; 100 at least"),
    PROBESD_OPTION("proc_stats_cache_ttl_ms", PROBESD_INT, .max = UINT32_MAX,
                   .help = "Leave out unchanged values for this long"),
    PROBESD_OPTION("scan_smaps_rollup", PROBESD_BOOL,
                   .help = "Poll proportional sizes too, which is slow"),
    PROBESD_OPTION("record_process_runtime", PROBESD_BOOL, .help = "Poll CPU time too"),
    PROBESD_OPTION("proc_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                   .default_value = "/proc", .help = "Where procfs is"),
    PROBESD_OPTION("resolve_process_fds", PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED,
                   .help = "use linux.inode_file_map for paths"),
    PROBESD_OPTION("record_process_dmabuf_rss", PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED,
                   .help = "it is for Android's kernels"),
    NULL,
};

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.process_stats",
    .help = "Names and parents of threads, and the memory of processes",
    .options =
        PROBESD_OPTIONS(PROBESD_OPTION("process_stats_config", PROBESD_OBJECT, .members = members)),
    .state_size = sizeof(struct process_stats),
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .start = start,
    .flush = flush,
    .clear_state = clear_state,
    .stop = flush,
    .destroy = destroy,
};
