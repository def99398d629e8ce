/* How long probed calls, markers, plugins' slices and configured spans took. */
#include "model/pairs.h"
#include "model/value_names.h"
#include "reports/kinds/kinds.h"
#include "reports/slice_subscription.h"

#include <inttypes.h>

enum {
    ARGUMENTS_ROOM = 128
};

struct spans {
    Analysis *analysis;
    struct table *table;
    const struct slices *slices;
    struct pairs *call_arguments; /* as text, by the time of the entry */
    GString *text;
};

static const struct table_spec spec = {
    .id = "spans",
    .title = "Spans",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .grouping = GROUP_EVERYBODY,
    .subject = {.key = "span", .heading = "Span"},
    .detail_heading = "Arguments",
};

static void add_argument(const struct spans *spans, struct wire name,
                         const struct trace_field *value)
{
    char number[VALUE_TEXT_ROOM];

    g_string_append_printf(spans->text, "%s%.*s=", spans->text->len ? " " : "",
                           (int)wire_size(name), (const char *)name.at);
    if (value->text)
        g_string_append_len(spans->text, value->text, (gssize)value->size);
    else if (value->type)
        g_string_append(spans->text,
                        value_text(number, spans->analysis->facts, value->type, value->number));
    else
        g_string_append_printf(spans->text, "%" PRId64, (int64_t)value->number);
}

static void add_call_arguments(void *state, const struct event_match *match)
{
    const struct spans *spans = state;
    const struct kernel_event *event = match->event;
    const struct field_list *list = g_str_has_suffix(event->type->name, "_return")
                                        ? NULL
                                        : reader_decode(spans->analysis->reader);

    g_string_truncate(spans->text, 0);
    for (size_t i = 0; list && i < list->count; i++)
        if (!g_str_has_prefix(list->fields[i].name, "__probe"))
            add_argument(spans, wire_of(list->fields[i].name, strlen(list->fields[i].name)),
                         &list->fields[i]);
    if (spans->text->len)
        g_strlcpy(pairs_begin(spans->call_arguments, (struct pair_key){.first = event->time}),
                  spans->text->str, ARGUMENTS_ROOM);
}

static void add_slice(void *state, const struct slice *slice)
{
    const struct spans *spans = state;
    struct trace_field value;
    struct wire name;

    const char *of_call =
        slice->is_call ? pairs_end(spans->call_arguments, (struct pair_key){.first = slice->start})
                       : NULL;
    const struct table_case span = {
        .thread = slice->thread ? threads_find(spans->analysis->threads, slice->thread) : NULL,
        .subject = analysis_intern_bytes(spans->analysis, slice->name),
        .time = slice->start,
        .value = slice->end - slice->start};
    if (!table_add(spans->table, &span))
        return;
    g_string_assign(spans->text, of_call ? of_call : "");
    for (struct wire rest = slice->arguments; track_point_next_argument(&rest, &name, &value);)
        add_argument(spans, name, &value);
    table_describe(spans->table, "%s", spans->text->str);
}

static void begin(struct report *report, void *state)
{
    Analysis *analysis = report->analysis;

    *(struct spans *)state = (struct spans){
        analysis, report_add_table(report, &spec), analysis_on_slices(analysis, add_slice, state),
        pairs_new(ARGUMENTS_ROOM, PAIRS_ON_ANY_CPU), g_string_new(NULL)};
    analysis_on_events(analysis, "probesd_*/*", "", add_call_arguments, state);
}

static void finish(struct report *report, void *state)
{
    const uint64_t unfinished = slices_unfinished(((const struct spans *)state)->slices);

    if (unfinished)
        report_note(report,
                    "Spans that are left out because the trace lacks their ends: %" PRIu64 ".",
                    unfinished);
}

static void clear(void *state)
{
    const struct spans *spans = state;

    pairs_free(spans->call_arguments);
    g_string_free(spans->text, true);
}

const struct report_kind spans_report = {
    .name = "spans",
    .purpose = "how long probed calls, markers and configured spans took",
    .recording = "-u, -k, -e ftrace/print, or spans in a configuration",
    .state_size = sizeof(struct spans),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
