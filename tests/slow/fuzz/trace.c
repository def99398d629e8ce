/* A trace, through the reader with dump and summary behind it. The input is a byte of choices, and
 * then the file. */
#include "reports/dump/dump.h"
#include "reports/json.h"
#include "reports/summary/summary.h"
#include "slow/fuzz/target.h"

#include <jansson.h>
#include <unistd.h>

#define TRACE "trace.pftrace"
#define OUTPUT "output"

enum {
    IN_JSON = 1 << 0,
    AS_SUMMARY = 1 << 1,
    WITH_FILTER = 1 << 2,
    AS_STREAM = 1 << 3,
};

static int trace_fd;
static int output_fd;

static void prepare(void)
{
    trace_fd = memory_file_new(TRACE);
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

static void dump(Reader *reader, struct filter *filter, uint8_t choices, struct printer *printer)
{
    g_autoptr(EventChoice) events = event_choice_new();
    g_autoptr(GError) error = NULL;

    if (choices & WITH_FILTER)
        g_assert_true(event_choice_add(events, "sched,print,track/*,read,perf", NULL));
    dump_trace(reader, &(struct dump_options){filter, events, choices & IN_JSON}, printer, &error);
}

static void summarize(Reader *reader, struct filter *filter, uint8_t choices,
                      struct printer *printer)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Analysis) analysis = analysis_new(reader, filter);
    g_autoptr(Summary) summary = summary_new(analysis, 3, &error);
    g_autofree char *text =
        summary && !(choices & IN_JSON) ? summary_as_text(summary, TRACE) : NULL;

    if (text)
        printer_add(printer, text);
    else if (summary)
        print_json(printer, summary_as_json(summary));
}

static void print(Reader *reader, uint8_t choices)
{
    struct printer *printer = printer_new(output_fd);
    struct filter filter;

    filter_init(&filter);
    if (choices & WITH_FILTER)
        g_assert_true(filter_add_pids(&filter, "0,1,100", NULL) &&
                      filter_parse_time("+1us", &filter.from, NULL));
    g_assert_true(ftruncate(output_fd, 0) == 0 && lseek(output_fd, 0, SEEK_SET) == 0);
    (choices & AS_SUMMARY ? summarize : dump)(reader, &filter, choices, printer);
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
