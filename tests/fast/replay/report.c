#include "fast/replay/report.h"

#include "fast/replay/samples.h"

#include <inttypes.h>

/* trace-cmd puts a point in the times of the clocks that it knows to count nanoseconds. */
#define EVENT_LINE "^ *(?:(\\w+): )? *(.*)-(\\d+) +\\[(\\d+)\\] +(\\d+)\\.?(\\d*): (\\w+): +(.*)$"

/* Where a trace.dat says what its machine's words are like. */
enum {
    BYTE_ORDER_OFFSET = 12,
    LONG_SIZE_OFFSET = 13,
};

/* What it takes to understand a value of the raw report. */
struct context {
    const GPtrArray *usual; /* the events of the report that is not raw */
    bool is_big_endian;
    unsigned long_size;
};

static void free_event(void *data)
{
    struct reported_event *event = data;

    g_free(event->instance);
    g_free(event->thread);
    g_free(event->name);
    g_free(event->fields);
    g_free(event);
}

static struct reported_event *event_of(const GMatchInfo *match)
{
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *time = g_strconcat(parts[5], parts[6], NULL);
    const struct reported_event event = {.instance = g_strdup(parts[1]),
                                         .thread = g_strdup(parts[2]),
                                         .pid = (int32_t)g_ascii_strtoll(parts[3], NULL, 10),
                                         .cpu = (uint32_t)g_ascii_strtoull(parts[4], NULL, 10),
                                         .time = g_ascii_strtoull(time, NULL, 10),
                                         .name = g_strdup(parts[7]),
                                         .fields = g_strdup(parts[8])};

    return g_memdup2(&event, sizeof event);
}

static GPtrArray *run_report(const char *path, bool is_raw)
{
    g_autoptr(Run) run =
        RUN_PROGRAM("trace-cmd", "report", "-N", "-t", "-i", path, is_raw ? "-R" : NULL);
    g_autoptr(GRegex) line = g_regex_new(EVENT_LINE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *events = g_ptr_array_new_with_free_func(free_event);

    assert_status(run, 0);
    for (g_regex_match(line, run->out, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(events, event_of(match));
    ck_assert_uint_gt(events->len, 0);
    return events;
}

GPtrArray *report_events(const char *path)
{
    return run_report(path, true);
}

/* The report has the bytes of an array of longs, as they are in the file. */
static bool list_matches(const struct context *context, const struct trace_event *event,
                         const struct trace_field *first, const char *reported)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const struct trace_field *field = first;
         field < event->fields + event->field_count && strcmp(field->name, first->name) == 0;
         field++)
        for (unsigned i = 0; i < context->long_size; i++)
            g_string_append_printf(
                text, "%s%02x", text->len ? ", " : "ARRAY[",
                (uint8_t)(field->number >>
                          8 * (context->is_big_endian ? context->long_size - 1 - i : i)));
    return strcmp(g_string_append_c(text, ']')->str, reported) == 0;
}

/* The raw report leaves some addresses as numbers that the usual one turns into symbols. */
static bool is_shown(const GPtrArray *usual, const struct trace_event *event,
                     const struct trace_field *field)
{
    g_autofree char *shown = g_strconcat(field->name, "=", field->text, NULL);

    for (guint i = 0; i < usual->len; i++) {
        const struct reported_event *other = usual->pdata[i];

        if (other->time == event->time && other->cpu == event->cpu && strstr(other->fields, shown))
            return true;
    }
    return false;
}

/* trace-cmd prints a 32-bit long as one of its own, so that -2 becomes 4294967294. */
static bool is_same_number(const struct context *context, uint64_t reported, uint64_t number)
{
    return reported == number || (context->long_size == sizeof(int32_t) && reported <= UINT32_MAX &&
                                  (int32_t)reported == (int64_t)number);
}

static bool value_matches(const struct context *context, const struct trace_event *event,
                          const char *name, const char *reported)
{
    const struct trace_field *field = trace_event_field(event, name);
    const bool is_hex = g_str_has_prefix(reported, "0x") ||
                        g_strv_contains(ARGUMENTS("clone_flags", "calltime", "rettime"), name);
    char *end;

    /* Left out by design: a marker's constant ip, and a name that a thread took while it ran. */
    if ((event_is(event, "print") && strcmp(name, "ip") == 0) ||
        (event->form == TRACE_FORM_COMPACT && strcmp(name, "prev_comm") == 0))
        return true;
    if (!field)
        return false;
    if (g_str_has_prefix(reported, "ARRAY["))
        return list_matches(context, event, field, reported);
    if (!field->text)
        return is_same_number(context, g_ascii_strtoull(reported, &end, is_hex ? 16 : 10),
                              field->number) &&
               !*end;
    g_autofree char *text = g_strchomp(g_strdup(field->text));
    return strcmp(text, reported) == 0 || (is_hex && is_shown(context->usual, event, field));
}

static void compare(const struct context *context, const struct trace_event *event,
                    const struct reported_event *reported)
{
    g_auto(GStrv) fields = g_regex_split_simple(" (?=\\w+=)", reported->fields, 0, 0);

    ck_assert_int_eq(event->pid, reported->pid);
    for (char **field = fields; *field; field++) {
        char *value = *field;
        const char *name = strsep(&value, "=");

        ck_assert_msg(value && value_matches(context, event, name, value),
                      "%s at %" PRIu64 ": %s is not %s", event->name, event->time, name, value);
    }
}

/* The order of simultaneous events of different kinds is not in a trace. */
static const struct trace_event *take_match(GPtrArray *unmatched,
                                            const struct reported_event *reported)
{
    for (guint i = 0; i < unmatched->len; i++) {
        const struct trace_event *event = unmatched->pdata[i];

        if (event->time == reported->time && event->cpu == reported->cpu &&
            strcmp(event->name, reported->name) == 0)
            return g_ptr_array_steal_index(unmatched, i);
    }
    ck_abort_msg("%s on CPU %" PRIu32 " at %" PRIu64 " is missing", reported->name, reported->cpu,
                 reported->time);
}

void assert_matches_report(const Trace *trace, const char *path, const char *instance)
{
    g_autoptr(GPtrArray) raw = report_events(path);
    g_autoptr(GPtrArray) usual = run_report(path, false);
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    g_autoptr(GByteArray) file = load_bytes(path);
    const struct context context = {usual, file->data[BYTE_ORDER_OFFSET],
                                    file->data[LONG_SIZE_OFFSET]};

    g_ptr_array_extend(unmatched, trace->events, NULL, NULL);
    for (guint i = 0; i < raw->len; i++) {
        const struct reported_event *reported = raw->pdata[i];

        if (!instance || strcmp(reported->instance, instance) == 0)
            compare(&context, take_match(unmatched, reported), reported);
    }
    ck_assert_uint_eq(unmatched->len, 0);
}
