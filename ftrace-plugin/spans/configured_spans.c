#include "spans/configured_spans.h"

#include "config/options.h"
#include "config/span_options.h"

#define SLOW_WAITS_TRACK "Slow waits"

struct configured_span {
    struct span span;
    struct spans *spans;
    const char *name;
    uint64_t threshold_ns; /* or 0 */
    bool is_drawn;
    bool ignores_zero_key;
    bool is_on_thread; /* its key has the thread in which it begins */
    guint key_count;
    enum hashing key_hashing[SPAN_KEY_WORDS];
    GPtrArray *edges;
    /* Spans that are open together are drawn in different lanes. */
    GArray *free_lanes;
    uint32_t lane_count;
};

struct configured_rule {
    struct span_rule rule;
    struct configured_span span;
};

struct edge {
    struct configured_span *span;
    bool is_end;
    struct event_number key[SPAN_KEY_WORDS];
    struct event_number tested;
    uint64_t mask;
    uint64_t expected;
    enum otherwise otherwise;
    GArray *arguments;
};

struct open_configured_span {
    struct open_span open;
    const struct edge *edge;
    uint32_t lane;
    const struct edge *ending_edge;
};

static bool needs_lanes(const struct configured_span *span)
{
    return span->is_drawn && !(span->is_on_thread && span->key_count == 1);
}

static uint32_t take_lane(struct configured_span *span)
{
    GArray *lanes = span->free_lanes;

    if (!lanes->len)
        return span->lane_count++;
    const uint32_t lane = g_array_index(lanes, uint32_t, lanes->len - 1);
    g_array_set_size(lanes, lanes->len - 1);
    return lane;
}

static void gather_arguments(const struct configured_span *span,
                             const struct open_configured_span *open,
                             const struct queued_event *end, const char *duration_name)
{
    static const char *const key_names[SPAN_KEY_WORDS] = {"key", "key2", "key3", "key4"};
    struct arguments *arguments = &span->spans->arguments;
    const struct queued_event *begin = &open->open.begin;

    arguments_add(arguments, duration_name, NULL, (int64_t)(end->record.time - begin->record.time));
    arguments_add(arguments, "thread", NULL, begin->thread);
    arguments_add_fields(arguments, open->edge->arguments, &begin->record);
    arguments_add_fields(arguments, open->ending_edge->arguments, &end->record);
    for (guint i = 0; i < span->key_count; i++)
        arguments_add(arguments, key_names[i], NULL,
                      arguments_hash(arguments, span->key_hashing[i], open->open.key.words[i]));
}

static void close_span(struct span *base, struct open_span *open_base, enum span_outcome outcome,
                       const struct queued_event *end)
{
    struct configured_span *span = (struct configured_span *)base;
    const struct open_configured_span *open = (struct open_configured_span *)open_base;
    const struct queued_event *begin = &open_base->begin;
    struct spans *spans = span->spans;

    if (needs_lanes(span))
        g_array_append_vals(span->free_lanes, &open->lane, 1);
    if (outcome != SPAN_ENDED)
        return;
    if (span->is_drawn) {
        const struct probesd_track_key track =
            span->is_on_thread ? spans_thread_track(spans, begin->thread, span->name, open->lane)
                               : (struct probesd_track_key){.name = span->name, .lane = open->lane};

        spans_write(spans, &track, begin->record.time, PROBESD_SLICE_BEGIN | PROBESD_EVENT_IS_LATE,
                    span->name);
        gather_arguments(span, open, end, "duration_ns");
        spans_write(spans, &track, end->record.time, PROBESD_SLICE_END, span->name);
    }
    if (span->threshold_ns && end->record.time - begin->record.time > span->threshold_ns) {
        gather_arguments(span, open, end, "wait_ns");
        spans_write(spans, &(struct probesd_track_key){.name = SLOW_WAITS_TRACK}, end->record.time,
                    PROBESD_INSTANT, span->name);
        spans->source->host->trigger(spans->source, span->name);
    }
}

static void take_edge(void *data, const struct queued_event *event)
{
    const struct edge *edge = data;
    struct configured_span *span = edge->span;
    struct pairing *pairing = span->spans->pairing;
    const bool counts = (event_number_read(&edge->tested, event) & edge->mask) == edge->expected;
    struct span_key key = {.span = &span->span};
    struct open_configured_span *open;

    for (guint i = 0; i < span->key_count; i++)
        key.words[i] = event_number_read(&edge->key[i], event);
    if (span->ignores_zero_key && !key.words[0])
        return;
    if (counts && !edge->is_end) {
        open = pairing_begin(pairing, &key, event, sizeof *open, edge->arguments->len);
        open->edge = edge;
        open->lane = needs_lanes(span) ? take_lane(span) : 0;
    } else if (!(open = pairing_find(pairing, &key))) {
        return;
    } else if (counts) {
        open->ending_edge = edge;
        pairing_end(pairing, &open->open, event);
    } else if (edge->otherwise == OTHERWISE_CANCEL) {
        pairing_cancel(pairing, &open->open);
    } else if (edge->otherwise == OTHERWISE_RESTART) {
        open->open.begin.record.time = event->record.time;
    }
}

static bool read_key(const struct event_search *search, const struct found_event *event,
                     const char *text, struct edge *edge)
{
    struct configured_span *span = edge->span;
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    const guint count = g_strv_length(names);
    bool has_thread = false;

    if (!count || count > SPAN_KEY_WORDS || (span->key_count && count != span->key_count))
        return fail(search->error, EINVAL,
                    "the keys of \"%s\" must all have the same number of fields, from 1 to %d",
                    span->name, SPAN_KEY_WORDS);
    span->key_count = count;
    for (guint i = 0; i < count; i++) {
        if (!find_number(search, event, g_strstrip(names[i]), &edge->key[i]))
            return false;
        span->key_hashing[i] = MAX(span->key_hashing[i], edge->key[i].hashing);
        has_thread |= strcmp(names[i], "common_pid") == 0;
    }
    span->is_on_thread &= has_thread || edge->is_end;
    return true;
}

static bool add_edge(const struct event_search *search, struct configured_span *span,
                     const struct probesd_value *entry, bool is_end)
{
    const struct probesd_value *tested = probesd_get(entry, "field");
    struct edge *edge = g_new0(struct edge, 1);
    struct found_event event;

    edge->span = span;
    edge->is_end = is_end;
    edge->mask = tested->is_set ? (uint64_t)probesd_get_int(entry, "mask") : 0;
    edge->expected = tested->is_set ? (uint64_t)probesd_get_int(entry, "equals") : 0;
    edge->otherwise = (enum otherwise)probesd_get_int(entry, "otherwise");
    edge->arguments = argument_fields_new();
    g_ptr_array_add(span->edges, edge);
    if (!tested->is_set &&
        (probesd_get(entry, "mask")->is_set || probesd_get(entry, "equals")->is_set))
        probesd_log(search->source, PROBESD_LOG_WARNING,
                    "\"%s\" has mask or equals but no field to test, so every event counts",
                    span->name);
    if (!find_event(search, entry, &event))
        return false;
    bool ok = read_key(search, &event, probesd_get_string(entry, "key"), edge) &&
              (!tested->is_set || find_number(search, &event, tested->string, &edge->tested));
    PROBESD_FOR_EACH (name, entry, "arguments")
        ok = ok && find_argument(search, &event, name->string, edge->arguments);
    event_queue_subscribe(span->spans->queue, event.format, take_edge, edge);
    format_free(event.format);
    return ok;
}

static void free_edge(void *edge)
{
    g_array_unref(((struct edge *)edge)->arguments);
    g_free(edge);
}

static void free_rule(struct span_rule *rule)
{
    const struct configured_span *span = &((struct configured_rule *)rule)->span;

    g_ptr_array_unref(span->edges);
    g_array_unref(span->free_lanes);
    g_free(rule);
}

static bool add_span(struct spans *spans, const struct event_search *search,
                     const struct probesd_value *entry, bool is_drawn)
{
    const int64_t own_us = probesd_get_int(entry, "threshold_us");
    const int64_t threshold_us =
        own_us || is_drawn ? own_us
                           : probesd_get_int(ftrace_config(spans->source), "latency_threshold_us");
    struct configured_rule *rule = g_new(struct configured_rule, 1);
    struct configured_span *span = &rule->span;

    rule->rule = (struct span_rule){.free = free_rule};
    *span = (struct configured_span){
        .span = {close_span},
        .spans = spans,
        .name = probesd_get_string(entry, "name"),
        .threshold_ns = (uint64_t)threshold_us * 1000,
        .is_drawn = is_drawn,
        .ignores_zero_key = probesd_get_bool(entry, "ignore_zero_key"),
        .is_on_thread = is_drawn,
        .edges = g_ptr_array_new_with_free_func(free_edge),
        .free_lanes = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_ptr_array_add(spans->rules, rule);
    bool ok =
        ((is_drawn || threshold_us) && probesd_get(entry, "begin")->count &&
         probesd_get(entry, "end")->count) ||
        fail(search->error, EINVAL, "the %s \"%s\" needs %sa begin and an end",
             is_drawn ? "span" : "latency trigger", span->name, is_drawn ? "" : "a threshold_us, ");

    /* Ends first, so that one event can end a span and begin the next. */
    PROBESD_FOR_EACH (edge, entry, "end")
        ok = ok && add_edge(search, span, edge, true);
    PROBESD_FOR_EACH (edge, entry, "begin")
        ok = ok && add_edge(search, span, edge, false);
    if (ok && span->is_on_thread)
        spans_follow_processes(spans, search->tracefs, search->recorded);
    return ok;
}

bool add_configured_spans(struct spans *spans, const struct event_search *search)
{
    bool ok = true;

    PROBESD_FOR_EACH (entry, ftrace_config(spans->source), "spans")
        ok = ok && add_span(spans, search, entry, true);
    PROBESD_FOR_EACH (entry, ftrace_config(spans->source), "latency_triggers")
        ok = ok && add_span(spans, search, entry, false);
    return ok;
}
