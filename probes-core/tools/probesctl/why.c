#include "lib/error.h"
#include "reports/json.h"
#include "reports/why/why_views.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/reading.h"

static bool take_flag(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct why_question *question = data;

    if (flag->argument)
        question->span = argument;
    else
        question->wants_whole = true;
    return !(question->span && question->wants_whole) ||
           fail(error, EINVAL, "give --span or --whole, not both");
}

static const struct flag flags[] = {
    {"whole", 0, NULL, take_flag, NULL, "its whole life, and the critical path of what it started"},
    {"span", 0, "NAME", take_flag, NULL, "the longest probed call, marker or slice of this name"},
    {0},
};

static bool answer(struct reading *reading, void *question, GError **error)
{
    Reader *reader = reading_open(reading, reading->operands->pdata[0], error);
    g_autoptr(Analysis) analysis = reader ? analysis_new(reader, &reading->filter) : NULL;
    g_autoptr(Why) why =
        analysis ? why_new(analysis, *(const struct why_question *)question, error) : NULL;

    if (why && reading->as_json)
        print_json(reading->printer, why_as_json(why));
    else if (why)
        print_text(reading->printer, why_as_text(why));
    return why != NULL;
}

int run_why(char **argv, GError **error)
{
    static const struct reading_command command = {
        .name = "why",
        .purpose = "Explains a thread's worst stall, or the stretch that the options name, down to "
                   "its cause.\n"
                   "Choose the thread with --comm or -P, and record with probesd --preset why.",
        .json_help = "one JSON object, with times in nanoseconds",
        .flags = flags,
        .run = answer,
    };

    return reading_run(&command, &(struct why_question){0}, argv, error);
}
