#include "replay/replay.h"

#include "config/options.h"
#include "config/selection.h"
#include "formats/translation.h"
#include "replay/event_counts.h"
#include "replay/open_recording.h"
#include "replay/replay_metadata.h"
#include "replay/replay_reader.h"
#include "replay/replay_table.h"

#include <inttypes.h>

struct replay {
    struct probesd_source *source;
    struct recording *recording;
    GPtrArray *events;
    bool wants_everything;
    struct table *table;
    struct copy_ids copy_ids;
    struct window window;
    struct replay_reader *reader;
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
                                          "event_triggers",
                                          "syscall_paths",
                                          "cgroups_to_trace",
                                          "pids_to_ignore",
                                          "spans",
                                          "counters",
                                          "latency_triggers"};

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (probesd_get(config, options[i])->is_set)
            return fail(error, EINVAL, "%s needs a live kernel", options[i]);
    return true;
}

static bool names_events(const struct probesd_value *config)
{
    return probesd_get(config, "ftrace_events")->count ||
           probesd_get(config, "optional_events")->count ||
           probesd_get(config, "atrace_categories")->count;
}

static bool open_recording(struct replay *replay, const char *path, GError **error)
{
    const struct probesd_value *config = ftrace_config(replay->source);
    const struct probesd_value *instance = probesd_get(config, "instance_name");

    replay->recording =
        open_any_recording(replay->source, path, instance->is_set ? instance->string : NULL, error);
    if (!replay->recording || !refuse_live_options(config, error))
        return false;
    const GPtrArray *catalog = replay->recording->catalog;
    if (!(replay->events = select_events(replay->source, catalog, error)))
        return false;
    replay->wants_everything = !names_events(config);
    for (guint i = 0; replay->wants_everything && i < catalog->len; i++)
        g_ptr_array_add(replay->events, g_strdup(catalog->pdata[i]));
    return replay->events->len || fail(error, EINVAL, "it has no event that was asked for");
}

struct replay *replay_new(struct probesd_source *source, const char *path, GError **error)
{
    struct replay *replay = g_new0(struct replay, 1);

    replay->source = source;
    replay->window = (struct window){0, UINT64_MAX};
    source->host->declare_replay(source);
    if (!open_recording(replay, path, error)) {
        g_prefix_error(error, "cannot replay %s: ", path);
        g_clear_pointer(&replay, replay_free);
    }
    return replay;
}

void replay_setup(struct replay *replay)
{
    struct recording *recording = replay->recording;

    replay->table = translation_new(replay->source, recording->layout.long_size);
    replay->table->counts_unknown = replay->wants_everything;
    drop_absent_events(recording, replay->events);
    replay->copy_ids = replay_table_fill(replay->source, replay->table, recording, replay->events);
}

bool replay_start(struct replay *replay, GError **error)
{
    const struct encoder_setup setup = {.source = replay->source,
                                        .table = replay->table,
                                        .window = &replay->window,
                                        .clock = replay_clock_link(replay->recording),
                                        .instructions = best_instructions()};

    write_replay_metadata(replay->source->writer, replay->recording, replay->table);
    replay->reader = replay_reader_start(replay->recording, &replay->copy_ids, &setup, error);
    return replay->reader != NULL;
}

void replay_describe(struct replay *replay)
{
    if (replay->reader)
        write_replay_machine(replay->source->writer, replay->recording, replay->table);
}

bool replay_stop(struct replay *replay, GError **error)
{
    const char *noun = recording_noun(replay->recording);

    /* The threads may be waiting for the output, so only replay_free can wait for them. */
    if (!replay_reader_cancel(replay->reader))
        return fail(error, EINTR, "stopped before the end of the %s", noun);
    const struct replay_totals totals = replay_reader_join(g_steal_pointer(&replay->reader));
    if (totals.copies)
        probesd_log(replay->source, PROBESD_LOG_WARNING,
                    "several instances recorded the same kinds of event; Perfetto draws its tracks "
                    "from the fullest, and lists the others' %" PRIu64
                    " as plain events; -B NAME converts one instance alone",
                    totals.copies);
    return totals.events ||
           fail(error, EIO, "the %s holds no event that was asked for and can be decoded", noun);
}

void replay_free(struct replay *replay)
{
    if (replay->reader) {
        replay_reader_cancel(replay->reader);
        replay_reader_join(replay->reader);
    }
    g_free(replay->copy_ids.of);
    g_clear_pointer(&replay->table, translation_table_free);
    g_clear_pointer(&replay->events, g_ptr_array_unref);
    g_clear_pointer(&replay->recording, recording_free);
    g_free(replay);
}
