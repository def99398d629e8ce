#include "reports/dump/dump.h"

#include "lib/log.h"
#include "reports/dump/lines.h"

#include <errno.h>
#include <poll.h>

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
    GArray *tracks;    /* struct track_state, by index */
    bool has_records;
    uint64_t from;
    uint64_t to;
    char scratch[PRINTER_ROOM];
};

/* Events with a role are needed for the names of threads, even if they are not shown. */
static bool add_style(void *data, const struct trace_event_type *type)
{
    struct dump *dump = data;
    struct event_style *style = event_style_new(type);

    style->is_wanted = event_choice_has(dump->events, type->group, type->name);
    label_set(&style->label, dump->scratch, dump->form->event_label(dump->scratch, type));
    if (type->index >= dump->styles->len)
        g_ptr_array_set_size(dump->styles, (gint)type->index + 1);
    dump->styles->pdata[type->index] = style;
    return style->is_wanted || type->role;
}

static inline struct thread *labelled(struct dump *dump, struct thread *thread)
{
    if (G_UNLIKELY(!thread->label.size))
        label_set(&thread->label, dump->scratch, dump->form->thread_label(dump->scratch, thread));
    return thread;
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
    /* The thread may have been renamed since the switch that prev_comm was taken from. */
    if (list->count && list->fields[0].is_inferred && thread->identity.id > 0) {
        list->fields[0].text = thread->identity.name;
        list->fields[0].size = thread->name_size;
    }
    dump->form->event(&dump->writer,
                      &(struct event_line){record, labelled(dump, thread), style, list});
}

static void add_event(struct dump *dump, const struct trace_record *record)
{
    const struct kernel_event *event = record->event;
    const struct thread *other = event->type->role ? threads_note(dump->threads, event) : NULL;
    struct event_style *style = dump->styles->pdata[event->type->index];

    if (!style->is_wanted || record->time < dump->from ||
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
    const struct thread *thread = id ? labelled(dump, threads_find(dump->threads, id)) : NULL;
    if (record->time >= dump->from && passes(dump, thread, -1))
        dump->form->point(&dump->writer,
                          &(struct point_line){record, thread, is_end ? &ended : NULL});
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
    if (record->time >= dump->from && filter_wants_cpu(dump->filter, record->event->cpu))
        dump->form->gap(&dump->writer, record);
}

static inline void add_record(struct dump *dump, const struct trace_record *record)
{
    if (G_LIKELY(record->kind == RECORD_EVENT))
        add_event(dump, record);
    else if (record->kind == RECORD_POINT)
        add_point(dump, record);
    else if (record->kind == RECORD_LOSS)
        add_loss(dump, &record->loss);
    else if (record->kind == RECORD_GAP)
        add_gap(dump, record);
}

static void set_limits(struct dump *dump)
{
    dump->from = filter_from(dump->filter, dump->writer.facts);
    dump->to = filter_to(dump->filter, dump->writer.facts);
}

/* Also wakes when the output's reader goes away, which an idle stream would never show. */
static void wait_for_stream(const struct dump *dump)
{
    struct printer *printer = dump->writer.printer;
    struct pollfd ends[] = {{.fd = reader_fd(dump->reader), .events = POLLIN}, {.fd = printer->fd}};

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

    g_array_set_clear_func(dump.tracks, clear_track);
    reader_filter_types(reader, add_style, &dump);
    add_records(&dump, error);
    for (guint i = 0; i < facts->untimed_losses->len; i++)
        add_loss(&dump, &g_array_index(facts->untimed_losses, struct trace_loss, i));
    printer_flush(printer);
    event_choice_has(dump.events, "", "lost");
    if (reader_has_ended(reader) && !*error && !printer->failure)
        event_choice_report(dump.events);
    if (!*error && !printer->failure && printer->is_unused)
        explain_silence(&dump);

    reader_filter_types(reader, NULL, NULL);
    g_array_unref(dump.tracks);
    g_ptr_array_unref(dump.styles);
    threads_free(dump.threads);
    return !*error;
}
