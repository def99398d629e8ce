#include "tracefs/inotify_watch.h"

#include <errno.h>
#include <stdalign.h>
#include <stdint.h>
#include <sys/inotify.h>
#include <unistd.h>

struct lookout {
    int directory;
    int inotify;
    int trouble;
    GHashTable *paths; /* by watch descriptor */
    GHashTable *groups;
};

static void watch(struct lookout *lookout, const char *folder, const char *name, uint32_t mask)
{
    if (lookout->inotify < 0)
        return;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *whole = g_strdup_printf("/proc/self/fd/%d/%s", lookout->directory, path);
    const int descriptor = inotify_add_watch(lookout->inotify, whole, mask);

    /* Kernels differ in the files that they have. */
    if (descriptor >= 0)
        g_hash_table_insert(lookout->paths, GINT_TO_POINTER(descriptor), g_steal_pointer(&path));
    else if (errno != ENOENT)
        lookout->trouble = errno;
}

/* An instance has these for all its buffers, and each CPU for its own. */
static void watch_buffer(struct lookout *lookout, const char *folder)
{
    watch(lookout, folder, "trace", IN_MODIFY);
    watch(lookout, folder, "trace_pipe", IN_ACCESS);
    watch(lookout, folder, "buffer_size_kb", IN_MODIFY);
}

struct lookout *lookout_new(int directory)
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
    struct lookout *lookout = g_new(struct lookout, 1);

    lookout->directory = directory;
    lookout->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    lookout->trouble = lookout->inotify < 0 ? errno : 0;
    lookout->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    lookout->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    watch_buffer(lookout, "");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        watch(lookout, "", settings[i], IN_MODIFY);
    return lookout;
}

void lookout_watch_cpu(struct lookout *lookout, int cpu)
{
    g_autofree char *folder = g_strdup_printf("per_cpu/cpu%d", cpu);

    watch_buffer(lookout, folder);
    /* Others' reads could not be told from ours. */
    watch(lookout, folder, "trace_pipe_raw", IN_OPEN);
}

void lookout_watch_event(struct lookout *lookout, const char *event)
{
    g_autofree char *group = g_path_get_dirname(event);

    /* To watch a folder, the kernel visits all that is in it. */
    if (g_hash_table_add(lookout->groups, g_strdup(group)))
        watch(lookout, "events", group, IN_MODIFY);
    watch(lookout, "events", event, IN_MODIFY);
}

int lookout_trouble(const struct lookout *lookout)
{
    return lookout->trouble;
}

static void describe(const struct lookout *lookout, const struct inotify_event *notice,
                     GPtrArray *deeds)
{
    const char *path = g_hash_table_lookup(lookout->paths, GINT_TO_POINTER(notice->wd));
    const char *verb = notice->mask & IN_MODIFY   ? "wrote to"
                       : notice->mask & IN_ACCESS ? "read from"
                       : notice->mask & IN_OPEN   ? "opened"
                                                  : NULL;

    if (path && verb)
        g_ptr_array_add(deeds,
                        g_strconcat(verb, " ", path, notice->len ? "/" : NULL, notice->name, NULL));
}

GPtrArray *lookout_collect(struct lookout *lookout)
{
    GPtrArray *deeds = g_ptr_array_new_with_free_func(g_free);
    alignas(struct inotify_event) char notices[16 * 1024];
    /* One read, so that a busy neighbour cannot hold up the loop. */
    const ssize_t size = read(lookout->inotify, notices, sizeof notices);

    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *notice = (const void *)(notices + at);

        describe(lookout, notice, deeds);
        at += (ssize_t)(sizeof *notice + notice->len);
    }
    return deeds;
}

static gboolean remove_watch(void *descriptor, void *path G_GNUC_UNUSED, void *lookout)
{
    inotify_rm_watch(((const struct lookout *)lookout)->inotify, GPOINTER_TO_INT(descriptor));
    return TRUE;
}

void lookout_stop(struct lookout *lookout)
{
    g_hash_table_foreach_remove(lookout->paths, remove_watch, lookout);
}

void lookout_free(struct lookout *lookout)
{
    if (lookout->inotify >= 0)
        close(lookout->inotify);
    g_hash_table_unref(lookout->paths);
    g_hash_table_unref(lookout->groups);
    g_free(lookout);
}
