#include "controller/replay.h"

#include "controller/options.h"
#include "controller/selection.h"
#include "controller/snapshot_facts.h"
#include "controller/translation.h"
#include "readers/snapshot_reader.h"
#include "tracefs/catalog.h"
#include "tracefs/cpus.h"
#include "tracefs/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

struct replay {
    struct probesd_source *source;
    int directory;
    struct page_layout layout;
    GArray *cpus;
    GPtrArray *events;
    bool wants_everything;
    struct table *table;
    struct window window;
    struct snapshot_reader *reader;
};

/* These act in the kernel, so on recorded pages they could only be ignored. */
static bool refuse_live_options(const struct probesd_value *config, GError **error)
{
    static const char *const options[] = {"syscall_events",
                                          "event_filters",
                                          "stack_events",
                                          "tids_to_trace",
                                          "pids_to_trace",
                                          "trace_command_only",
                                          "cpus",
                                          "tracing_cpumask",
                                          "kprobe_events",
                                          "uprobe_events",
                                          "enable_function_graph",
                                          "function_filters",
                                          "function_graph_roots",
                                          "function_graph_max_depth",
                                          "instance_name",
                                          "event_triggers",
                                          "latency_triggers"};

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (probesd_get(config, options[i])->is_set)
            return failure(error, EINVAL, "%s needs a live kernel", options[i]);
    return true;
}

static bool names_events(const struct probesd_value *config)
{
    return probesd_get(config, "ftrace_events")->count ||
           probesd_get(config, "optional_events")->count ||
           probesd_get(config, "atrace_categories")->count;
}

static bool has_pages(const struct replay *replay)
{
    struct stat status;

    for (guint i = 0; i < replay->cpus->len; i++) {
        g_autofree char *path =
            g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", g_array_index(replay->cpus, int, i));

        if (fstatat(replay->directory, path, &status, 0) == 0 && status.st_size > 0)
            return true;
    }
    return false;
}

static bool open_snapshot(struct replay *replay, const char *path, GError **error)
{
    struct statfs filesystem;

    replay->directory = directory_open(AT_FDCWD, path);
    if (replay->directory < 0)
        return failure(error, EIO,
                       "%s; a snapshot is a directory with events/ and per_cpu/, as in tracefs",
                       g_strerror(errno));
    if (fstatfs(replay->directory, &filesystem) == 0 && filesystem.f_type == TRACEFS_MAGIC)
        return failure(error, EINVAL,
                       "it is the live tracefs; read that with preserve_ftrace_buffer");
    if (!refuse_live_options(ftrace_config(replay->source), error) ||
        !page_layout_read(replay->directory, replay->directory, &replay->layout, error))
        return false;
    replay->cpus = cpus_with_buffers(replay->directory);
    if (!has_pages(replay))
        return failure(error, EIO, "it has no pages in per_cpu/cpuN/trace_pipe_raw");

    g_autoptr(GPtrArray) catalog = catalog_of_snapshot(replay->directory);
    if (!(replay->events = select_events(replay->source, catalog, error)))
        return false;
    replay->wants_everything = !names_events(ftrace_config(replay->source));
    if (!replay->wants_everything)
        return replay->events->len || failure(error, EINVAL, "it has no event that was asked for");
    g_ptr_array_extend_and_steal(replay->events, g_steal_pointer(&catalog));
    return replay->events->len || failure(error, EIO, "it has no format files under events/");
}

struct replay *replay_new(struct probesd_source *source, const char *path, GError **error)
{
    struct replay *replay = g_new0(struct replay, 1);

    replay->source = source;
    replay->window = (struct window){0, UINT64_MAX};
    source->host->declare_replay(source);
    if (!open_snapshot(replay, path, error)) {
        g_prefix_error(error, "cannot replay %s: ", path);
        g_clear_pointer(&replay, replay_free);
    }
    return replay;
}

bool replay_setup(struct replay *replay, GError **error)
{
    if (!(replay->table = translation_new(replay->source, replay->layout.long_size, error)))
        return false;
    replay->table->counts_unknown = replay->wants_everything;
    translation_add_events(replay->source, replay->table, replay->directory, replay->events);
    translation_finish(replay->source, replay->table, replay->directory, "kallsyms");
    return true;
}

bool replay_start(struct replay *replay, GError **error)
{
    const struct encoder_setup setup = {.source = replay->source,
                                        .table = replay->table,
                                        .window = &replay->window,
                                        .instructions = best_instructions()};

    write_snapshot_facts(replay->source->writer, replay->directory);
    replay->reader =
        snapshot_reader_start(replay->directory, &replay->layout, replay->cpus, &setup, error);
    return replay->reader != NULL;
}

bool replay_stop(struct replay *replay, GError **error)
{
    /* The threads may be waiting for the output, so only replay_free can wait for them. */
    if (!snapshot_reader_cancel(replay->reader))
        return failure(error, EINTR, "stopped before the end of the snapshot");
    return snapshot_reader_join(g_steal_pointer(&replay->reader)) ||
           failure(error, EIO, "the snapshot holds no event that was asked for and can be decoded");
}

void replay_free(struct replay *replay)
{
    if (replay->reader) {
        snapshot_reader_cancel(replay->reader);
        snapshot_reader_join(replay->reader);
    }
    g_clear_pointer(&replay->table, table_free);
    g_clear_pointer(&replay->events, g_ptr_array_unref);
    g_clear_pointer(&replay->cpus, g_array_unref);
    if (replay->directory >= 0)
        close(replay->directory);
    g_free(replay);
}
