#include "control/thread_filter.h"

#include "config/options.h"
#include "control/cgroup_watch.h"
#include "lib/files.h"

#include <fcntl.h>
#include <signal.h>

enum {
    POLL_PERIOD_MS = 200,
    MAX_CATCH_UPS = 3,
};

struct thread_filter {
    struct probesd_source *source;
    struct shared_instance *shared;
    const struct threads *threads;
    const char *file;                  /* the pid list, */
    struct cgroup_watch *cgroup_watch; /* or else this */
    bool has_local_ids;                /* the kernel's ids are this process's */

    struct probesd_watch *timer;
};

/* Returns NULL if it cannot be read. */
static GArray *read_ids(const struct shared_instance *shared, const char *file)
{
    g_autofree char *text = file_read(shared->instance->directory, file);
    GArray *ids = text ? g_array_new(false, false, sizeof(int32_t)) : NULL;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (g_ascii_isdigit(*line))
            g_array_append_vals(ids, &(int32_t){(int32_t)strtol(line, NULL, 10)}, 1);
    return ids;
}

static int compare_ids(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* The kernel lists them in order. */
static bool has_id(GArray *ids, int32_t id)
{
    return g_array_binary_search(ids, &id, compare_ids, NULL);
}

static const char *pid_list_of(const struct shared_instance *shared,
                               const struct instance_spec *spec)
{
    g_autoptr(GArray) owners = spec->borrowed_name ? read_ids(shared, "set_event_pid") : NULL;
    const char *functions = instance_spec_get(spec, "set_ftrace_pid");

    if (instance_spec_get(spec, "set_event_pid") || (owners && owners->len))
        return "set_event_pid";
    return functions && *functions ? "set_ftrace_pid" : NULL;
}

struct thread_filter *thread_filter_new(struct shared_instance *shared,
                                        const struct instance_spec *spec,
                                        const struct threads *threads,
                                        struct probesd_source *source)
{
    const char *file = pid_list_of(shared, spec);

    if (!file && !spec->cgroups)
        return NULL;
    struct thread_filter *filter = g_new(struct thread_filter, 1);
    *filter = (struct thread_filter){.source = source,
                                     .shared = shared,
                                     .threads = threads,
                                     .file = file,
                                     .cgroup_watch =
                                         spec->cgroups ? cgroup_watch_new(spec->cgroups) : NULL,
                                     .has_local_ids = !is_in_inner_pid_namespace()};
    return filter;
}

void thread_filter_free(struct thread_filter *filter)
{
    g_clear_pointer(&filter->cgroup_watch, cgroup_watch_free);
    g_free(filter);
}

/* Takes `ids`. Returns whether any were missing. */
static bool add_missing(struct shared_instance *shared, const char *file, GArray *ids)
{
    g_autoptr(GArray) missing = ids;
    g_autoptr(GArray) listed = missing->len ? read_ids(shared, file) : NULL;

    for (guint i = missing->len; listed && i-- > 0;)
        if (has_id(listed, g_array_index(missing, int32_t, i)))
            g_array_remove_index_fast(missing, i);
    g_autofree char *list = join_ids(missing);
    if (missing->len)
        interference_append(&shared->interference, file, list);
    return missing->len != 0;
}

bool thread_filter_catch_up(const struct thread_filter *filter)
{
    int rounds = 0;

    /* Those that were missing may have made more in the meantime. */
    while (filter->file && rounds < MAX_CATCH_UPS &&
           add_missing(filter->shared, filter->file,
                       threads_list_chosen(filter->threads, ftrace_config(filter->source))))
        rounds++;
    return rounds != 0;
}

void ignore_new_threads(struct shared_instance *shared, const struct instance_spec *spec,
                        const struct threads *threads, const struct probesd_source *source)
{
    if (instance_spec_get(spec, "set_event_notrace_pid"))
        add_missing(shared, "set_event_notrace_pid",
                    threads_list_ignored(threads, ftrace_config(source)));
}

GArray *thread_filter_list(const struct thread_filter *filter, bool only_new)
{
    if (!filter->file)
        return cgroup_pipes_members(filter->shared->cgroup_pipes, only_new);
    GArray *ids = only_new ? NULL : read_ids(filter->shared, filter->file);
    return ids ? ids : g_array_new(false, false, sizeof(int32_t));
}

static bool exists(int32_t tid)
{
    return kill(tid, 0) == 0 || errno == EPERM;
}

bool thread_filter_excludes(void *data, int32_t tid)
{
    const struct thread_filter *filter = data;

    if (!filter->file)
        return !cgroup_pipes_know(filter->shared->cgroup_pipes, tid);
    /* One that is gone has left the list, whether or not it was there. */
    if (tid <= 0 || !filter->has_local_ids || !exists(tid))
        return false;
    g_autoptr(GArray) listed = read_ids(filter->shared, filter->file);
    return listed && !has_id(listed, tid) && exists(tid);
}

static bool has_ended(const struct thread_filter *filter, int32_t tid)
{
    if (!tid || !filter->threads->pids || (!filter->has_local_ids && !proc_has_own_pids()))
        return false;
    g_autofree char *path =
        g_strdup_printf("/proc/%d/stat", pid_map_to_local(filter->threads->pids, tid));
    g_autofree char *status = file_read(AT_FDCWD, path);
    const char *after_name = status ? strrchr(status, ')') : NULL;

    return after_name ? g_str_has_prefix(after_name, ") Z") : errno == ENOENT || errno == ESRCH;
}

/* A thread stays in the list until its parent has waited for it. */
static bool have_all_ended(const struct thread_filter *filter)
{
    g_autoptr(GArray) ids = read_ids(filter->shared, filter->file);

    for (guint i = 0; ids && i < ids->len; i++)
        if (!has_ended(filter, g_array_index(ids, int32_t, i)))
            return false;
    /* The last may have left a child just now. */
    g_autoptr(GArray) later = ids ? read_ids(filter->shared, filter->file) : NULL;
    for (guint i = 0; later && i < later->len; i++)
        if (!has_id(ids, g_array_index(later, int32_t, i)))
            return false;
    return later != NULL;
}

static void poll_processes(struct probesd_source *source, void *data)
{
    struct thread_filter *filter = data;

    if (!have_all_ended(filter))
        return;
    source->host->cancel_watch(g_steal_pointer(&filter->timer));
    probesd_log(source, PROBESD_LOG_WARNING, "every process that -P follows has ended");
    source->host->finish(source);
}

static void poll_cgroups(struct probesd_source *source, void *data)
{
    struct thread_filter *filter = data;
    g_autoptr(GError) error = NULL;

    if (!cgroup_watch_poll(filter->cgroup_watch))
        return;
    if (!cgroup_pipes_reattach(filter->shared->cgroup_pipes, &error))
        probesd_fail(source, 0, "%s", error->message);
    /* Only a cgroup that nobody has entered yet is sure to have lost nothing. */
    if (cgroup_watch_was_used(filter->cgroup_watch))
        source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU, "cgroup made anew",
                                  0);
    probesd_log(source, PROBESD_LOG_INFO, "following a cgroup that was made anew");
}

/* Where perf cannot follow the cgroups. */
static void poll_joiners(struct probesd_source *source, void *filter)
{
    if (thread_filter_catch_up(filter))
        source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU, "cgroup joined", 0);
}

void thread_filter_start(struct thread_filter *filter)
{
    struct probesd_source *source = filter->source;
    const struct probesd_value *config = ftrace_config(source);

    if (filter->cgroup_watch) {
        source->host->watch_timer(source, POLL_PERIOD_MS, poll_cgroups, filter);
        if (cgroup_watch_fd(filter->cgroup_watch) >= 0)
            source->host->watch_fd(source, cgroup_watch_fd(filter->cgroup_watch), poll_cgroups,
                                   filter);
    } else if (probesd_get(config, "cgroups_to_trace")->count) {
        source->host->watch_timer(source, POLL_PERIOD_MS, poll_joiners, filter);
    } else if (probesd_get(config, "pids_to_trace")->count ||
               probesd_get(config, "tids_to_trace")->count) {
        filter->timer = source->host->watch_timer(source, POLL_PERIOD_MS, poll_processes, filter);
    }
}
