#include "reports/dump/dump.h"

#include "lib/log.h"
#include "model/threads.h"
#include "reports/dump/lines.h"

#include <errno.h>
#include <poll.h>

enum {
    /* On a live stream, a call that has been open this long is shown before it returns. */
    LONG_CALL_US = G_USEC_PER_SEC
};

struct thread_label {
    char name[THREAD_NAME_ROOM]; /* that it was made with */
    struct label label;
};

struct track_state {
    bool is_seen;
    bool is_wanted;
    struct slice_stack slices;
};

struct dump {
    Reader *reader;
    const struct filter *filter;
    EventChoice *events;
    const struct line_form *form;
    struct line_writer writer;
    struct threads *threads;
    GPtrArray *styles; /* by the index of the type; some are NULL */
    GArray *labels;    /* struct thread_label, by index */
    GArray *tracks;    /* struct track_state, by index */
    struct calls *calls;
    struct call_line finished_call; /* by the latest event, if its text is not NULL */
    bool is_call_named;             /* that the latest event is of */
    gint64 swept_at;     /* when long calls were last looked for, by this machine's clock */
    uint64_t swept_time; /* and by the trace's */
    uint64_t time;       /* of the latest record */
    bool has_records;
    uint64_t from;
    uint64_t to;
    char scratch[PRINTER_ROOM];
};

/* A probe's arguments are events called FUNCTION and FUNCTION_return. */
static bool names_probe(EventChoice *events, const struct trace_event_type *type)
{
    const size_t suffix = g_str_has_suffix(type->name, "_return") ? strlen("_return") : 0;
    g_autofree char *function = g_strndup(type->name, strlen(type->name) - suffix);

    return (!*type->group || g_str_has_prefix(type->group, "probesd")) &&
           event_choice_has_probe(events, function);
}

/* Events with a role are needed for the names of threads, even if they are not shown. */
static bool add_style(void *data, const struct trace_event_type *type)
{
    struct dump *dump = data;
    struct event_style *style = event_style_new(type);

    style->is_wanted =
        event_choice_has(dump->events, type->group, type->name) || names_probe(dump->events, type);
    label_set(&style->label, dump->scratch, dump->form->event_label(dump->scratch, type));
    if (type->index >= dump->styles->len)
        g_ptr_array_set_size(dump->styles, (gint)type->index + 1);
    dump->styles->pdata[type->index] = style;
    return style->is_wanted || type->role || style->function ||
           (style->call.part && calls_may_be_chosen(dump->calls));
}

static void clear_thread_label(void *label)
{
    g_free(((struct thread_label *)label)->label.text);
}

/* The thread may be NULL. The label lasts until the next is asked for. */
static inline const struct label *label_of(struct dump *dump, const struct thread *thread)
{
    if (!thread)
        return NULL;
    struct thread_label *known = thread_entry(dump->labels, thread, sizeof *known);
    const char *name = thread->identity.name;
    if (G_UNLIKELY(!known->label.text || memcmp(known->name, name, sizeof known->name) != 0)) {
        memcpy(known->name, name, sizeof known->name);
        label_set(&known->label, dump->scratch,
                  dump->form->thread_label(dump->scratch, thread->identity.id, name));
    }
    return &known->label;
}

static inline bool wants_thread(const struct dump *dump, const struct thread *thread)
{
    return !filter_picks_threads(dump->filter) ||
           (thread && filter_wants_thread(dump->filter, thread->identity.id,
                                          thread->identity.process, thread->identity.name));
}

static void show_event(struct dump *dump, const struct trace_record *record, struct thread *thread,
                       struct event_style *style)
{
    struct field_list *list = reader_decode(dump->reader);

    if (!list)
        return;
    while (G_UNLIKELY(style->fields->len < style->type->fields->len)) {
        const struct trace_field_type *field = type_field_at(style->type, style->fields->len);

        label_set(&event_style_add_field(style)->label, dump->scratch,
                  dump->form->field_label(dump->scratch, style->type, field));
    }
    if (style->call.part && style->call.number && style->call.number->kind == FIELD_KIND_SYSCALL)
        g_array_index(style->fields, struct field_style, style->call.number->slot).has_names =
            dump->is_call_named;
    /* The thread may have been renamed since the switch that prev_comm was taken from. */
    if (list->count && list->fields[0].is_inferred && thread->identity.id > 0) {
        list->fields[0].text = thread->identity.name;
        list->fields[0].size = thread->name_size;
    }
    dump->form->event(&dump->writer,
                      &(struct event_line){record, label_of(dump, thread), style, list,
                                           dump->finished_call.text ? &dump->finished_call : NULL});
}

static void show_call(void *data, const struct call_line *line)
{
    struct dump *dump = data;
    struct thread *thread = threads_find(dump->threads, line->thread);

    if (!dump->form->call && line->is_finished)
        dump->finished_call = *line;
    else if (dump->form->call && dump->time >= dump->from &&
             filter_wants_cpu(dump->filter, line->cpu) && wants_thread(dump, thread))
        dump->form->call(&dump->writer, dump->time, label_of(dump, thread), line);
}

/* Returns whether the event gets a line of its own. One that -e names as an event always does. */
static bool add_call_event(struct dump *dump, const struct trace_record *record,
                           const struct event_style *style)
{
    const bool is_named = style->is_wanted && !event_choice_is_empty(dump->events);
    const struct call_verdict verdict =
        calls_add_event(dump->calls, record, &style->call, !is_named || !dump->form->call);

    dump->is_call_named = verdict.has_name;
    return (style->is_wanted || verdict.is_chosen) && !(verdict.is_joined && dump->form->call);
}

static bool has_line(struct dump *dump, const struct trace_record *record,
                     const struct event_style *style)
{
    dump->finished_call.text = NULL;
    if (style->call.part)
        return add_call_event(dump, record, style);
    if (style->is_wanted || !style->function)
        return style->is_wanted;
    g_autofree char *function = wire_to_string(field_text(record->event, style->function));
    return event_choice_has_probe(dump->events, function);
}

static void add_event(struct dump *dump, const struct trace_record *record)
{
    const struct kernel_event *event = record->event;
    const struct thread *other = event->type->role ? threads_note(dump->threads, event) : NULL;
    struct event_style *style = dump->styles->pdata[event->type->index];

    if (!has_line(dump, record, style) || record->time < dump->from ||
        !filter_wants_cpu(dump->filter, event->cpu))
        return;
    struct thread *thread = threads_find(dump->threads, event->pid);
    if (wants_thread(dump, thread) || wants_thread(dump, other))
        show_event(dump, record, thread, style);
}

static void clear_track(void *state)
{
    slice_stack_clear(&((struct track_state *)state)->slices);
}

static struct track_state *state_of(struct dump *dump, const struct track *track)
{
    if (track->index >= dump->tracks->len)
        g_array_set_size(dump->tracks, track->index + 1);
    struct track_state *state = &g_array_index(dump->tracks, struct track_state, track->index);
    if (!state->is_seen)
        state->is_wanted = event_choice_has(dump->events, "track", track->name);
    state->is_seen = true;
    return state;
}

/* What has no CPU or no thread is hidden by those filters, unless it is asked for by name. */
static bool passes(const struct dump *dump, const struct thread *thread, int32_t cpu)
{
    const bool is_named = !event_choice_is_empty(dump->events);

    return (cpu < 0 ? is_named || !dump->filter->cpus
                    : filter_wants_cpu(dump->filter, (uint32_t)cpu)) &&
           (wants_thread(dump, thread) || (!thread && is_named));
}

static void add_point(struct dump *dump, const struct trace_record *record)
{
    const struct track *track = record->point.track;
    const int32_t id = track->thread ? track->thread : track->process;
    struct track_state *state = state_of(dump, track);
    struct open_slice ended;

    if (!state->is_wanted)
        return;
    const bool is_end = slice_stack_note(&state->slices, record->time, &record->point, &ended);
    const struct thread *thread = id ? threads_find(dump->threads, id) : NULL;
    if (record->time >= dump->from && passes(dump, thread, -1))
        dump->form->point(&dump->writer, &(struct point_line){record, label_of(dump, thread),
                                                              is_end ? &ended : NULL});
}

static void show_values(void *data, const struct value_line *line)
{
    struct dump *dump = data;
    const struct thread *thread =
        line->thread == TRACE_UNKNOWN_PID ? NULL : threads_find(dump->threads, line->thread);

    if (event_choice_has(dump->events, line->group, line->name) &&
        passes(dump, thread, line->cpu) &&
        !(line->is_on_request && event_choice_is_empty(dump->events)))
        dump->form->values(&dump->writer, dump->time, label_of(dump, thread), line);
}

static void add_sample(struct dump *dump, const struct trace_record *record)
{
    threads_note_sample(dump->threads, &record->sample);
    if (record->time >= dump->from)
        sample_to_lines(&record->sample, show_values, dump);
}

/* What was lost may be of any event and any thread, so those filters never hide a loss. */
static void add_loss(const struct dump *dump, const struct trace_loss *loss)
{
    if (loss->time >= dump->from &&
        (loss->cpu < 0 || filter_wants_cpu(dump->filter, (uint32_t)loss->cpu)))
        dump->form->loss(&dump->writer, loss);
}

static void add_gap(const struct dump *dump, const struct trace_record *record)
{
    calls_add_gap(dump->calls, record);
    if (record->kind == RECORD_GAP && record->time >= dump->from &&
        filter_wants_cpu(dump->filter, record->event->cpu))
        dump->form->gap(&dump->writer, record);
}

static inline void add_record(struct dump *dump, const struct trace_record *record)
{
    dump->time = record->time;
    if (G_LIKELY(record->kind == RECORD_EVENT))
        add_event(dump, record);
    else if (record->kind == RECORD_POINT)
        add_point(dump, record);
    else if (record->kind == RECORD_LOSS)
        add_loss(dump, &record->loss);
    else if (record->kind == RECORD_GAP || record->kind == RECORD_GAP_START)
        add_gap(dump, record);
    else if (record->kind == RECORD_SAMPLE)
        add_sample(dump, record);
    else if (record->kind == RECORD_STATS && record->time >= dump->from)
        stats_to_lines(record->stats, show_values, dump);
}

static void set_limits(struct dump *dump)
{
    dump->from = filter_from(dump->filter, dump->writer.facts);
    dump->to = filter_to(dump->filter, dump->writer.facts);
}

static void show_long_calls(struct dump *dump)
{
    const gint64 now = g_get_monotonic_time();

    if (now - dump->swept_at < LONG_CALL_US)
        return;
    dump->time = reader_time(dump->reader);
    calls_show_unfinished(dump->calls, dump->swept_time);
    dump->swept_at = now;
    dump->swept_time = dump->time;
}

/* Also wakes when the output's reader goes away, which an idle stream would never show. */
static void wait_for_stream(struct dump *dump)
{
    struct printer *printer = dump->writer.printer;
    struct pollfd ends[] = {{.fd = reader_fd(dump->reader), .events = POLLIN}, {.fd = printer->fd}};

    show_long_calls(dump);
    printer_flush(printer);
    if (!printer->failure && poll(ends, G_N_ELEMENTS(ends), -1) > 0 && ends[1].revents)
        printer->failure = EPIPE;
}

static void add_records(struct dump *dump, GError **error)
{
    while (!dump->writer.printer->failure) {
        const struct trace_record *record = reader_try_next(dump->reader, error);

        if (G_UNLIKELY(!dump->has_records)) {
            dump->has_records = dump->writer.facts->first_time != NO_TIME;
            set_limits(dump);
        }
        if (G_LIKELY(record && record->time <= dump->to))
            add_record(dump, record);
        else if (record || reader_has_ended(dump->reader) ||
                 (dump->has_records && reader_time(dump->reader) > dump->to))
            return;
        else
            wait_for_stream(dump);
    }
}

/* Silence would not tell a mistaken filter from an empty trace. */
static void explain_silence(const struct dump *dump)
{
    const struct filter *filter = dump->filter;
    char start[32];

    *put_seconds(start, dump->writer.facts->first_time) = '\0';
    if (!dump->has_records)
        log_message("the trace has no events");
    else if (filter->from.time || filter->to.time != NO_TIME)
        log_message("nothing passes the filters; the trace begins at %s", start);
    else if (filter_picks_threads(filter) || filter->cpus)
        log_message("nothing passes the filters");
}

bool dump_trace(Reader *reader, const struct dump_options *options, struct printer *printer,
                GError **error)
{
    const struct trace_facts *facts = reader_facts(reader);
    struct dump dump = {.reader = reader,
                        .filter = options->filter,
                        .events = options->events,
                        .form = options->as_json ? &json_lines : &text_lines,
                        .writer = {printer, facts},
                        .threads = threads_new(facts),
                        .styles = g_ptr_array_new_with_free_func(event_style_free),
                        .tracks = g_array_new(false, true, sizeof(struct track_state))};

    dump.labels = g_array_new(false, true, sizeof(struct thread_label));
    g_array_set_clear_func(dump.labels, clear_thread_label);
    g_array_set_clear_func(dump.tracks, clear_track);
    dump.calls = calls_new(reader, dump.threads, dump.events, show_call, &dump);
    reader_filter_types(reader, add_style, &dump);
    add_records(&dump, error);
    calls_show_unfinished(dump.calls, NO_TIME);
    for (guint i = 0; i < facts->untimed_losses->len; i++)
        add_loss(&dump, &g_array_index(facts->untimed_losses, struct trace_loss, i));
    printer_flush(printer);
    event_choice_has(dump.events, "", "lost");
    if (reader_has_ended(reader) && !*error && !printer->failure)
        event_choice_report(dump.events);
    if (!*error && !printer->failure && printer->is_unused)
        explain_silence(&dump);

    reader_filter_types(reader, NULL, NULL);
    calls_free(dump.calls);
    g_array_unref(dump.labels);
    g_array_unref(dump.tracks);
    g_ptr_array_unref(dump.styles);
    threads_free(dump.threads);
    return !*error;
}
