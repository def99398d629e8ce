/* A trace, through the reader with each reading command behind it. The input is a byte of choices,
 * and then the file. */
#include "reports/diff/diff.h"
#include "reports/dump/dump.h"
#include "reports/flame/formats.h"
#include "reports/json.h"
#include "reports/summary/summary.h"
#include "reports/why/why_views.h"
#include "slow/fuzz/target.h"

#include <jansson.h>
#include <unistd.h>

#define TRACE "trace.pftrace"
#define HALF "half.pftrace"
#define OUTPUT "output"

enum {
    IN_JSON = 1 << 0,
    VARIANT = 1 << 1,
    WITH_FILTER = 1 << 2,
    AS_STREAM = 1 << 3,
    COMMAND = 1 << 4, /* times its index */
};

enum {
    ROWS = 3
};

static int trace_fd;
static int half_fd;
static int output_fd;

static void prepare(void)
{
    trace_fd = memory_file_new(TRACE);
    half_fd = memory_file_new(HALF);
    output_fd = memory_file_new(OUTPUT);
}

/* Whatever a trace holds, a terminal gets only text. */
static void check_text(const char *text, size_t size)
{
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_assert_true(*at == '\n' || !g_unichar_iscntrl(g_utf8_get_char(at)));
}

static void check_json(const char *text, size_t size)
{
    for (json_error_t problem; strspn(text, "\n") < size; text += problem.position) {
        json_t *json =
            json_loadb(text, size,
                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);

        /* JSON allows this, and jansson does not. */
        if (!json && json_error_code(&problem) == json_error_null_byte_in_key)
            return;
        if (!json)
            g_error("%s, in %.2000s", problem.text, text);
        json_decref(json);
        size -= (size_t)problem.position;
    }
}

struct reading {
    Reader *reader;
    struct filter *filter;
    uint8_t choices;
    struct printer *printer;
    GError **error;
};

static void dump(const struct reading *reading)
{
    g_autoptr(EventChoice) events = event_choice_new();

    if (reading->choices & WITH_FILTER)
        g_assert_true(event_choice_add(events, "sched,print,track/*,read,perf", NULL));
    dump_trace(reading->reader,
               &(struct dump_options){reading->filter, events, reading->choices & IN_JSON},
               reading->printer, reading->error);
}

/* It takes `text`. */
static void add_text(const struct reading *reading, char *text)
{
    printer_add(reading->printer, text);
    g_free(text);
}

static void summarize(const struct reading *reading)
{
    g_autoptr(Analysis) analysis = analysis_new(reading->reader, reading->filter);
    g_autoptr(Summary) summary = summary_new(analysis, ROWS, reading->error);

    if (summary && reading->choices & IN_JSON)
        print_json(reading->printer, summary_as_json(summary));
    else if (summary)
        add_text(reading, summary_as_text(summary, TRACE));
}

static void report(const struct reading *reading)
{
    const struct table_options options = {.grouping = reading->choices & VARIANT ? GROUP_BY_CGROUP
                                                                                 : GROUP_AS_USUAL,
                                          .row_limit = ROWS,
                                          .worst_limit = ROWS};
    g_autoptr(ReportSet) set = report_set_new(reading->reader, reading->filter, NULL, options);

    if (!report_set_run(set, reading->error) || !report_set_check(set, reading->error))
        return;
    if (reading->choices & IN_JSON)
        print_json(reading->printer, report_set_as_json(set));
    else
        add_text(reading, report_set_as_text(set));
}

/* The other trace is the first half of this one. */
static void diff(const struct reading *reading)
{
    const struct table_options options = {.ignores_ids = true};
    g_autoptr(Reader) half = reader_open(HALF, NULL);
    g_autoptr(ReportSet) before =
        half ? report_set_new(half, reading->filter, NULL, options) : NULL;
    g_autoptr(ReportSet) after = report_set_new(reading->reader, reading->filter, NULL, options);

    if (before && report_set_run(before, reading->error) && report_set_run(after, reading->error))
        print_diff(before, after, ROWS, reading->choices & IN_JSON, reading->printer,
                   reading->error);
}

static void ask_why(const struct reading *reading, struct why_question question)
{
    g_autoptr(Analysis) analysis = analysis_new(reading->reader, reading->filter);
    g_autoptr(Why) why = why_new(analysis, question, reading->error);

    if (why && reading->choices & IN_JSON)
        print_json(reading->printer, why_as_json(why));
    else if (why)
        add_text(reading, why_as_text(why));
}

static void explain_thread(const struct reading *reading)
{
    ask_why(reading, (struct why_question){.wants_whole = reading->choices & VARIANT});
}

static void explain_span(const struct reading *reading)
{
    ask_why(reading, (struct why_question){.span = "*"});
}

static void draw(const struct reading *reading, enum profile_kind kind)
{
    g_autoptr(Analysis) analysis = analysis_new(reading->reader, reading->filter);
    g_autoptr(Profile) profile = profile_new(analysis, kind, reading->error);

    if (!profile)
        return;
    const Profile *before = reading->choices & IN_JSON ? profile : NULL;
    g_autoptr(GString) folded = profile_as_folded(profile, before);
    g_autoptr(GString) picture = profile_as_svg(profile, before);
    g_string_free(profile_as_pprof(profile, before), true);
    check_text(folded->str, folded->len);
    g_assert_true(g_utf8_validate_len(picture->str, picture->len, NULL));
}

static void draw_running(const struct reading *reading)
{
    draw(reading, reading->choices & VARIANT ? PROFILE_EVENTS : PROFILE_CPU);
}

static void draw_blocked(const struct reading *reading)
{
    draw(reading, reading->choices & VARIANT ? PROFILE_WAKERS : PROFILE_OFF_CPU);
}

static void print(Reader *reader, uint8_t choices)
{
    static void (*const commands[])(const struct reading *) = {
        dump, summarize, report, diff, explain_thread, explain_span, draw_running, draw_blocked};
    struct printer *printer = printer_new(output_fd);
    g_autoptr(GError) error = NULL;
    struct filter filter;

    filter_init(&filter);
    if (choices & WITH_FILTER)
        g_assert_true(filter_add_pids(&filter, "0,1,7,100", NULL) &&
                      filter_parse_time("+1us", &filter.from, NULL));
    g_assert_true(ftruncate(output_fd, 0) == 0 && lseek(output_fd, 0, SEEK_SET) == 0);
    commands[choices / COMMAND % G_N_ELEMENTS(commands)](
        &(struct reading){reader, &filter, choices, printer, &error});
    g_assert_true(printer_finish(printer, NULL));
    filter_clear(&filter);
}

static void run(struct input whole)
{
    struct input trace = whole;
    const uint8_t choices = input_take_byte(&trace);
    const bool is_stream = choices & AS_STREAM;
    g_autofree char *text = NULL;
    gsize size;

    /* A file that is not at its start is read as a stream. */
    memory_file_set(trace_fd, is_stream ? whole : trace);
    memory_file_set(half_fd, (struct input){trace.bytes, trace.size / 2});
    g_assert_true(lseek(trace_fd, is_stream, SEEK_SET) >= 0);
    g_autoptr(Reader) reader =
        reader_open_input(&(struct reader_input){.name = TRACE, .fd = trace_fd}, NULL);
    if (!reader)
        return;
    print(reader, choices);
    g_assert_true(g_file_get_contents(OUTPUT, &text, &size, NULL));
    check_text(text, size);
    if (choices & IN_JSON)
        check_json(text, size);
}

const struct fuzz_target trace_target = {"trace", prepare, run};
