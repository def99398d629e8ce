#include "lib/error.h"
#include "lib/nearest.h"
#include "reports/kinds/kinds.h"
#include "reports/report_set.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"
#include "tools/probesctl/table_flags.h"

#include <unistd.h>

enum {
    USUAL_ROWS = 15,
    USUAL_WORST = 5,
    USUAL_JSON_ROWS = 1000,
    USUAL_JSON_WORST = 10,
};

static const struct flag flags[] = {
    {"by", 0, "GROUP", take_grouping, NULL,
     "rows for each thread, process, name or cgroup; or none"},
    {"top", 0, "N", take_top, NULL, "how many rows and worst cases"},
    {0},
};

static const struct report_kind *find_kind(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct report_kind *const *kind = report_kinds; *kind; kind++) {
        if (spells_name(name, (*kind)->name))
            return *kind;
        g_ptr_array_add(names, (void *)(*kind)->name);
    }
    g_autofree char *hint = suggest_name(name, names, "see probesctl report --help");
    fail(error, EINVAL, "unknown report \"%s\"%s", name, hint);
    return NULL;
}

static bool print_reports(struct reading *reading, void *data, GError **error)
{
    struct table_options *options = data;
    const char *first = reading->operands->pdata[0];
    const char *path = reading->operands->pdata[reading->operands->len - 1];
    const struct report_kind *kind = reading->operands->len > 1 ? find_kind(first, error) : NULL;

    if (reading->operands->len == 1 && find_kind(first, NULL) && access(first, F_OK) != 0)
        return fail(error, EINVAL, "report %s takes one file, or - for standard input", first);
    if (!options->row_limit) {
        options->row_limit = reading->as_json ? USUAL_JSON_ROWS : USUAL_ROWS;
        options->worst_limit = reading->as_json ? USUAL_JSON_WORST : USUAL_WORST;
    }
    Reader *reader = *error ? NULL : reading_open(reading, path, error);
    g_autoptr(ReportSet) set =
        reader ? report_set_new(reader, &reading->filter, kind, *options) : NULL;
    if (!set || !report_set_run(set, error) || !report_set_check(set, error))
        return false;
    if (reading->as_json)
        print_json(reading->printer, report_set_as_json(set));
    else
        print_text(reading->printer, report_set_as_text(set));
    return true;
}

int run_report(char **argv, GError **error)
{
    g_autoptr(GString) purpose =
        g_string_new("Prints one report or, without KIND, all that the trace supports.\n");

    for (const struct report_kind *const *kind = report_kinds; *kind; kind++)
        g_string_append_printf(purpose, "\n  %-10s %s", (*kind)->name, (*kind)->purpose);
    const struct reading_command command = {
        .name = "report",
        .usage = "[KIND] FILE|-",
        .purpose = purpose->str,
        .json_help = "one JSON object, with times in nanoseconds",
        .flags = flags,
        .run = print_reports,
        .fewest_operands = 1,
        .most_operands = 2,
    };
    return reading_run(&command, &(struct table_options){0}, argv, error);
}
