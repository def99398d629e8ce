/* linux.process_stats: who the threads in a trace are, and what their processes use. */
#include "lib/clock.h"
#include "lib/pid_namespace.h"
#include "lib/text_file.h"
#include "process_stats/arguments.h"
#include "process_stats/counters.h"
#include "process_stats/lifetimes.h"
#include "process_stats/open_files.h"

#include <probesd/topics.h>
#include <unistd.h>

enum {
    QUIRK_DISABLE_ON_DEMAND = 2,
    MIN_POLL_MS = 100,
    LIFETIMES_PERIOD_MS = 500,
    /* Longer than a CPU's events wait to be read. */
    EVENT_DELAY_MS = 1000,
};

struct process_stats {
    const struct probesd_value *config;
    int proc;
    struct cgroups *cgroups;
    struct tree *tree;
    struct counters *counters;
    struct lifetimes *lifetimes;
    struct exits *exits;
    struct arguments *arguments;
    struct open_files *open_files;
    struct probesd_watch *opening;
    bool is_on_demand;
    bool sees_other_ids; /* than the kernel's events have */
    bool is_silenced;
    uint64_t polls_until_repeat;
};

static void write_lifetimes(struct probesd_source *source, void *lifetimes)
{
    const uint64_t now = probesd_now(source);

    lifetimes_write(lifetimes, now - MIN(now, EVENT_DELAY_MS * NS_PER_MS));
}

static void poll_open_files(struct probesd_source *source G_GNUC_UNUSED, void *files)
{
    open_files_poll(files, false);
}

static void follow_processes(struct probesd_source *source, struct process_stats *stats)
{
    const int64_t files_period_ms = probesd_get_int(stats->config, "open_files_poll_ms");

    tree_describe_command(stats->tree);
    if (probesd_get(stats->config, "proc_path")->is_set)
        return;
    if (probesd_get_bool(stats->config, "record_process_exits"))
        stats->exits = exits_open(source);
    if (probesd_get_bool(stats->config, "record_arguments"))
        stats->arguments = arguments_start(source, stats->proc);
    stats->lifetimes = lifetimes_new(source, stats->tree, stats->cgroups, stats->exits);
    source->host->watch_timer(source, LIFETIMES_PERIOD_MS, write_lifetimes, stats->lifetimes);
    if (!files_period_ms || source->is_restricted)
        return;
    stats->open_files = open_files_new(source, stats->proc, stats->tree);
    open_files_add_thread(stats->open_files, source->command_pid);
    source->host->watch_timer(source, (uint32_t)files_period_ms, poll_open_files,
                              stats->open_files);
}

/* Only a source of the kernel's events makes their ids matter. */
static void translate_ids(struct probesd_source *source, struct process_stats *stats)
{
    g_autoptr(GError) error = NULL;

    stats->sees_other_ids = false;
    stats->is_silenced = !tree_use_kernel_ids(stats->tree, &error);
    if (stats->is_silenced)
        probesd_log(source, PROBESD_LOG_WARNING, "processes are left out: %s", error->message);
    else
        follow_processes(source, stats);
}

static void describe_threads(struct probesd_source *source, struct process_stats *stats,
                             const int32_t *tids, size_t count, bool have_changed)
{
    if (stats->sees_other_ids)
        translate_ids(source, stats);
    for (size_t i = 0; !stats->is_silenced && i < count; i++) {
        const int32_t tid = tree_local_id(stats->tree, tids[i]);

        if (have_changed)
            tree_forget_thread(stats->tree, tid);
        if (stats->is_on_demand)
            tree_describe_thread(stats->tree, tid);
        if (stats->open_files)
            open_files_add_thread(stats->open_files, tid);
    }
}

static void on_threads(struct probesd_source *source, void *state, const void *message, size_t size)
{
    describe_threads(source, state, message, size / sizeof(int32_t), false);
}

static void on_task_events(struct probesd_source *source G_GNUC_UNUSED, void *state,
                           const void *message, size_t size)
{
    const struct process_stats *stats = state;

    if (stats->lifetimes)
        lifetimes_add(stats->lifetimes, message, size);
}

static void on_changed_threads(struct probesd_source *source, void *state, const void *message,
                               size_t size)
{
    describe_threads(source, state, message, size / sizeof(int32_t), true);
}

static int check(struct probesd_source *source, void *state)
{
    struct process_stats *stats = state;

    stats->config = probesd_get(source->options, "process_stats_config");
    stats->proc = open_root(source, probesd_get_string(stats->config, "proc_path"));
    if (stats->proc < 0)
        return stats->proc;
    stats->cgroups = cgroups_new(stats->proc);
    stats->tree = tree_new(source, stats->config, stats->proc, stats->cgroups);
    stats->counters = counters_new(source, stats->config, stats->proc, stats->tree);
    stats->is_on_demand = true;
    PROBESD_FOR_EACH (quirk, stats->config, "quirks")
        stats->is_on_demand &= quirk->integer != QUIRK_DISABLE_ON_DEMAND;
    stats->sees_other_ids =
        !probesd_get(stats->config, "proc_path")->is_set && is_in_inner_pid_namespace();
    source->host->subscribe(source, PROBESD_TOPIC_THREADS, on_threads);
    source->host->subscribe(source, PROBESD_TOPIC_CHANGED_THREADS, on_changed_threads);
    source->host->subscribe(source, TOPIC_TASK_EVENTS, on_task_events);
    return 0;
}

static int64_t poll_period_ms(const struct process_stats *stats)
{
    const int64_t asked_ms = probesd_get_int(stats->config, "proc_stats_poll_ms");

    return MAX(asked_ms, MIN_POLL_MS);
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
        follow_processes(source, stats);
    /* A turn of the loop later: the session's start then need not wait for the scan, and other
     * sources have said whether the ids matter. */
    stats->opening = source->host->watch_timer(source, 1, begin, stats);
    return 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    const struct process_stats *stats = state;

    if (stats->opening)
        begin(source, state);
    if (stats->lifetimes)
        lifetimes_write(stats->lifetimes, probesd_now(source));
    return 0;
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    struct process_stats *stats = state;

    g_clear_pointer(&stats->arguments, arguments_stop);
    if (stats->opening)
        begin(source, state);
    else if (probesd_get_int(stats->config, "proc_stats_poll_ms"))
        poll_counters(source, stats);
    if (stats->open_files)
        open_files_poll(stats->open_files, true);
    if (stats->lifetimes)
        lifetimes_write(stats->lifetimes, UINT64_MAX);
    return 0;
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct process_stats *stats = state;

    if (!stats->tree)
        return;
    g_clear_pointer(&stats->arguments, arguments_stop);
    g_clear_pointer(&stats->open_files, open_files_free);
    g_clear_pointer(&stats->lifetimes, lifetimes_free);
    g_clear_pointer(&stats->exits, exits_close);
    counters_free(stats->counters);
    tree_free(stats->tree);
    cgroups_free(stats->cgroups);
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
    PROBESD_OPTION("record_process_exits", PROBESD_BOOL,
                   .help = "Record the status, peak memory and page faults of each exit that "
                           "sched_process_exit shows"),
    PROBESD_OPTION("open_files_poll_ms", PROBESD_INT, .max = UINT32_MAX,
                   .help = "Poll the paths of open descriptors this often, in root's sessions"),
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
    PROBESD_OPTION("record_page_faults", PROBESD_BOOL, .help = "Poll page faults too"),
    PROBESD_OPTION("proc_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                   .default_value = "/proc", .help = "Where procfs is"),
    PROBESD_OPTION("resolve_process_fds", PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED,
                   .help = "use open_files_poll_ms"),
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
    .stop = stop,
    .destroy = destroy,
};
