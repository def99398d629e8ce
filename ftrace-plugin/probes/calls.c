#include "probes/calls.h"

#include "probes/call_events.h"
#include "probes/call_stacks.h"

#include <inttypes.h>

#define CALLS_TRACK "Probed calls"
/* Above every stack pointer of a program, so that a kernel's calls lie within a program's. */
#define KERNEL_DEPTH (UINT64_C(1) << 62)
/* The bits above hold a signature, where arm64 authenticates return addresses. */
#define RETURN_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
/* Those of calls that do not nest with the others of their thread. */
#define FIRST_SPARE_LANE (UINT32_C(1) << 31)

enum {
    /* How far a return looks for its entry among calls that have no stack pointer. */
    MAX_CALLS_SEARCHED = 64,
    GOROUTINE_ALIGNMENT_BITS = 4,
};

struct calls {
    struct span_rule rule;
    struct spans *spans;
    struct call_events *events;
    GHashTable *stacks;
    GPtrArray *probes;
    GPtrArray *ended; /* for pass_site */
    uint64_t serial;
};

/* One of a probe's two events. A field that it lacks reads as 0. */
struct probe_fields {
    struct integer ip, site, stack, caller, target, goroutine, stack_top;
    GArray *arguments;
    GArray *results;
};

struct probe_calls {
    struct span span;
    struct calls *calls;
    const struct probe *probe;
    struct probe_fields entry;
    struct probe_fields exit;
    uint64_t left_count; /* of the calls that never returned */
};

struct open_call {
    struct open_span open;
    struct stacked_call stacked;
    const struct probed_function *function;
    const GArray *results; /* in the event that ends it; NULL at a tail call */
    uint32_t lane;
    bool is_restarting;
};

static struct call_frame frame_of(const struct probe_calls *probe,
                                  const struct probe_fields *layout,
                                  const struct queued_event *event)
{
    const uint8_t *bytes = event->record.bytes;
    const uint64_t stack_top = read_integer(&layout->stack_top, bytes);
    /* Go moves a stack when it grows, and a goroutine from thread to thread. */
    struct call_frame frame = {
        .goroutine = read_integer(&layout->goroutine, bytes),
        .depth = (stack_top ? stack_top : KERNEL_DEPTH) - read_integer(&layout->stack, bytes),
        .caller = read_integer(&layout->caller, bytes) & RETURN_ADDRESS_MASK,
        .owner = event->thread ? event->thread : -1 - (int32_t)event->cpu,
    };
    const int32_t process = thread_groups_find(probe->calls->spans->processes, event->thread);

    if (frame.goroutine && process)
        frame.owner = process;
    return frame;
}

static struct span_key key_of(struct probe_calls *probe, guint function,
                              const struct call_frame *frame)
{
    return (struct span_key){&probe->span,
                             {frame->goroutine, frame->depth, frame->caller,
                              (uint64_t)function << 32 | (uint32_t)frame->owner}};
}

/* A kprobe's arguments are written with the tracepoints, where their addresses get names. */
static void write_edge(const struct probe_calls *probe, const struct probed_function *function,
                       const struct queued_event *event, enum call_edge edge, uint64_t duration,
                       const GArray *fields)
{
    struct calls *calls = probe->calls;

    call_events_add_edge(calls->events, event, function->name,
                         probe->probe->type == PROBE_AT_BOTH ? edge : CALL_INSTANT, duration);
    if (!fields || !fields->len || probe->probe->family == KERNEL_PROBES)
        return;
    arguments_add_fields(&calls->spans->arguments, fields, &event->record);
    call_events_add_arguments(calls->events, event,
                              edge == CALL_RETURN ? function->return_event : function->entry_event);
}

static void write_instant(const struct probe_calls *probe, const struct probed_function *function,
                          const struct queued_event *event, const GArray *fields)
{
    struct spans *spans = probe->calls->spans;
    const struct probesd_track_key track = spans_thread_track(spans, event->thread, CALLS_TRACK, 0);

    if (fields)
        arguments_add_fields(&spans->arguments, fields, &event->record);
    spans_write(spans, &track, event->record.time, PROBESD_INSTANT | PROBESD_EVENT_IS_LATE,
                function->name);
}

/* Without an end, it is a call that still runs. */
static void write_slice(const struct probe_calls *probe, const struct open_call *call,
                        const struct queued_event *end)
{
    struct calls *calls = probe->calls;
    struct spans *spans = calls->spans;
    const struct queued_event *begin = &call->open.begin;
    const struct probesd_track_key track = spans_thread_track(
        spans, begin->thread, CALLS_TRACK,
        call->stacked.stack ? call->lane : FIRST_SPARE_LANE | (uint32_t)calls->serial++);

    arguments_add_fields(&spans->arguments, probe->entry.arguments, &begin->record);
    if (end && call->results)
        arguments_add_fields(&spans->arguments, call->results, &end->record);
    else if (end)
        arguments_add(&spans->arguments, "ended_by", "tail call", 0);
    spans_write(spans, &track, begin->record.time, PROBESD_SLICE_BEGIN | PROBESD_EVENT_IS_LATE,
                call->function->name);
    if (end)
        spans_write(spans, &track, end->record.time, PROBESD_SLICE_END | PROBESD_EVENT_IS_LATE,
                    NULL);
}

static void close_call(struct span *span, struct open_span *open, enum span_outcome outcome,
                       const struct queued_event *end)
{
    struct probe_calls *probe = (struct probe_calls *)span;
    struct open_call *call = (struct open_call *)open;

    outcome = probe->calls->spans->lacks_cpus ? SPAN_LOST : outcome;
    if (end)
        write_edge(probe, call->function, end, CALL_RETURN,
                   outcome == SPAN_ENDED ? end->record.time - open->begin.record.time : NO_DURATION,
                   call->results);
    if (probe->probe->type == PROBE_AT_RETURN) {
        if (end)
            write_instant(probe, call->function, end, call->results);
    } else if (outcome == SPAN_ENDED || (outcome == SPAN_UNFINISHED && call->stacked.stack)) {
        write_slice(probe, call, end);
    } else {
        /* Nothing says when it ended, so it gets no length. */
        probe->left_count += outcome != SPAN_LOST;
        arguments_add(&probe->calls->spans->arguments, "ended_by",
                      outcome == SPAN_LOST ? "unknown" : "no return", 0);
        write_instant(probe, call->function, &open->begin, probe->entry.arguments);
    }
    (end ? call_stacks_return : call_stacks_remove)(probe->calls->stacks, &call->stacked);
}

static bool jumps_within(const struct probed_function *function, const struct probe_site *site,
                         const struct probe_fields *layout, const uint8_t *bytes)
{
    const uint64_t target =
        read_integer(&layout->target, bytes) - read_integer(&layout->ip, bytes) + site->address;

    for (guint i = 0; *site->target_fetch && i < function->ranges->len; i++) {
        const struct code_range *range = &g_array_index(function->ranges, struct code_range, i);

        if (target > range->start && target < range->end)
            return true;
    }
    return false;
}

static int compare_newest_first(const void *left, const void *right)
{
    const uint64_t a = (*(const struct open_call *const *)left)->open.begin.record.time;
    const uint64_t b = (*(const struct open_call *const *)right)->open.begin.record.time;

    return (a < b) - (a > b);
}

/* After tail calls, one exit ends several calls. */
static void pass_site(struct probe_calls *probe, const struct probe_site *site,
                      const struct probe_fields *layout, const struct queued_event *event)
{
    struct pairing *pairing = probe->calls->spans->pairing;
    const struct call_frame frame = frame_of(probe, layout, event);
    GPtrArray *ended = probe->calls->ended;

    g_ptr_array_set_size(ended, 0);
    for (guint i = 0; i < site->ends->len; i++) {
        const struct site_end *end = &g_array_index(site->ends, struct site_end, i);
        const struct span_key key = key_of(probe, end->function, &frame);
        struct open_call *call = pairing_find(pairing, &key);

        if (!call || (end->kind == EXIT_INDIRECT &&
                      jumps_within(call->function, site, layout, event->record.bytes)))
            continue;
        call->is_restarting = end->kind == EXIT_RESTART;
        call->results = end->kind == EXIT_RETURN ? layout->results : NULL;
        if (!call->is_restarting)
            g_ptr_array_add(ended, call);
    }
    g_ptr_array_sort(ended, compare_newest_first);
    for (guint i = 0; i < ended->len; i++)
        pairing_end(pairing, ended->pdata[i], event);
}

static void take_entry(void *data, const struct queued_event *event)
{
    struct probe_calls *probe = data;
    struct calls *calls = probe->calls;
    const guint index = (guint)read_integer(&probe->entry.site, event->record.bytes);

    if (index >= probe->probe->functions->len)
        return;
    const struct probed_function *function = probe_function(probe->probe, index);
    if (function->method == RETURN_UNSEEN) {
        write_edge(probe, function, event, CALL_ENTRY, NO_DURATION, probe->entry.arguments);
        write_instant(probe, function, event, probe->entry.arguments);
        return;
    }
    struct call_frame frame = frame_of(probe, &probe->entry, event);
    frame.depth += probe->entry.stack.mask ? 0 : ++calls->serial;
    const struct span_key key = key_of(probe, index, &frame);
    struct open_call *call = pairing_find(calls->spans->pairing, &key);

    if (!call || !call->is_restarting) {
        call = pairing_begin(calls->spans->pairing, &key, event, sizeof *call,
                             probe->entry.arguments->len);
        call->function = function;
        call->lane = (uint32_t)(frame.goroutine >> GOROUTINE_ALIGNMENT_BITS) % FIRST_SPARE_LANE;
        call->lane = event->thread ? call->lane : event->cpu;
        call->stacked.link.data = call;
        call_stacks_push(calls->stacks, &frame, &call->stacked);
        if (probe->probe->type != PROBE_AT_RETURN)
            write_edge(probe, function, event, CALL_ENTRY, NO_DURATION, probe->entry.arguments);
    }
    call->is_restarting = false;
    if (function->entry.ends && function->entry.ends->len)
        pass_site(probe, &function->entry, &probe->entry, event);
}

static void take_exit(void *data, const struct queued_event *event)
{
    struct probe_calls *probe = data;
    const guint index = (guint)read_integer(&probe->exit.site, event->record.bytes);

    if (index < probe->probe->exits->len)
        pass_site(probe, probe_exit(probe->probe, index), &probe->exit, event);
}

static struct open_call *find_returning(struct probe_calls *probe, guint index,
                                        const struct queued_event *event)
{
    struct call_frame frame = frame_of(probe, &probe->exit, event);

    if (probe->exit.stack.mask) {
        frame.depth += probe->probe->architecture->empty_frame_size;
        const struct span_key key = key_of(probe, index, &frame);
        return pairing_find(probe->calls->spans->pairing, &key);
    }
    const GList *link = call_stacks_top(probe->calls->stacks, &frame);
    for (int i = 0; link && i < MAX_CALLS_SEARCHED; link = link->prev, i++)
        if (((struct open_call *)link->data)->function == probe_function(probe->probe, index))
            return link->data;
    return NULL;
}

static void take_kernel_return(void *data, const struct queued_event *event)
{
    struct probe_calls *probe = data;
    const guint index = (guint)read_integer(&probe->exit.site, event->record.bytes);

    if (index >= probe->probe->functions->len)
        return;
    const struct probed_function *function = probe_function(probe->probe, index);
    struct open_call *call = find_returning(probe, index, event);
    if (call) {
        call->results = probe->exit.results;
        pairing_end(probe->calls->spans->pairing, &call->open, event);
    } else if (probe->probe->type == PROBE_AT_RETURN) {
        write_edge(probe, function, event, CALL_RETURN, NO_DURATION, probe->exit.results);
        write_instant(probe, function, event, probe->exit.results);
    }
}

static struct integer own_field(const struct format *format, const char *name)
{
    const struct field *field = fields_find(format->fields, name);

    return field ? integer_at(field->offset, field->size, false) : (struct integer){0};
}

static struct probe_fields layout_of(const struct format *format, const struct probe *probe,
                                     bool is_exit)
{
    struct probe_fields layout = {.arguments = argument_fields_new(),
                                  .results = argument_fields_new()};

    if (!format)
        return layout;
    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = &g_array_index(format->fields, struct field, i);
        const bool is_early = g_str_has_prefix(field->name, RESULT_FIELD_PREFIX);

        if (!g_str_has_prefix(field->name, OWN_FIELD_PREFIX))
            argument_fields_add(is_exit || is_early ? layout.results : layout.arguments, field,
                                field->name + (is_early ? strlen(RESULT_FIELD_PREFIX) : 0),
                                probe->family == KERNEL_PROBES ? field_hashing(format, field)
                                                               : HASH_NOTHING);
    }
    if (probe->family == KERNEL_PROBES)
        return layout;
    layout.ip = own_field(format, OWN_FIELD_PREFIX "ip");
    layout.site = own_field(format, SITE_FIELD);
    layout.stack = own_field(format, STACK_FIELD);
    layout.caller = own_field(format, CALLER_FIELD);
    layout.target = own_field(format, TARGET_FIELD);
    layout.goroutine = own_field(format, GOROUTINE_FIELD);
    layout.stack_top = own_field(format, GO_STACK_TOP_FIELD);
    return layout;
}

void calls_add_probe(struct calls *calls, const struct probe *probe, const struct format *entry,
                     const struct format *exit)
{
    struct probe_calls *added = g_new(struct probe_calls, 1);

    *added = (struct probe_calls){.span = {close_call},
                                  .calls = calls,
                                  .probe = probe,
                                  .entry = layout_of(entry, probe, false),
                                  .exit = layout_of(exit, probe, true)};
    g_ptr_array_add(calls->probes, added);
    if (entry)
        event_queue_subscribe(calls->spans->queue, entry, take_entry, added);
    if (exit)
        event_queue_subscribe(calls->spans->queue, exit,
                              probe->exits->len ? take_exit : take_kernel_return, added);
}

static void flush(struct span_rule *rule, bool is_last)
{
    const struct calls *calls = (struct calls *)rule;

    call_events_flush(calls->events);
    for (guint i = 0; is_last && i < calls->probes->len; i++) {
        const struct probe_calls *probe = calls->probes->pdata[i];

        if (probe->left_count)
            probesd_log(calls->spans->source, PROBESD_LOG_WARNING,
                        "%" PRIu64 " calls of %s were not seen to return, as after an exception or "
                        "a longjmp; they have no duration",
                        probe->left_count, probe->probe->pattern);
    }
}

static void free_probe(void *data)
{
    struct probe_calls *probe = data;

    g_array_unref(probe->entry.arguments);
    g_array_unref(probe->entry.results);
    g_array_unref(probe->exit.arguments);
    g_array_unref(probe->exit.results);
    g_free(probe);
}

static void free_calls(struct span_rule *rule)
{
    struct calls *calls = (struct calls *)rule;

    call_events_free(calls->events);
    g_hash_table_unref(calls->stacks);
    g_ptr_array_unref(calls->probes);
    g_ptr_array_unref(calls->ended);
    g_free(calls);
}

struct calls *probed_calls_new(struct spans *spans)
{
    struct calls *calls = g_new(struct calls, 1);

    *calls = (struct calls){.rule = {free_calls, flush},
                            .spans = spans,
                            .events = call_events_new(spans),
                            .stacks = call_stacks_new(),
                            .ended = g_ptr_array_new(),
                            .probes = g_ptr_array_new_with_free_func(free_probe)};
    g_ptr_array_add(spans->rules, calls);
    return calls;
}
