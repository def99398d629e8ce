#include "tools/probesctl/read_trace.h"

#include "lib/error.h"
#include "lib/log.h"
#include "reports/dump/dump.h"
#include "reports/summary/summary.h"
#include "tools/common/flag.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    USUAL_TOP = 10,
    LARGEST_TOP = 1000000,
};

struct request {
    const char *path;
    bool as_json;
    bool wants_help;
    struct filter filter;
    guint64 top;
};

struct reading_verb {
    const char *name;
    const char *purpose;
    const struct flag *flags;
    bool (*print)(struct request *request, OrderedReader *reader, struct printer *printer,
                  GError **error);
};

static bool take_flag(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct request *request = data;
    struct filter *filter = &request->filter;

    if (flag->letter == 'e')
        return filter_add_events(filter, argument, error);
    if (flag->letter == 'P')
        return filter_add_pids(filter, argument, error);
    if (flag->letter == 'M')
        return filter_add_cpus(filter, argument, error);
    if (strcmp(flag->name, "from") == 0)
        return filter_parse_time(argument, &filter->from, error);
    if (strcmp(flag->name, "to") == 0)
        return filter_parse_time(argument, &filter->to, error);
    if (strcmp(flag->name, "top") == 0)
        return g_ascii_string_to_unsigned(argument, 10, 1, LARGEST_TOP, &request->top, NULL) ||
               fail(error, EINVAL, "--top takes a number from 1 to %d, not \"%s\"", LARGEST_TOP,
                    argument);
    request->as_json |= strcmp(flag->name, "json") == 0;
    request->wants_help |= flag->letter == 'h';
    return true;
}

static const struct flag dump_flags[] = {
    {"json", 0, NULL, take_flag, NULL, "a JSON object on each line"},
    {"event", 'e', "GROUP/EVENT", take_flag, NULL,
     "only these: names, groups, globs or track/NAME"},
    {"pid", 'P', "PID", take_flag, NULL, "only events by or about these tasks"},
    {"cpu", 'M', "0-3,8", take_flag, NULL, "only these CPUs"},
    {"from", 0, "TIME", take_flag, NULL, "seconds as shown, or +20ms from the start"},
    {"to", 0, "TIME", take_flag, NULL, "likewise"},
    {"help", 'h', NULL, take_flag, NULL, NULL},
    {"socket", 0, "SOCKET", take_flag, NULL, NULL}, /* for aliases that always give it */
    {0},
};

static const struct flag summary_flags[] = {
    {"json", 0, NULL, take_flag, NULL, "one JSON object, with times in nanoseconds"},
    {"top", 0, "N", take_flag, NULL, "how many threads and wake-ups; by default, 10"},
    {"help", 'h', NULL, take_flag, NULL, NULL},
    {"socket", 0, "SOCKET", take_flag, NULL, NULL},
    {0},
};

static bool parse(struct request *request, const struct reading_verb *verb, char **argv,
                  GError **error)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    const struct filter *filter = &request->filter;
    char **rest;

    if (!flags_parse(&(struct flag_group){verb->flags, request}, 1, argv, operands, &rest, error))
        return false;
    while (rest && *rest)
        g_ptr_array_add(operands, *rest++);
    if (request->wants_help)
        return true;
    if (operands->len != 1)
        return fail(error, EINVAL, "%s takes one file, or - for standard input%s", verb->name,
                    operands->len && filter->patterns->len ? "; put quotes around a glob" : "");
    request->path = operands->pdata[0];
    return filter->from.is_relative != filter->to.is_relative ||
           filter->from.time <= filter->to.time || fail(error, EINVAL, "--from is later than --to");
}

/* A cut is no failure, since a recording that is killed or still going on has one. */
static bool report_faults(const OrderedReader *reader, GError **error)
{
    const char *name = ordered_reader_name(reader);
    const struct survey *survey = ordered_reader_survey(reader);
    const struct reading_faults *faults = ordered_reader_faults(reader);

    if (survey->scan.ending == FRAME_CUT)
        log_message("%s is cut in the middle of a packet; its first %" PRIu64 " bytes were read",
                    name, survey->scan.size);
    if (survey->sdk_events)
        log_message("left out %" PRIu64 " track events in the form of Perfetto's SDK",
                    survey->sdk_events);
    if (faults->misordered_records)
        log_message("%" PRIu64 " events are out of order, because time goes back within a CPU",
                    faults->misordered_records);
    if (survey->scan.ending == FRAME_FOREIGN)
        return fail(error, EIO,
                    "%s is damaged after %" PRIu64 " bytes, or has a packet over %d MiB there; the "
                    "rest was not read",
                    name, survey->scan.size, LARGEST_PACKET >> 20);
    return (!survey->scan.unreadable_packets && !faults->unreadable_events) ||
           fail(error, EIO, "%" PRIu64 " packets and %" PRIu64 " events of %s cannot be read",
                survey->scan.unreadable_packets, faults->unreadable_events, name);
}

static bool read_trace(struct request *request, const struct reading_verb *verb, GError **error)
{
    g_autoptr(OrderedReader) reader = ordered_reader_open(request->path, error);

    if (!reader)
        return false;
    signal(SIGPIPE, SIG_IGN);
    struct printer *printer = printer_new(STDOUT_FILENO);
    const bool is_read = verb->print(request, reader, printer, error);
    printer_flush(printer);
    const bool has_audience = !printer->failure;
    return printer_finish(printer, is_read ? error : NULL) && is_read &&
           (!has_audience || report_faults(reader, error));
}

static int run(const struct reading_verb *verb, char **argv, GError **error)
{
    struct request request = {.top = USUAL_TOP};

    filter_init(&request.filter);
    bool is_done = parse(&request, verb, argv, error);
    if (is_done && request.wants_help) {
        printf("Usage: probesctl %s [OPTION]... FILE|-\n%s\n\n", verb->name, verb->purpose);
        flags_explain(verb->flags);
    } else if (is_done) {
        is_done = read_trace(&request, verb, error);
    }
    filter_clear(&request.filter);
    return is_done ? STATUS_DONE : STATUS_FAILED;
}

static bool print_dump(struct request *request, OrderedReader *reader, struct printer *printer,
                       GError **error)
{
    return dump_trace(reader, &request->filter, request->as_json, printer, error);
}

static bool print_summary(struct request *request, OrderedReader *reader, struct printer *printer,
                          GError **error)
{
    g_autoptr(Summary) summary = summary_new(reader, (size_t)request->top, error);

    if (!summary)
        return false;
    g_autofree char *text =
        request->as_json ? summary_as_json(summary) : summary_as_text(summary, request->path);
    printer_add(printer, text);
    return true;
}

int run_dump(char **argv, GError **error)
{
    static const struct reading_verb verb = {
        "dump", "Prints a trace's events in the order of time. -e, -P and -M take lists.",
        dump_flags, print_dump};

    return run(&verb, argv, error);
}

int run_summary(char **argv, GError **error)
{
    static const struct reading_verb verb = {
        "summary", "Prints what a trace holds and lost, and which threads ran and waited.",
        summary_flags, print_summary};

    return run(&verb, argv, error);
}
