#include "lib/clock.h"
#include "reports/dump/lines.h"
#include "reports/escape.h"

enum {
    NAME_WIDTH = 16,
    PID_WIDTH = 7,
    SECONDS_WIDTH = 5,
    /* "NAME-PID [CPU]", whose place a track's name takes. */
    SOURCE_WIDTH = NAME_WIDTH + 1 + PID_WIDTH + 6,
    CALL_TIME_WIDTH = 12,
    DEEPEST_CALL = 100,
};

static char *put_spaces(char *at, ptrdiff_t count)
{
    return count > 0 ? (char *)memset(at, ' ', (size_t)count) + count : at;
}

/* Moves what lies between `start` and `end` to the right of a column. */
static char *align_right(char *start, char *end, ptrdiff_t width)
{
    const ptrdiff_t padding = width - (end - start);

    if (padding <= 0)
        return end;
    memmove(start + padding, start, (size_t)(end - start));
    put_spaces(start, padding);
    return end + padding;
}

static char *put_thread_label(char *start, int32_t id, const char *name)
{
    char *at =
        *name ? put_escaped(start, name, strlen(name), AS_TEXT) : PUT_LITERAL(start, "<...>");
    char *const pid = PUT_LITERAL(align_right(start, at, NAME_WIDTH), "-");

    at = id == TRACE_UNKNOWN_PID ? PUT_LITERAL(pid, "?") : put_signed(pid, id);
    return PUT_LITERAL(put_spaces(at, PID_WIDTH - (at - pid)), " [");
}

static char *put_event_label(char *at, const struct trace_event_type *type)
{
    at = put_escaped(PUT_LITERAL(at, ": "), type->name, strlen(type->name), AS_TEXT);
    return PUT_LITERAL(at, ":");
}

static char *put_field_label(char *at, const struct trace_event_type *type,
                             const struct trace_field_type *field)
{
    if (type->role == ROLE_SWITCH && field->role == FIELD_NAME)
        at = PUT_LITERAL(at, " ==>");
    return PUT_LITERAL(put_escaped(PUT_LITERAL(at, " "), field->name, strlen(field->name), AS_TEXT),
                       "=");
}

static inline char *put_cpu(char *at, uint32_t cpu)
{
    memset(at, '0', 2);
    return PUT_LITERAL(put_unsigned(at + (cpu < 100) + (cpu < 10), cpu), "]");
}

static inline char *put_time(char *at, uint64_t time)
{
    const uint64_t seconds = time / NS_PER_SECOND;

    memset(at, ' ', SECONDS_WIDTH);
    return put_seconds(
        at + 1 + (seconds < 10000) + (seconds < 1000) + (seconds < 100) + (seconds < 10), time);
}

static inline char *print_value(const struct line_writer *writer, char *at,
                                const struct trace_field *field)
{
    if (field->kind == TRACE_BYTES)
        return print_hex_bytes(writer->printer, at, field->text, field->size);
    if (field->text)
        return print_escaped(writer->printer, at, field->text, field->size, AS_TEXT);
    if (field->kind == TRACE_REAL)
        return put_real(at, field->number);
    if (field->type)
        return put_field_number(at, field->type, field->number);
    return field->kind == TRACE_SIGNED ? put_signed(at, (int64_t)field->number)
                                       : put_unsigned(at, field->number);
}

static char *put_named(char *at, const struct named_value *value)
{
    char text[VALUE_TEXT_ROOM];
    bool is_exact;
    const char *name = value_name(text, value, &is_exact);

    /* As the first releases show it. */
    is_exact &= value->event->type->form != TRACE_FORM_KPROBE;
    if (!name || !is_exact)
        at = put_field_number(at, value->field, value->number);
    if (!name)
        return at;
    at = put_escaped(is_exact ? at : PUT_LITERAL(at, " ("), name, strlen(name), AS_TEXT);
    return is_exact ? at : PUT_LITERAL(at, ")");
}

static char *print_stack(struct printer *printer, char *at, const struct trace_field *field)
{
    for (struct wire stack = wire_of(field->text, field->size); stack.at != stack.end;) {
        const struct wire frame = take_frame(&stack);

        at = print_escaped(printer, PUT_LITERAL(at, "\n => "), frame.at, wire_size(frame), AS_TEXT);
    }
    return at;
}

static char *print_fields(const struct line_writer *writer, char *at, const struct event_line *line)
{
    struct trace_field *const fields = line->list->fields;
    const struct trace_field *stack = NULL;

    for (struct trace_field *field = fields; field < fields + line->list->count; field++) {
        const struct field_style *style = style_of_field(line, field);

        at = printer_room(writer->printer, at);
        if (G_UNLIKELY(style->is_hidden))
            continue;
        if (G_UNLIKELY(is_stack(field))) {
            stack = field;
            continue;
        }
        if (G_UNLIKELY(is_marker(line, field))) {
            trim_marker(field);
            *at++ = ' ';
        } else if (field->type->is_list && field > fields && field[-1].type == field->type) {
            *at++ = ',';
        } else {
            at = put_label(at, &style->label);
        }
        at = has_name(style, field)
                 ? put_name_of(writer, printer_room(writer->printer, at), line, field, put_named)
                 : print_value(writer, at, field);
    }
    return stack ? print_stack(writer->printer, printer_room(writer->printer, at), stack) : at;
}

/* Removes a field from the list. Returns one without a name if there is none. */
static struct trace_field extract(struct field_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct trace_field field = list->fields[i];

        if (*field.name == *name && strcmp(field.name, name) == 0) {
            memmove(list->fields + i, list->fields + i + 1, (--list->count - i) * sizeof field);
            return field;
        }
    }
    return (struct trace_field){0};
}

/* Shows the fields that make up a function graph, and leaves any others in the list. */
static char *print_graph(const struct line_writer *writer, char *at, const struct event_line *line)
{
    const bool is_return = line->style->shape == SHAPE_GRAPH_EXIT;
    const struct trace_field function = extract(line->list, "func");
    const uint64_t depth = extract(line->list, "depth").number;
    const uint64_t called = extract(line->list, "calltime").number;
    const uint64_t returned = extract(line->list, "rettime").number;
    const struct trace_field overrun = extract(line->list, "overrun");

    if (overrun.number)
        line->list->fields[line->list->count++] = overrun;
    at = align_right(at, called && returned >= called ? put_duration(at, returned - called) : at,
                     CALL_TIME_WIDTH + is_return);
    at = put_spaces(PUT_LITERAL(at, " | "), 2 * (ptrdiff_t)MIN(depth, DEEPEST_CALL));
    if (is_return)
        return PUT_LITERAL(print_value(writer, PUT_LITERAL(at, "} /* "), &function), " */");
    return PUT_LITERAL(print_value(writer, at, &function), "() {");
}

static void print_event(const struct line_writer *writer, const struct event_line *line)
{
    char *at = printer_room(writer->printer, writer->printer->at);

    at = put_cpu(put_label(at, line->thread), line->record->event->cpu);
    at = put_label(put_time(at, line->record->time), &line->style->label);
    if (line->style->shape == SHAPE_GRAPH_ENTRY || line->style->shape == SHAPE_GRAPH_EXIT)
        at = print_graph(writer, at, line);
    writer->printer->at = PUT_LITERAL(print_fields(writer, at, line), "\n");
}

static char *print_string(struct printer *printer, char *at, const char *text)
{
    return print_escaped(printer, at, text, strlen(text), AS_TEXT);
}

static char *print_arguments(const struct line_writer *writer, char *at, struct wire arguments)
{
    struct trace_field value;
    struct wire name;

    while (track_point_next_argument(&arguments, &name, &value)) {
        at =
            print_escaped(writer->printer, PUT_LITERAL(at, " "), name.at, wire_size(name), AS_TEXT);
        at = print_value(writer, PUT_LITERAL(at, "="), &value);
    }
    return at;
}

/* A line without a thread begins with `source` instead. The CPU is negative if it is not known. */
static char *print_heading(struct printer *printer, const struct label *thread, int32_t cpu,
                           const char *source, uint64_t time)
{
    char *at = printer_room(printer, printer->at);

    if (!thread)
        at =
            print_string(printer, put_spaces(at, SOURCE_WIDTH - (ptrdiff_t)strlen(source)), source);
    else if (cpu < 0)
        at = PUT_LITERAL(put_label(at, thread), "---]");
    else
        at = put_cpu(put_label(at, thread), (uint32_t)cpu);
    return PUT_LITERAL(put_time(at, time), ": ");
}

static inline char *put_length(char *at, uint64_t duration)
{
    return duration == NO_TIME ? at
                               : PUT_LITERAL(put_duration(PUT_LITERAL(at, " ("), duration), ")");
}

/* The innermost frame comes first, as in the kernel's stacks. */
static char *print_frames(struct printer *printer, char *at, const struct trace_stack *stack)
{
    for (uint32_t depth = stack ? stack->depth : 0; depth-- > 0;) {
        const struct trace_frame *frame = stack->frames[depth];

        at = PUT_LITERAL(printer_room(printer, at), "\n => ");
        at = *frame->function ? print_string(printer, at, frame->function)
                              : put_hex(at, frame->address);
        if (*frame->source)
            at = put_unsigned(
                PUT_LITERAL(print_string(printer, PUT_LITERAL(at, " "), frame->source), ":"),
                frame->line);
        if (*frame->file)
            at = PUT_LITERAL(print_string(printer, PUT_LITERAL(at, " ("), frame->file), ")");
    }
    return at;
}

static void print_call(const struct line_writer *writer, uint64_t time, const struct label *thread,
                       const struct call_line *line)
{
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, thread, (int32_t)line->cpu, "", time);

    at = put_length(print_escaped(printer, at, line->text->str, line->text->len, AS_TEXT),
                    line->duration);
    if (!line->is_finished && line->start != time)
        at = PUT_LITERAL(put_seconds(PUT_LITERAL(at, " (unfinished since "), line->start), ")");
    printer->at = PUT_LITERAL(at, "\n");
}

static void print_values(const struct line_writer *writer, uint64_t time,
                         const struct label *thread, const struct value_line *line)
{
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, thread, line->cpu, line->group, time);

    at = PUT_LITERAL(print_string(printer, at, line->name), ":");
    for (size_t i = 0; i < line->field_count; i++) {
        at = PUT_LITERAL(print_string(printer, PUT_LITERAL(at, " "), line->fields[i].name), "=");
        at = print_value(writer, at, &line->fields[i]);
    }
    at = put_length(printer_room(printer, at), line->duration);
    printer->at = PUT_LITERAL(print_frames(printer, at, line->stack), "\n");
}

static void print_point(const struct line_writer *writer, const struct point_line *line)
{
    const struct trace_record *record = line->record;
    const struct track_point *point = &record->point;
    const struct open_slice *ended = line->ended;
    const struct wire name = ended ? wire_of(ended->name, ended->name_size) : point->name;
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, line->thread, -1, point->track->name, record->time);

    if (line->thread && *point->track->name)
        at = PUT_LITERAL(print_string(printer, at, point->track->name), ": ");
    at = PUT_LITERAL(stpcpy(at, point_word(point->type)), ":");
    if (point->type == POINT_COUNTER)
        at = print_value(writer, PUT_LITERAL(at, " "), &point->value);
    else if (name.at != name.end)
        at = print_escaped(printer, PUT_LITERAL(at, " "), name.at, wire_size(name), AS_TEXT);
    at = put_length(at, ended ? record->time - ended->start : NO_TIME);
    at = print_frames(printer, print_arguments(writer, at, point->arguments), point->stack);
    printer->at = PUT_LITERAL(at, "\n");
}

static char *print_loss_heading(struct printer *printer, int32_t cpu, uint64_t time)
{
    char *const start = printer_room(printer, printer->at);
    char *at = PUT_LITERAL(start, "*** LOST ***");

    if (cpu >= 0)
        at = put_cpu(PUT_LITERAL(at, " ["), (uint32_t)cpu);
    at = align_right(start, at, SOURCE_WIDTH);
    return time == NO_TIME ? PUT_LITERAL(at, " at unknown times") : put_time(at, time);
}

static void print_gap(const struct line_writer *writer, const struct trace_record *record)
{
    const struct kernel_event *gap = record->event;
    char *at = print_loss_heading(writer->printer, (int32_t)gap->cpu, record->time);

    at = PUT_LITERAL(at, ": gap: events are missing since ");
    at = gap->gap_start ? put_seconds(at, gap->gap_start) : PUT_LITERAL(at, "the start");
    writer->printer->at = PUT_LITERAL(at, "\n");
}

static void print_loss(const struct line_writer *writer, const struct trace_loss *loss)
{
    struct printer *printer = writer->printer;
    char *at = PUT_LITERAL(print_loss_heading(printer, loss->cpu, loss->time), ": lost: ");

    at = loss->count ? put_unsigned(at, loss->count) : PUT_LITERAL(at, "some");
    at = print_string(printer, PUT_LITERAL(at, " events: "), loss->stage);
    if (*loss->source)
        at = PUT_LITERAL(print_string(printer, PUT_LITERAL(at, " ("), loss->source), ")");
    printer->at = PUT_LITERAL(at, "\n");
}

const struct line_form text_lines = {
    .thread_label = put_thread_label,
    .event_label = put_event_label,
    .field_label = put_field_label,
    .event = print_event,
    .point = print_point,
    .call = print_call,
    .values = print_values,
    .gap = print_gap,
    .loss = print_loss,
};
