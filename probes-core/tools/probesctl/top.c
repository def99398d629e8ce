#include "reports/top/top.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"
#include "tools/probesctl/table_flags.h"

#include <unistd.h>

static const struct flag flags[] = {
    {"by", 0, "GROUP", take_grouping, NULL,
     "rows for each thread, process, name or cgroup; or none"},
    {0},
};

static bool show_stream(struct filter *filter, enum grouping grouping, GError **error)
{
    struct recent_packets *recent = recent_packets_new();
    const struct reader_input input = {.name = "standard input",
                                       .fd = STDIN_FILENO,
                                       .on_packet = recent_packets_add,
                                       .data = recent};
    Reader *reader = reader_open_input(&input, error);
    const bool is_shown = reader && show_top(reader, filter, grouping, recent, error);

    g_clear_pointer(&reader, reader_free);
    recent_packets_free(recent);
    return is_shown;
}

static bool show(struct reading *reading, void *data, GError **error)
{
    const enum grouping grouping = ((const struct table_options *)data)->grouping;
    const char *path = reading->operands->pdata[0];

    if (strcmp(path, "-") == 0 && lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && !isatty(STDIN_FILENO))
        return show_stream(&reading->filter, grouping, error);
    Reader *reader = reading_open(reading, path, error);
    return reader && show_top(reader, &reading->filter, grouping, NULL, error);
}

int run_top(char **argv, GError **error)
{
    static const struct reading_command command = {
        .name = "top",
        .purpose = "Shows the reports' tables on a full screen: a stream's for each second, or a "
                   "whole file's.\n"
                   "probesd --top records and shows in one command.",
        .flags = flags,
        .run = show,
    };

    return reading_run(&command, &(struct table_options){0}, argv, error);
}
