/* A trace, through the reader with dump and summary behind it. The input is a byte of choices, and
 * then the file. */
#include "reader/trace_reader.h"
#include "reports/dump/dump.h"
#include "reports/summary/summary.h"
#include "slow/fuzz/target.h"

#include <jansson.h>
#include <unistd.h>

#define TRACE "trace.pftrace"
#define OUTPUT "output"

enum {
    AS_JSON = 1 << 0,
    AS_SUMMARY = 1 << 1,
    WITH_FILTER = 1 << 2,
    IN_ONE_PASS = 1 << 3,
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

static char *dump(OrderedReader *reader, uint8_t choices, gsize *size)
{
    struct printer *printer = printer_new(output_fd);
    g_autoptr(GError) error = NULL;
    struct filter filter;
    char *text;

    filter_init(&filter);
    if (choices & WITH_FILTER)
        g_assert_true(filter_add_events(&filter, "sched,print,track/*", NULL) &&
                      filter_add_pids(&filter, "0,1,100", NULL) &&
                      filter_parse_time("+1us", &filter.from, NULL));
    g_assert_true(ftruncate(output_fd, 0) == 0 && lseek(output_fd, 0, SEEK_SET) == 0);
    dump_trace(reader, &filter, choices & AS_JSON, printer, &error);
    g_assert_true(printer_finish(printer, NULL));
    filter_clear(&filter);
    g_assert_true(g_file_get_contents(OUTPUT, &text, size, NULL));
    return text;
}

static char *summarize(OrderedReader *reader, uint8_t choices, gsize *size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Summary) summary = summary_new(reader, 3, &error);
    char *text = !summary            ? g_strdup("")
                 : choices & AS_JSON ? summary_as_json(summary)
                                     : summary_as_text(summary, TRACE);

    *size = strlen(text);
    return text;
}

static void touch_event(const struct trace_event *event, void *data)
{
    GString *text = g_string_assign(data, event->name);

    for (size_t i = 0; i < event->field_count; i++)
        g_string_append_len(g_string_append(text, event->fields[i].name), event->fields[i].text,
                            (gssize)event->fields[i].size);
}

static void run(struct input input)
{
    const uint8_t choices = input_take_byte(&input);
    g_autoptr(GError) error = NULL;
    gsize size;

    memory_file_set(trace_fd, input);
    if (choices & IN_ONE_PASS) {
        g_autoptr(GString) text = g_string_new(NULL);

        trace_read(TRACE, &(struct trace_visitor){.event = touch_event, .data = text},
                   &(struct trace_summary){0}, &error);
        return;
    }
    g_autoptr(OrderedReader) reader = ordered_reader_open(TRACE, &error);
    if (!reader)
        return;
    g_autofree char *text = (choices & AS_SUMMARY ? summarize : dump)(reader, choices, &size);
    check_text(text, size);
    if (choices & AS_JSON)
        check_json(text, size);
}

const struct fuzz_target trace_target = {"trace", prepare, run};
