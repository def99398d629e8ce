#include "tracefs/inotify_watch.h"

#include <errno.h>
#include <stdalign.h>
#include <stdint.h>
#include <sys/inotify.h>
#include <unistd.h>

struct inotify_watch {
    int directory;
    int inotify;
    int cause;
    GHashTable *paths; /* by watch descriptor */
    GHashTable *groups;
};

static void add(struct inotify_watch *watch, const char *folder, const char *name, uint32_t mask)
{
    if (watch->inotify < 0)
        return;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *whole = g_strdup_printf("/proc/self/fd/%d/%s", watch->directory, path);
    const int descriptor = inotify_add_watch(watch->inotify, whole, mask);

    /* Kernels differ in the files that they have. */
    if (descriptor >= 0)
        g_hash_table_insert(watch->paths, GINT_TO_POINTER(descriptor), g_steal_pointer(&path));
    else if (errno != ENOENT)
        watch->cause = errno;
}

/* An instance has these for all its buffers, and each CPU for its own. */
static void add_buffer(struct inotify_watch *watch, const char *folder)
{
    add(watch, folder, "trace", IN_MODIFY);
    add(watch, folder, "trace_pipe", IN_ACCESS);
    add(watch, folder, "buffer_size_kb", IN_MODIFY);
}

struct inotify_watch *inotify_watch_new(int directory)
{
    static const char *const settings[] = {"buffer_subbuf_size_kb",
                                           "events",
                                           "free_buffer",
                                           "max_graph_depth",
                                           "options/copy_trace_marker",
                                           "options/markers",
                                           "set_event",
                                           "set_event_notrace_pid",
                                           "set_event_pid",
                                           "set_ftrace_filter",
                                           "set_ftrace_notrace",
                                           "set_ftrace_pid",
                                           "set_graph_function",
                                           "set_graph_notrace",
                                           "snapshot",
                                           "trace_clock",
                                           "tracing_cpumask",
                                           "tracing_on"};
    struct inotify_watch *watch = g_new(struct inotify_watch, 1);

    watch->directory = directory;
    watch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    watch->cause = watch->inotify < 0 ? errno : 0;
    watch->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    watch->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_buffer(watch, "");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        add(watch, "", settings[i], IN_MODIFY);
    return watch;
}

void inotify_watch_add_cpu(struct inotify_watch *watch, int cpu)
{
    g_autofree char *folder = g_strdup_printf("per_cpu/cpu%d", cpu);

    add_buffer(watch, folder);
    /* Others' reads could not be reported from ours. */
    add(watch, folder, "trace_pipe_raw", IN_OPEN);
}

void inotify_watch_add_event(struct inotify_watch *watch, const char *event)
{
    g_autofree char *group = g_path_get_dirname(event);

    /* To watch a folder, the kernel visits all that is in it. */
    if (g_hash_table_add(watch->groups, g_strdup(group)))
        add(watch, "events", group, IN_MODIFY);
    add(watch, "events", event, IN_MODIFY);
}

int inotify_watch_error(const struct inotify_watch *watch)
{
    return watch->cause;
}

static void describe(const struct inotify_watch *watch, const struct inotify_event *notice,
                     GPtrArray *accesses)
{
    const char *path = g_hash_table_lookup(watch->paths, GINT_TO_POINTER(notice->wd));
    const char *verb = notice->mask & IN_MODIFY   ? "wrote to"
                       : notice->mask & IN_ACCESS ? "read from"
                       : notice->mask & IN_OPEN   ? "opened"
                                                  : NULL;

    if (path && verb)
        g_ptr_array_add(accesses,
                        g_strconcat(verb, " ", path, notice->len ? "/" : NULL, notice->name, NULL));
}

GPtrArray *inotify_watch_collect(struct inotify_watch *watch)
{
    GPtrArray *accesses = g_ptr_array_new_with_free_func(g_free);
    alignas(struct inotify_event) char notices[16 * 1024];
    /* One read, so that a busy neighbour cannot hold up the loop. */
    const ssize_t size = read(watch->inotify, notices, sizeof notices);

    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *notice = (const void *)(notices + at);

        describe(watch, notice, accesses);
        at += (ssize_t)(sizeof *notice + notice->len);
    }
    return accesses;
}

static gboolean remove_watch(void *descriptor, void *path G_GNUC_UNUSED, void *watch)
{
    inotify_rm_watch(((const struct inotify_watch *)watch)->inotify, GPOINTER_TO_INT(descriptor));
    return TRUE;
}

void inotify_watch_stop(struct inotify_watch *watch)
{
    g_hash_table_foreach_remove(watch->paths, remove_watch, watch);
}

void inotify_watch_free(struct inotify_watch *watch)
{
    if (watch->inotify >= 0)
        close(watch->inotify);
    g_hash_table_unref(watch->paths);
    g_hash_table_unref(watch->groups);
    g_free(watch);
}
