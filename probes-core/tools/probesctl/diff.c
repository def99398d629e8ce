#include "reports/diff/diff.h"
#include "lib/error.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"
#include "tools/probesctl/table_flags.h"

#include <pthread.h>

enum {
    USUAL_CHANGES = 20
};

static const struct flag flags[] = {
    {"by", 0, "GROUP", take_grouping, NULL, "compare each name or cgroup by itself; or none"},
    {"top", 0, "N", take_top, NULL, "how many changes; by default, 20"},
    {0},
};

struct side_run {
    ReportSet *set;
    GError *error;
};

static ReportSet *open_side(struct reading *reading, const char *path, enum grouping grouping,
                            GError **error)
{
    Reader *reader = reading_open(reading, path, error);
    const struct table_options options = {.grouping = grouping, .ignores_ids = true};

    return reader ? report_set_new(reader, &reading->filter, NULL, options) : NULL;
}

static void *run_side(void *data)
{
    struct side_run *run = data;

    report_set_run(run->set, &run->error);
    return NULL;
}

/* The two share nothing but the filter, which they only read. */
static bool run_both(ReportSet *before, ReportSet *after, GError **error)
{
    struct side_run runs[] = {{.set = before}, {.set = after}};
    pthread_t thread;
    const bool has_thread = pthread_create(&thread, NULL, run_side, &runs[1]) == 0;

    run_side(&runs[0]);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        run_side(&runs[1]);
    g_autoptr(GError) first = runs[0].error;
    g_autoptr(GError) second = runs[1].error;
    if (first || second)
        g_propagate_error(error, g_error_copy(first ? first : second));
    return !first && !second;
}

static bool compare(struct reading *reading, void *data, GError **error)
{
    const struct table_options *options = data;
    const char *const *paths = (const char *const *)reading->operands->pdata;

    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        return fail(error, EINVAL, "only one of the two traces can be standard input");
    g_autoptr(ReportSet) before = open_side(reading, paths[0], options->grouping, error);
    g_autoptr(ReportSet) after =
        before ? open_side(reading, paths[1], options->grouping, error) : NULL;
    return after && run_both(before, after, error) &&
           print_diff(before, after, options->row_limit, reading->as_json, reading->printer, error);
}

int run_diff(char **argv, GError **error)
{
    static const struct reading_command command = {
        .name = "diff",
        .usage = "BEFORE AFTER",
        .purpose = "Prints what changed between two traces, by names and for each second, the "
                   "largest first.",
        .json_help = "one JSON object, with times in nanoseconds",
        .flags = flags,
        .run = compare,
        .fewest_operands = 2,
        .most_operands = 2,
    };

    return reading_run(&command, &(struct table_options){.row_limit = USUAL_CHANGES}, argv, error);
}
