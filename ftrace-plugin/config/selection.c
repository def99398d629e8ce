#include "config/selection.h"

#include "config/options.h"
#include "lib/typed_events.h"
#include "tracefs/catalog.h"

/* Android's atrace names these sets. A kernel records those of the events that it has. */
static const struct {
    const char *name;
    const char *events;
} categories[] = {
    {"binder_driver", "binder/binder_transaction binder/binder_transaction_received "
                      "binder/binder_transaction_alloc_buf binder/binder_set_priority"},
    {"binder_lock", "binder/binder_lock binder/binder_locked binder/binder_unlock"},
    {"disk", "block/block_bio_queue block/block_bio_complete ext4/ext4_da_write_begin "
             "ext4/ext4_da_write_end ext4/ext4_sync_file_e* "
             "f2fs/f2fs_sync_file_e* f2fs/f2fs_write_begin f2fs/f2fs_write_end f2fs/f2fs_iostat* "
             "ufs/ufshcd_command"},
    {"freq", "power/cpu_frequency* power/gpu_frequency power/clock_* power/suspend_resume "
             "clk/clk_set_rate clk/clk_enable clk/clk_disable "
             "cpuhp/cpuhp_enter cpuhp/cpuhp_exit cpuhp/cpuhp_pause"},
    {"i2c", "i2c/* smbus/*"},
    {"idle", "power/cpu_idle"},
    {"irq", "irq/* ipi/*"},
    {"irqoff", "preemptirq/irq_*"},
    {"memory", "kmem/rss_stat dmabuf_heap/dma_heap_stat gpu_mem/gpu_mem_total"},
    {"memreclaim", "vmscan/mm_vmscan_direct_reclaim_* vmscan/mm_vmscan_memcg_reclaim_* "
                   "vmscan/mm_vmscan_kswapd_*"},
    {"mmc", "mmc/*"},
    {"pagecache", "filemap/*"},
    {"preemptoff", "preemptirq/preempt_*"},
    {"regulators", "regulator/*"},
    {"sched", "sched/sched_switch sched/sched_waking sched/sched_blocked_reason "
              "sched/sched_pi_setprio sched/sched_process_exit "
              "cgroup/* oom/oom_score_adj_update task/task_rename task/task_newtask"},
    {"sync", "sync/* fence/* dma_fence/*"},
    {"thermal", "thermal/thermal_temperature thermal/cdev_update"},
    {"workq", "workqueue/*"},
};

/* Perfetto's configurations serve many kernels, and count on it to pass over the events that one
 * lacks. These are real ones, and so no misspelling: the groups that its recording page offers,
 * beside all that it has a message for. */
static const char *const events_of_other_kernels[] = {
    "cfg80211/*",
    "mac80211/*",
    "memory_bus/*",
    "mmc/*",
};

bool has_name(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

void add_name(GPtrArray *names, const char *name)
{
    if (!has_name(names, name))
        g_ptr_array_add(names, g_strdup(name));
}

static const char *place_of_events(const struct probesd_source *source)
{
    return is_replay(source) ? "in this recording" : "in this kernel";
}

/* Tries the whole name, then the event alone in case the group is wrong or missing. */
static char *nearest_event(const struct probesd_source *source, const GPtrArray *catalog,
                           const char *pattern)
{
    g_autofree char *name = g_strdelimit(g_strdup(pattern), ":", '/');
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    const char *slash = strchr(name, '/');
    const bool is_whole_group = g_str_has_suffix(name, "/*");
    guint index;

    for (guint i = 0; i < catalog->len; i++) {
        const char *known = catalog->pdata[i];
        const int group_length = (int)strcspn(known, "/");

        g_ptr_array_add(candidates, is_whole_group ? g_strdup_printf("%.*s/*", group_length, known)
                                                   : g_strdup(known + group_length + 1));
    }
    const char *nearest =
        source->host->nearest_name(slash && !is_whole_group ? slash + 1 : name,
                                   (const char *const *)candidates->pdata, candidates->len);
    if (!nearest || !g_ptr_array_find(candidates, nearest, &index))
        return NULL;
    return g_strdup(is_whole_group ? nearest : catalog->pdata[index]);
}

GPtrArray *match_or_suggest(struct probesd_source *source, const GPtrArray *catalog,
                            const char *pattern, const char *among, GError **error)
{
    g_autoptr(GPtrArray) matches = catalog_match(catalog, pattern);

    if (matches->len)
        return g_steal_pointer(&matches);
    g_autofree char *nearest = nearest_event(source, catalog, pattern);
    if (nearest)
        fail(error, EINVAL, "no event \"%s\" %s; did you mean \"%s\"?", pattern, among, nearest);
    else
        fail(error, EINVAL, "no event \"%s\" %s%s", pattern, among,
             is_replay(source) ? "" : "; see probesd --list-events");
    return NULL;
}

static void add_all(GPtrArray *names, const GPtrArray *matches)
{
    for (guint i = 0; i < matches->len; i++)
        add_name(names, matches->pdata[i]);
}

static bool add_required(struct probesd_source *source, GPtrArray *names, const GPtrArray *catalog,
                         const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) matches =
        match_or_suggest(source, catalog, pattern, place_of_events(source), error);

    if (matches)
        add_all(names, matches);
    return matches != NULL;
}

static void add_optional(struct probesd_source *source, GPtrArray *names, const GPtrArray *catalog,
                         const char *pattern)
{
    g_autoptr(GPtrArray) matches = catalog_match(catalog, pattern);

    if (!matches->len)
        probesd_log(source, PROBESD_LOG_INFO, "%s is not %s", pattern, place_of_events(source));
    add_all(names, matches);
}

static bool add_category(struct probesd_source *source, GPtrArray *names, const GPtrArray *catalog,
                         const char *category, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
        g_string_append_printf(known, " %s", categories[i].name);
        if (strcmp(categories[i].name, category) != 0)
            continue;
        g_auto(GStrv) patterns = g_strsplit(categories[i].events, " ", -1);
        for (char **pattern = patterns; *pattern; pattern++)
            add_optional(source, names, catalog, *pattern);
        return true;
    }
    return fail(
        error, EINVAL,
        "the atrace category \"%s\" stands for no kernel events; remove it, or choose from%s",
        category, known->str);
}

static bool is_in_other_kernels(const char *pattern)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < typed_event_count; i++)
        g_ptr_array_add(known, g_strconcat(typed_events[i].group, "/", typed_events[i].name, NULL));

    for (size_t i = 0; i < G_N_ELEMENTS(events_of_other_kernels); i++)
        g_ptr_array_add(known, g_strdup(events_of_other_kernels[i]));
    g_autoptr(GPtrArray) matches = catalog_match(known, pattern);
    return matches->len != 0;
}

static bool asks_in_other_ways(const struct probesd_value *config)
{
    return probesd_get(config, "atrace_categories")->count ||
           probesd_get(config, "syscall_events")->count ||
           probesd_get(config, "kprobe_events")->count ||
           probesd_get_bool(config, "enable_function_graph");
}

static bool add_listed(struct probesd_source *source, GPtrArray *names, const GPtrArray *catalog,
                       GError **error)
{
    const struct probesd_value *listed = probesd_get(ftrace_config(source), "ftrace_events");
    const bool is_strict = probesd_get_bool(ftrace_config(source), "require_events");
    g_autoptr(GPtrArray) absent = g_ptr_array_new();

    for (size_t i = 0; i < listed->count; i++) {
        const char *pattern = listed->items[i]->string;
        g_autoptr(GPtrArray) matches = catalog_match(catalog, pattern);

        if (!matches->len && (is_strict || !is_in_other_kernels(pattern)))
            return add_required(source, names, catalog, pattern, error);
        if (!matches->len && !has_name(absent, pattern))
            g_ptr_array_add(absent, (void *)pattern);
        add_all(names, matches);
    }
    if (!absent->len)
        return true;
    if (!names->len && !asks_in_other_ways(ftrace_config(source)))
        return add_required(source, names, catalog, absent->pdata[0], error);
    g_ptr_array_add(absent, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)absent->pdata);
    probesd_log(source, PROBESD_LOG_WARNING, "not %s, and so left out: %s", place_of_events(source),
                list);
    return true;
}

static bool keep_typed(struct probesd_source *source, GPtrArray *names, GError **error)
{
    const bool had_any = names->len != 0;

    for (guint i = names->len; i-- > 0;) {
        g_auto(GStrv) parts = g_strsplit(names->pdata[i], "/", 2);

        if (typed_event_named(parts[0], parts[1]))
            continue;
        probesd_log(source, PROBESD_LOG_INFO, "disable_generic_events leaves out %s/%s", parts[0],
                    parts[1]);
        g_ptr_array_remove_index(names, i);
    }
    /* A replay that names no events would convert them all. */
    if (!had_any && is_replay(source))
        return fail(error, EINVAL, "disable_generic_events needs events to choose among");
    return names->len || !had_any ||
           fail(error, EINVAL, "disable_generic_events leaves none of the events");
}

GPtrArray *select_events(struct probesd_source *source, const GPtrArray *catalog, GError **error)
{
    const struct probesd_value *config = ftrace_config(source);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (!add_listed(source, names, catalog, error))
        return NULL;
    PROBESD_FOR_EACH (pattern, config, "optional_events")
        add_optional(source, names, catalog, pattern->string);
    PROBESD_FOR_EACH (category, config, "atrace_categories")
        if (!add_category(source, names, catalog, category->string, error))
            return NULL;
    /* A live session chooses among the kernel's events for them later. */
    if (is_replay(source) && probesd_get(config, "syscall_events")->count &&
        !add_required(source, names, catalog, "raw_syscalls/*", error))
        return NULL;
    if (probesd_get(config, "atrace_apps")->count)
        add_optional(source, names, catalog, "ftrace/print");
    if (probesd_get_bool(config, "disable_generic_events") && !keep_typed(source, names, error))
        return NULL;
    return g_steal_pointer(&names);
}
