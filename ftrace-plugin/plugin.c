/* linux.ftrace: the kernel's trace events, live or from a snapshot. */
#include "config/options.h"
#include "config/selection.h"
#include "control/live.h"
#include "control/muxer.h"
#include "formats/field_list.h"
#include "formats/format_file.h"
#include "lib/tracefs.h"
#include "replay/replay.h"
#include "tracefs/catalog.h"
#include "tracefs/leftovers.h"

#include <unistd.h>

/* One of the two. */
struct ftrace {
    struct live *live;
    struct replay *replay;
};

static int result_of(struct probesd_source *source, const GError *error)
{
    return error ? probesd_fail(source, -error->code, "%s", error->message) : 0;
}

static int check(struct probesd_source *source, void *state)
{
    struct ftrace *ftrace = state;
    g_autoptr(GError) error = NULL;

    if (is_replay(source))
        ftrace->replay =
            replay_new(source, probesd_get_string(ftrace_config(source), "replay"), &error);
    else
        ftrace->live = live_new(source, &error);
    return result_of(source, error);
}

static int setup(struct probesd_source *source, void *state)
{
    const struct ftrace *ftrace = state;
    g_autoptr(GError) error = NULL;

    if (ftrace->replay)
        replay_setup(ftrace->replay);
    else
        live_setup(ftrace->live, &error);
    return result_of(source, error);
}

static int start(struct probesd_source *source, void *state)
{
    const struct ftrace *ftrace = state;
    g_autoptr(GError) error = NULL;

    /* The statistics and names that the event loop writes are no events. */
    probesd_count_events(source->writer, 0, 0);
    if (ftrace->replay)
        replay_start(ftrace->replay, &error);
    else
        live_start(ftrace->live, &error);
    return result_of(source, error);
}

static int flush(struct probesd_source *source G_GNUC_UNUSED, void *state, uint64_t ticket)
{
    const struct ftrace *ftrace = state;

    if (ftrace->replay)
        return 0;
    live_flush(ftrace->live, ticket);
    return PROBESD_PENDING;
}

static void clear_state(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    const struct ftrace *ftrace = state;

    if (ftrace->live)
        live_describe(ftrace->live);
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket)
{
    const struct ftrace *ftrace = state;
    g_autoptr(GError) error = NULL;

    if (ftrace->live) {
        live_stop(ftrace->live, ticket);
        return PROBESD_PENDING;
    }
    replay_stop(ftrace->replay, &error);
    return result_of(source, error);
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct ftrace *ftrace = state;

    g_clear_pointer(&ftrace->live, live_free);
    g_clear_pointer(&ftrace->replay, replay_free);
}

static bool list_fields(struct probesd_source *source, int tracefs, const char *event,
                        KernelEnums *enums, GError **error)
{
    g_autoptr(Format) format = format_from_file(tracefs, event, enums, error);
    g_auto(GStrv) lines = format ? field_list_lines(format) : NULL;

    for (char **line = lines; line && *line; line++)
        probesd_log(source, PROBESD_LOG_RESULT, "%s", *line);
    return format != NULL;
}

static void list_events(struct probesd_source *source, int tracefs, const char *glob,
                        bool with_fields, GError **error)
{
    g_autoptr(GPtrArray) catalog = catalog_of_kernel(tracefs, error);

    if (!catalog)
        return;
    g_autoptr(GPtrArray) matches =
        *glob ? match_or_suggest(source, catalog, glob, "in this kernel", error)
              : g_ptr_array_ref(catalog);
    g_autoptr(KernelEnums) enums = kernel_enums_new(tracefs);

    for (guint i = 0; matches && i < matches->len; i++) {
        probesd_log(source, PROBESD_LOG_RESULT, "%s", (const char *)matches->pdata[i]);
        if (with_fields && !list_fields(source, tracefs, matches->pdata[i], enums, error))
            return;
    }
}

static void reset(struct probesd_source *source, int tracefs, GError **error)
{
    g_autoptr(GPtrArray) report = g_ptr_array_new_with_free_func(g_free);

    if (!remove_leftovers(tracefs, report))
        fail(error, EBUSY, "some leftovers remain; close their files and try again");
    for (guint i = 0; i < report->len; i++)
        probesd_log(source, PROBESD_LOG_RESULT, "%s", (const char *)report->pdata[i]);
}

static int act(struct probesd_source *source, void *state G_GNUC_UNUSED, const char *action,
               const char *argument)
{
    const bool is_reset = strcmp(action, "reset") == 0;
    const bool with_fields = strcmp(action, "describe-events") == 0;
    g_autoptr(GError) error = NULL;

    if (strcmp(action, "keep-warm") == 0)
        muxer_enable_cache();
    if (strcmp(action, "settle") == 0)
        muxer_disable_unused_events();
    if (strcmp(action, "cool-down") == 0)
        muxer_free_unused(&error);
    if (!is_reset && !with_fields && strcmp(action, "list-events") != 0)
        return result_of(source, error);
    const int tracefs = tracefs_open("", is_reset ? TRACEFS_TO_RECORD : TRACEFS_TO_READ, &error);
    if (tracefs < 0)
        return result_of(source, error);
    if (is_reset)
        reset(source, tracefs, &error);
    else
        list_events(source, tracefs, argument, with_fields, &error);
    close(tracefs);
    return result_of(source, error);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.ftrace",
    .help = "The kernel's tracepoints, markers, probes and function calls",
    .options = ftrace_options,
    .state_size = sizeof(struct ftrace),
    .flags = PROBESD_ESSENTIAL,
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .setup = setup,
    .start = start,
    .flush = flush,
    .clear_state = clear_state,
    .stop = stop,
    .destroy = destroy,
    .action = act,
};
