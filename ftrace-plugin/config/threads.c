#include "config/threads.h"

#include "config/options.h"
#include "lib/cgroup.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "lib/perf_buffer.h"

#include <fcntl.h>
#include <unistd.h>

static void add_id(GArray *ids, struct pid_map *pids, int32_t local)
{
    const int32_t id = pid_map_to_kernel(pids, local);

    if (id)
        g_array_append_val(ids, id);
}

bool add_threads_of(GArray *ids, struct pid_map *pids, int32_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GPtrArray) names = directory_list(AT_FDCWD, path);

    for (guint i = 0; i < names->len; i++)
        add_id(ids, pids, (int32_t)strtol(names->pdata[i], NULL, 10));
    return names->len != 0;
}

static bool add_members_of(GArray *ids, struct pid_map *pids, const char *cgroup, GError **error)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int32_t));
    const bool ok = cgroup_add_threads(members, cgroup, error);

    for (guint i = 0; i < members->len; i++)
        add_id(ids, pids, g_array_index(members, int32_t, i));
    return ok;
}

char *join_ids(const GArray *ids)
{
    GString *list = g_string_new(NULL);

    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(list, i ? " %d" : "%d", g_array_index(ids, int32_t, i));
    return g_string_free(list, false);
}

static bool follow_process(struct threads *threads, int32_t process, GError **error)
{
    const guint before = threads->followed->len;

    if (!proc_has_own_pids())
        return fail(error, EIO,
                    "cannot list the threads of process %d, because /proc is that of another pid "
                    "namespace; mount this one's",
                    process);
    if (!add_threads_of(threads->followed, threads->pids, process) && errno != ENOENT &&
        errno != ESRCH)
        return fail(error, EIO, "cannot list /proc/%d/task: %s", process, g_strerror(errno));
    return threads->followed->len > before ||
           fail(error, EINVAL, "there is no process %d", process);
}

static bool is_within(const char *path, const char *ancestor)
{
    const size_t length = strlen(ancestor);

    return strncmp(path, ancestor, length) == 0 && (!path[length] || path[length] == '/');
}

/* One that is below another would have its events recorded twice. */
static void add_outermost(GPtrArray *paths, const char *path)
{
    for (guint i = paths->len; i-- > 0;) {
        if (is_within(path, paths->pdata[i]))
            return;
        if (is_within(paths->pdata[i], path))
            g_ptr_array_remove_index(paths, i);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

/* Returns why perf cannot follow the cgroup, or NULL. */
static char *try_perf(const char *path)
{
    g_autoptr(GArray) online = cpus_online();
    const int directory = directory_open(AT_FDCWD, path);
    const int event = perf_open(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY},
        directory, online->len ? g_array_index(online, int, 0) : 0, PERF_FLAG_PID_CGROUP);
    const int cause = errno;

    if (directory >= 0)
        close(directory);
    if (event >= 0) {
        close(event);
        return NULL;
    }
    return cause == ENOENT || cause == EBADF
               ? g_strdup_printf("%s lacks the perf_event controller, which comes with the first "
                                 "controller that is enabled in a cgroup2 hierarchy",
                                 path)
               : g_strdup_printf("perf_event_open says: %s", g_strerror(cause));
}

/* `obstacle` is what rules perf out, or NULL. */
static bool follow_cgroups(struct threads *threads, struct probesd_source *source,
                           const char *obstacle, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *reason = g_strdup(obstacle);

    PROBESD_FOR_EACH (name, ftrace_config(source), "cgroups_to_trace") {
        g_autofree char *path = cgroup_find(name->string, error);

        if (!path || !add_members_of(threads->followed, threads->pids, path, error))
            return false;
        add_outermost(paths, path);
        if (!reason)
            reason = try_perf(path);
    }
    if (!reason) {
        threads->cgroups = g_steal_pointer(&paths);
        return true;
    }
    /* An empty list would let every thread through. */
    if (!threads->followed->len)
        return fail(error, EINVAL,
                    "the cgroup has no threads, and those that join it cannot be followed: %s",
                    reason);
    probesd_log(source, PROBESD_LOG_WARNING,
                "a thread that joins the cgroup will be noticed late, and one that leaves it not "
                "at all: %s",
                reason);
    return true;
}

GArray *threads_list_ignored(const struct threads *threads, const struct probesd_value *config)
{
    GArray *ids = g_array_new(false, false, sizeof(int32_t));

    /* To leave threads out only saves work, so those that cannot be named are recorded. */
    if (!threads->pids || !proc_has_own_pids())
        return ids;
    if (probesd_get_bool(config, "ignore_self"))
        add_threads_of(ids, threads->pids, getpid());
    PROBESD_FOR_EACH (pid, config, "pids_to_ignore")
        add_threads_of(ids, threads->pids, (int32_t)pid->integer);
    return ids;
}

GArray *threads_list_chosen(const struct threads *threads, const struct probesd_value *config)
{
    GArray *ids = g_array_new(false, false, sizeof(int32_t));

    PROBESD_FOR_EACH (pid, config, "pids_to_trace")
        add_threads_of(ids, threads->pids, (int32_t)pid->integer);
    PROBESD_FOR_EACH (name, config, "cgroups_to_trace") {
        g_autofree char *path = cgroup_find(name->string, NULL);

        if (path)
            add_members_of(ids, threads->pids, path, NULL);
    }
    return ids;
}

bool threads_resolve(struct threads *threads, struct probesd_source *source, bool is_borrowed,
                     GError **error)
{
    const struct probesd_value *config = ftrace_config(source);
    const bool wants_command = probesd_get_bool(config, "trace_command_only");
    const bool wants_cgroups = probesd_get(config, "cgroups_to_trace")->count;

    *threads = (struct threads){.followed = g_array_new(false, false, sizeof(int32_t)),
                                .follows_children = wants_command || wants_cgroups ||
                                                    probesd_get(config, "pids_to_trace")->count};
    if (wants_command && !source->command_pid)
        return fail(error, EINVAL, "trace_command_only (-F) needs a command after --");
    if (threads->follows_children && !(threads->pids = pid_map_new(error)))
        return false;
    if (wants_command)
        add_id(threads->followed, threads->pids, source->command_pid);
    if (wants_command && !threads->followed->len)
        return fail(error, EIO, "the command ended before it could be followed");
    PROBESD_FOR_EACH (pid, config, "pids_to_trace")
        if (!follow_process(threads, (int32_t)pid->integer, error))
            return false;
    PROBESD_FOR_EACH (tid, config, "tids_to_trace")
        g_array_append_vals(threads->followed, &(int32_t){(int32_t)tid->integer}, 1);
    if (!threads->pids &&
        (probesd_get_bool(config, "ignore_self") || probesd_get(config, "pids_to_ignore")->count))
        threads->pids = pid_map_new(NULL);
    threads->ignored = threads_list_ignored(threads, config);
    return !wants_cgroups || follow_cgroups(threads, source,
                                            is_borrowed ? "an existing instance is used"
                                            : threads->followed->len ? "pids are chosen as well"
                                                                     : NULL,
                                            error);
}

void threads_clear(struct threads *threads)
{
    g_clear_pointer(&threads->followed, g_array_unref);
    g_clear_pointer(&threads->ignored, g_array_unref);
    g_clear_pointer(&threads->cgroups, g_ptr_array_unref);
    g_clear_pointer(&threads->pids, pid_map_free);
}

static void set_list(struct instance_spec *spec, enum setting_kind kind, const char *file,
                     const GArray *ids, const char *fork_option)
{
    g_autofree char *list = join_ids(ids);

    if (ids->len && fork_option)
        instance_spec_set(spec, kind, fork_option, "1");
    if (ids->len)
        instance_spec_set(spec, kind, file, list);
}

void threads_limit_events(const struct threads *threads, struct instance_spec *spec)
{
    const bool may_follow_forks = threads->follows_children || !threads->followed->len;

    if (threads->cgroups) {
        spec->cgroups = g_ptr_array_ref(threads->cgroups);
        spec->cgroup_threads = g_array_ref(threads->followed);
        return;
    }
    if (!spec->borrowed_name)
        set_list(spec, SETTING_TUNING, "set_event_notrace_pid", threads->ignored,
                 may_follow_forks ? "options/event-fork" : NULL);
    set_list(spec, SETTING_NEEDED, "set_event_pid", threads->followed,
             threads->follows_children ? "options/event-fork" : NULL);
}

bool threads_limit_functions(const struct threads *threads, struct instance_spec *spec,
                             struct probesd_source *source, GError **error)
{
    if (threads->cgroups && !threads->followed->len)
        return fail(error, EINVAL, "function_graph needs a cgroup that has threads at the start");
    if (threads->cgroups)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "function_graph records only the cgroup's present threads and their children");
    set_list(spec, SETTING_NEEDED, "set_ftrace_pid", threads->followed,
             threads->follows_children ? "options/function-fork" : NULL);
    return true;
}
