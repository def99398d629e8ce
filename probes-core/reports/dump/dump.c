#include "reports/dump/dump.h"

#include "lib/log.h"
#include "reports/dump/lines.h"

struct track_state {
    const struct track *track; /* NULL until it is first seen */
    bool is_wanted;
    struct slice_stack slices;
};

struct dump {
    OrderedReader *reader;
    struct filter *filter;
    const struct line_form *form;
    struct line_writer writer;
    struct threads *threads;
    GPtrArray *styles; /* by the index of the layout; some are NULL */
    struct track_state *tracks;
    GPtrArray *seen_names;
    uint64_t start; /* of the first record, or NO_TIME */
    uint64_t from;
    uint64_t to;
    char scratch[PRINTER_ROOM];
};

static struct event_style *add_style(struct dump *dump, const struct layout *layout)
{
    struct event_style *style = event_style_new(layout);

    style->is_wanted = filter_wants_name(dump->filter, layout->group, layout->name);
    label_set(&style->label, dump->scratch, dump->form->event_label(dump->scratch, layout));
    if (layout->index >= dump->styles->len)
        g_ptr_array_set_size(dump->styles, (gint)layout->index + 1);
    g_ptr_array_add(dump->seen_names, (void *)layout->name);
    return dump->styles->pdata[layout->index] = style;
}

static inline struct event_style *style_of(struct dump *dump, const struct layout *layout)
{
    return G_LIKELY(layout->index < dump->styles->len && dump->styles->pdata[layout->index])
               ? dump->styles->pdata[layout->index]
               : add_style(dump, layout);
}

static void add_field_style(struct dump *dump, struct event_style *event,
                            const struct trace_field *field)
{
    if (field->slot >= event->fields->len)
        g_array_set_size(event->fields, field->slot + 1U);
    struct field_style *style = &g_array_index(event->fields, struct field_style, field->slot);
    style->shape = field_shape_of(event->layout, field->name);
    label_set(&style->label, dump->scratch,
              dump->form->field_label(dump->scratch, event->layout, field->name));
}

static void show_event(struct dump *dump, const struct trace_record *record, struct thread *thread,
                       struct event_style *style)
{
    struct field_list *list = ordered_reader_decode(dump->reader);

    if (!list)
        return;
    if (G_UNLIKELY(!thread->label.size))
        label_set(&thread->label, dump->scratch, dump->form->thread_label(dump->scratch, thread));
    for (const struct trace_field *field = list->fields; field < list->fields + list->count;
         field++)
        if (G_UNLIKELY(field->slot >= style->fields->len ||
                       !g_array_index(style->fields, struct field_style, field->slot).label.text))
            add_field_style(dump, style, field);
    /* The thread may have been renamed since the switch that prev_comm was taken from. */
    if (list->count && list->fields[0].is_inferred && thread->identity.id > 0) {
        list->fields[0].text = thread->identity.name;
        list->fields[0].size = thread->name_size;
    }
    dump->form->event(&dump->writer, &(struct event_line){record, thread, style, list});
}

static void add_event(struct dump *dump, const struct trace_record *record)
{
    const struct raw_event *event = record->event;
    const struct filter *filter = dump->filter;
    const struct thread *other = event->layout->role ? threads_note(dump->threads, event) : NULL;
    struct event_style *style = style_of(dump, event->layout);

    if (!style->is_wanted || record->time < dump->from || !filter_wants_cpu(filter, event->cpu))
        return;
    struct thread *thread = threads_find(dump->threads, event->pid);
    if (!filter->pids->len || filter_names_thread(filter, thread) ||
        (other && filter_names_thread(filter, other)))
        show_event(dump, record, thread, style);
}

static void add_point(struct dump *dump, const struct trace_record *record)
{
    const struct track *track = record->point.track;
    struct track_state *state = &dump->tracks[track->index];
    struct filter *filter = dump->filter;
    struct open_slice ended;

    /* A track has no thread and no CPU, so those filters hide it unless it is asked for. */
    if (!state->track) {
        state->track = track;
        state->is_wanted = filter_wants_name(filter, "track", track->name) &&
                           (filter->patterns->len || (!filter->pids->len && !filter->cpus));
        g_ptr_array_add(dump->seen_names, (void *)track->name);
    }
    if (!state->is_wanted)
        return;
    const bool is_end = slice_stack_note(&state->slices, record->time, &record->point, &ended);
    if (record->time >= dump->from)
        dump->form->point(&dump->writer, record, is_end ? &ended : NULL);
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

static uint64_t resolve(struct time_limit limit, uint64_t start)
{
    return limit.time + (limit.is_relative ? start : 0);
}

/* Returns whether it came to the end of the trace. */
static bool add_records(struct dump *dump, GError **error)
{
    const struct trace_record *record = ordered_reader_next(dump->reader, error);

    dump->start = record ? record->time : NO_TIME;
    dump->from = resolve(dump->filter->from, record ? record->time : 0);
    dump->to = resolve(dump->filter->to, record ? record->time : 0);
    for (; record && record->time <= dump->to && !dump->writer.printer->failure;
         record = ordered_reader_next(dump->reader, error)) {
        if (G_LIKELY(record->kind == RECORD_EVENT))
            add_event(dump, record);
        else if (record->kind == RECORD_POINT)
            add_point(dump, record);
        else if (record->kind == RECORD_LOSS)
            add_loss(dump, &record->loss);
        else
            add_gap(dump, record);
    }
    return !record;
}

/* Silence would not tell a mistaken filter from an empty trace. */
static void explain_silence(const struct dump *dump)
{
    const struct filter *filter = dump->filter;
    char start[32];

    *put_seconds(start, dump->start) = '\0';
    if (dump->start == NO_TIME)
        log_message("the trace has no events%s",
                    ordered_reader_survey(dump->reader)->facts.last_sample
                        ? ", only samples, which Perfetto shows"
                        : "");
    else if (filter->from.time || filter->to.time != NO_TIME)
        log_message("nothing passes the filters; the trace begins at %s", start);
    else if (filter->pids->len || filter->cpus)
        log_message("nothing passes the filters");
}

bool dump_trace(OrderedReader *reader, struct filter *filter, bool as_json, struct printer *printer,
                GError **error)
{
    const struct trace_facts *facts = &ordered_reader_survey(reader)->facts;
    const size_t track_count = FIRST_TRACK_INDEX + g_hash_table_size(facts->tracks);
    struct dump dump = {.reader = reader,
                        .filter = filter,
                        .form = as_json ? &json_lines : &text_lines,
                        .writer = {printer, dialect_of(facts)},
                        .threads = threads_new(facts),
                        .styles = g_ptr_array_new_with_free_func(event_style_free),
                        .tracks = g_new0(struct track_state, track_count),
                        .seen_names = g_ptr_array_new()};

    const bool has_seen_all = add_records(&dump, error);
    for (guint i = 0; i < facts->untimed_losses->len; i++)
        add_loss(&dump, &g_array_index(facts->untimed_losses, struct trace_loss, i));
    printer_flush(printer);
    filter_wants_name(filter, "", "lost");
    if (has_seen_all && !*error && !printer->failure)
        filter_report(filter, dump.seen_names);
    if (!*error && printer->is_unused)
        explain_silence(&dump);

    for (size_t i = 0; i < track_count; i++)
        slice_stack_clear(&dump.tracks[i].slices);
    g_free(dump.tracks);
    g_ptr_array_unref(dump.seen_names);
    g_ptr_array_unref(dump.styles);
    threads_free(dump.threads);
    return !*error;
}
