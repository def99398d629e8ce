#include "reports/summary/summary.h"
#include "reports/json.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"
#include "tools/probesctl/table_flags.h"

enum {
    USUAL_TOP = 10
};

static const struct flag flags[] = {
    {"top", 0, "N", take_top, NULL, "how many threads and wake-ups; by default, 10"},
    {0},
};

static bool summarize(struct reading *reading, void *data, GError **error)
{
    const struct table_options *options = data;
    const char *path = reading->operands->pdata[0];
    Reader *reader = reading_open(reading, path, error);
    g_autoptr(Analysis) analysis = reader ? analysis_new(reader, &reading->filter) : NULL;
    g_autoptr(Summary) summary = analysis ? summary_new(analysis, options->row_limit, error) : NULL;

    if (summary && reading->as_json)
        print_json(reading->printer, summary_as_json(summary));
    else if (summary)
        print_text(reading->printer, summary_as_text(summary, path));
    return summary != NULL;
}

int run_summary(char **argv, GError **error)
{
    static const struct reading_command command = {
        .name = "summary",
        .purpose = "Prints what a trace holds and lost, and which threads ran and waited.",
        .json_help = "one JSON object, with times in nanoseconds",
        .flags = flags,
        .run = summarize,
    };

    return reading_run(&command, &(struct table_options){.row_limit = USUAL_TOP}, argv, error);
}
