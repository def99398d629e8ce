#include "control/muxer.h"

#include "config/selection.h"
#include "config/threads.h"
#include "control/cgroup_setup.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "readers/raw_pipe.h"
#include "tracefs/catalog.h"
#include "tracefs/cpu_stats.h"

#include <unistd.h>

static GList *instances;
static bool has_cache;

static bool is_private(const struct shared_instance *shared)
{
    return shared->instance->claim != NULL;
}

static bool shared_instance_free(struct shared_instance *shared, GError **error)
{
    inotify_watch_stop(shared->interference.watch);
    for (guint i = 0; i < shared->readers->len; i++)
        cpu_reader_post(shared->readers->pdata[i], (struct reader_command){.kind = COMMAND_EXIT});
    for (guint i = 0; i < shared->readers->len; i++)
        cpu_reader_join(shared->readers->pdata[i]);
    g_clear_pointer(&shared->cgroup_pipes, cgroup_pipes_free);
    const bool is_gone = instance_release(shared->instance, error);
    inotify_watch_free(shared->interference.watch);
    instances = g_list_remove(instances, shared);
    g_ptr_array_unref(shared->interference.findings);
    g_clear_pointer(&shared->cpus, g_array_unref);
    g_ptr_array_unref(shared->readers);
    g_hash_table_unref(shared->event_users);
    g_free(shared->key);
    g_free(shared);
    return is_gone;
}

static struct instance *borrow(int tracefs, const struct instance_spec *spec, GError **error)
{
    struct instance *instance = instance_borrow(tracefs, spec->borrowed_name, error);

    if (instance && spec->purpose && !instance_check_idle(instance->directory, error))
        instance_release(g_steal_pointer(&instance), NULL);
    if (!instance && spec->purpose)
        g_prefix_error(error, "this kernel offers %s only in its top-level buffer, and ",
                       spec->purpose);
    else if (!instance)
        g_prefix_error(error, "cannot use the instance \"%s\": ", spec->borrowed_name);
    return instance;
}

static bool apply_settings(struct probesd_source *source, const struct instance *instance,
                           const struct instance_spec *spec, GError **error)
{
    for (guint i = 0; i < spec->settings->len; i++) {
        const struct setting *setting = &g_array_index(spec->settings, struct setting, i);
        g_autoptr(GError) refusal = NULL;

        if ((spec->cgroups && setting->kind == SETTING_SIZE) ||
            instance_set(instance, setting->file, setting->value, &refusal))
            continue;
        if (setting->kind != SETTING_TUNING) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        probesd_log(source, PROBESD_LOG_INFO, "%s; going on without", refusal->message);
    }
    return true;
}

static bool has_reader(const struct shared_instance *shared, int cpu)
{
    for (guint i = 0; i < shared->readers->len; i++)
        if (cpu_reader_cpu(shared->readers->pdata[i]) == cpu)
            return true;
    return false;
}

static bool has_unread_events(const struct shared_instance *shared, int cpu)
{
    struct cpu_stats stats;

    return cpu_stats_read(shared->instance->directory, cpu, &stats) && stats.entries;
}

static bool add_reader(struct shared_instance *shared, int cpu, GError **error)
{
    struct page_source *source =
        shared->cgroup_pipes
            ? cgroup_pipe_open(shared->cgroup_pipes, cpu, error)
            : raw_pipe_open(shared->instance->directory, cpu, &shared->layout, error);
    struct cpu_reader *reader = source ? cpu_reader_start(&shared->reading, source, error) : NULL;

    if (reader) {
        g_ptr_array_add(shared->readers, reader);
        inotify_watch_add_cpu(shared->interference.watch, cpu);
    }
    return reader != NULL;
}

bool muxer_add_new_cpus(struct shared_instance *shared, enum cpu_search search, GError **error)
{
    g_autoptr(GArray) cpus =
        search == ONLINE_CPUS ? cpus_online() : cpus_with_buffers(shared->instance->directory);
    const int cause = errno;

    for (guint i = 0; i < cpus->len; i++) {
        const int cpu = g_array_index(cpus, int, i);

        if (has_reader(shared, cpu) || (shared->cpus && !cpus_contain(shared->cpus, cpu)) ||
            (search == CPUS_WITH_EVENTS && !has_unread_events(shared, cpu)))
            continue;
        if (!add_reader(shared, cpu, error))
            return false;
    }
    /* The chosen CPUs may all be offline as yet. */
    if (!shared->readers->len && shared->cpus)
        return add_reader(shared, g_array_index(shared->cpus, int, 0), error);
    return shared->readers->len ||
           fail(error, EIO, "cannot tell which CPUs are online: %s%s", g_strerror(cause),
                cause == ENOENT ? "; is sysfs mounted?" : "");
}

/* What a set-up that failed could not undo. */
static void warn_of(struct probesd_source *source, const GError *remains)
{
    if (remains)
        probesd_log(source, PROBESD_LOG_WARNING, "%s", remains->message);
}

static struct shared_instance *shared_instance_new(struct probesd_source *source, int tracefs,
                                                   const struct instance_spec *spec, GError **error)
{
    struct instance *instance =
        spec->borrowed_name ? borrow(tracefs, spec, error) : instance_create(tracefs, error);
    g_autoptr(GError) remains = NULL;

    if (!instance)
        return NULL;
    /* The kernel changes neither the tracer nor the sizes safely once readers are open. */
    if (!apply_settings(source, instance, spec, error)) {
        instance_release(instance, &remains);
        warn_of(source, remains);
        return NULL;
    }
    struct shared_instance *shared = g_new(struct shared_instance, 1);
    *shared = (struct shared_instance){
        .key = instance_spec_key(spec),
        .instance = instance,
        .interference = {.instance = instance,
                         .watch = inotify_watch_new(instance->directory),
                         .findings = g_ptr_array_new_with_free_func(g_free)},
        .reading = {.host = source->host,
                    .instance = instance->directory,
                    .drain_period_ms = spec->drain_period_ms,
                    .has_history = !instance->claim},
        .cpus = spec->cpus ? g_array_ref(spec->cpus) : NULL,
        .readers = g_ptr_array_new(),
        .event_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .traces_functions = instance_spec_get(spec, "current_tracer") != NULL,
    };
    instances = g_list_prepend(instances, shared);
    if (page_layout_read(tracefs, instance->directory, &shared->layout, error) &&
        (shared->reading.clock = trace_clock_of(instance->directory, error)) &&
        (!spec->cgroups ||
         (shared->cgroup_pipes = cgroup_pipes_for(spec, tracefs, &shared->layout,
                                                  shared->reading.clock->posix_id, error))) &&
        muxer_add_new_cpus(shared, ONLINE_CPUS, error)) {
        /* What a CPU that comes later has lost by the time it is noticed is ours. */
        shared->reading.has_history = false;
        return shared;
    }
    shared_instance_free(shared, &remains);
    warn_of(source, remains);
    return NULL;
}

static bool set_event(struct shared_instance *shared, const char *event, bool is_enabled,
                      GError **error)
{
    g_autofree char *file = g_strconcat("events/", event, "/enable", NULL);

    /* The ftrace group is always on. */
    return g_str_has_prefix(event, "ftrace/") || shared->cgroup_pipes ||
           interference_set(&shared->interference, file, is_enabled ? "1" : "0", error);
}

static guint count_user(struct shared_instance *shared, const char *event, int change)
{
    const guint count =
        GPOINTER_TO_UINT(g_hash_table_lookup(shared->event_users, event)) + (guint)change;

    g_hash_table_insert(shared->event_users, g_strdup(event), GUINT_TO_POINTER(count));
    return count;
}

static bool use_event(struct shared_instance *shared, const char *event, GError **error)
{
    const bool is_enabled = g_hash_table_contains(shared->event_users, event);

    count_user(shared, event, 1);
    inotify_watch_add_event(shared->interference.watch, event);
    return is_enabled || set_event(shared, event, true, error);
}

static gboolean disable_if_unused(void *event, void *users, void *shared)
{
    if (!users)
        set_event(shared, event, false, NULL);
    return !users;
}

static void disable_unused_events(struct shared_instance *shared)
{
    g_hash_table_foreach_remove(shared->event_users, disable_if_unused, shared);
}

/* What a borrowed instance was recording when it was found stays on. */
static void hold_found_events(struct shared_instance *shared)
{
    g_autoptr(GPtrArray) found = catalog_of_enabled(shared->instance->directory);

    for (guint i = 0; i < found->len; i++)
        count_user(shared, found->pdata[i], 1);
}

/* After interference, its settings may no longer be those in its key. */
static bool is_intact(struct shared_instance *shared)
{
    interference_poll(&shared->interference);
    return shared->interference.count == 0;
}

static struct shared_instance *find_shared(const struct instance_spec *spec)
{
    g_autofree char *key = instance_spec_key(spec);

    for (const GList *link = instances; link; link = link->next)
        if (strcmp(((const struct shared_instance *)link->data)->key, key) == 0 &&
            is_intact(link->data))
            return link->data;
    return NULL;
}

static bool has_other_unused(const struct shared_instance *shared)
{
    for (const GList *link = instances; link; link = link->next)
        if (link->data != shared && ((const struct shared_instance *)link->data)->users == 0)
            return true;
    return false;
}

static void release_events(struct shared_instance *shared, const struct instance_spec *spec)
{
    for (guint i = 0; i < spec->events->len; i++)
        count_user(shared, spec->events->pdata[i], -1);
}

/* Removing an instance disables all its events behind one wait. */
static bool leave(struct shared_instance *shared, const struct instance_spec *spec, GError **error)
{
    return --shared->users ||
           (has_cache && instance_spec_is_reusable(spec) && !has_other_unused(shared) &&
            is_intact(shared)) ||
           shared_instance_free(shared, error);
}

struct shared_instance *muxer_join(struct probesd_source *source, int tracefs,
                                   const struct instance_spec *spec, GError **error)
{
    struct shared_instance *shared = find_shared(spec);
    bool ok = true;

    if (!shared && !(shared = shared_instance_new(source, tracefs, spec, error)))
        return NULL;
    if (shared->users++ == 0 && !is_private(shared))
        hold_found_events(shared);
    for (guint i = 0; i < spec->events->len; i++)
        ok &= use_event(shared, spec->events->pdata[i], ok ? error : NULL);
    if (!ok) {
        g_autoptr(GError) remains = NULL;

        release_events(shared, spec);
        disable_unused_events(shared);
        leave(shared, spec, &remains);
        warn_of(source, remains);
        return NULL;
    }
    disable_unused_events(shared);
    return shared;
}

void muxer_enable_cache(void)
{
    has_cache = true;
}

bool muxer_free_unused(GError **error)
{
    for (const GList *link = instances; link; link = link->next)
        if (((const struct shared_instance *)link->data)->users == 0)
            return shared_instance_free(link->data, error);
    return true;
}

void muxer_disable_unused_events(void)
{
    for (const GList *link = instances; link; link = link->next)
        disable_unused_events(link->data);
}

bool muxer_leave(struct shared_instance *shared, const struct instance_spec *spec, GError **error)
{
    release_events(shared, spec);
    if (shared->users > 1)
        disable_unused_events(shared);
    return leave(shared, spec, error);
}

/* Our threads' work on a function's events would make more of them than it takes away. */
static void hide_own_functions(const struct shared_instance *shared)
{
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(int32_t));
    struct pid_map *pids = proc_has_own_pids() ? pid_map_new(NULL) : NULL;

    if (!pids)
        return;
    add_threads_of(threads, pids, getpid());
    pid_map_free(pids);
    g_autofree char *list = join_ids(threads);
    instance_set(shared->instance, "set_ftrace_notrace_pid", list, NULL);
}

static bool copies_markers(const struct shared_instance *shared, const struct instance_spec *spec)
{
    return is_private(shared) && has_name(spec->events, "ftrace/print");
}

/* While an instance that copies markers is off, every program's writes to trace_marker fail. So the
 * copying starts last and ends first. */
bool muxer_start(struct shared_instance *shared, const struct instance_spec *spec, GError **error)
{
    const bool is_first = shared->recording_users++ == 0;
    const bool is_first_for_markers = copies_markers(shared, spec) && shared->marker_users++ == 0;

    if (shared->cgroup_pipes)
        cgroup_pipes_enable(shared->cgroup_pipes, true);
    if (is_first && shared->traces_functions)
        hide_own_functions(shared);
    return (!is_first || interference_set(&shared->interference, "tracing_on", "1", error)) &&
           (!is_first_for_markers ||
            interference_set(&shared->interference, "options/copy_trace_marker", "1", error));
}

void muxer_stop(struct shared_instance *shared, const struct instance_spec *spec)
{
    if (shared->cgroup_pipes)
        cgroup_pipes_enable(shared->cgroup_pipes, false);
    if (copies_markers(shared, spec) && --shared->marker_users == 0)
        interference_set(&shared->interference, "options/copy_trace_marker", "0", NULL);
    if (--shared->recording_users == 0 && is_private(shared))
        interference_set(&shared->interference, "tracing_on", "0", NULL);
}
