#include "reports/dump/dump.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"

static bool take_events(void *choice, const struct flag *flag G_GNUC_UNUSED, const char *argument,
                        GError **error)
{
    return event_choice_add(choice, argument, error);
}

static bool print_dump(struct reading *reading, void *choice, GError **error)
{
    const struct dump_options options = {&reading->filter, choice, reading->as_json};
    Reader *reader = reading_open(reading, reading->operands->pdata[0], error);

    return reader && dump_trace(reader, &options, reading->printer, error);
}

int run_dump(char **argv, GError **error)
{
    static const struct flag flags[] = {
        {"event", 'e', "GROUP/EVENT", take_events, NULL,
         "only these: names, groups, globs or track/NAME"},
        {0},
    };
    static const struct reading_command command = {
        .name = "dump",
        .purpose = "Prints a trace's events in the order of time. The filters take lists.",
        .json_help = "a JSON object on each line",
        .flags = flags,
        .run = print_dump};
    g_autoptr(EventChoice) choice = event_choice_new();

    return reading_run(&command, choice, argv, error);
}
