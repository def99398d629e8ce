#include "reports/dump/lines.h"
#include "reports/escape.h"

#include <math.h>

/* Many readers of JSON would round a larger number, or refuse it. */
#define LARGEST_EXACT ((UINT64_C(1) << 53) - 1)

static char *put_string(char *at, const char *text, size_t size)
{
    return PUT_LITERAL(put_escaped(PUT_LITERAL(at, "\""), text, size, AS_JSON), "\"");
}

static inline char *print_string(struct printer *printer, char *at, const void *text, size_t size)
{
    return PUT_LITERAL(print_escaped(printer, PUT_LITERAL(at, "\""), text, size, AS_JSON), "\"");
}

static char *put_thread_label(char *at, const struct thread *thread)
{
    at = PUT_LITERAL(at, ",\"pid\":");
    at = thread->identity.id == TRACE_UNKNOWN_PID ? PUT_LITERAL(at, "null")
                                                  : put_signed(at, thread->identity.id);
    at = PUT_LITERAL(at, ",\"comm\":");
    return thread->name_size ? put_string(at, thread->identity.name, thread->name_size)
                             : PUT_LITERAL(at, "null");
}

static char *put_event_label(char *at, const struct layout *layout)
{
    at = put_string(PUT_LITERAL(at, ",\"group\":"), layout->group, strlen(layout->group));
    at = put_string(PUT_LITERAL(at, ",\"name\":"), layout->name, strlen(layout->name));
    return PUT_LITERAL(at, ",\"fields\":{");
}

static char *put_field_label(char *at, const struct layout *layout G_GNUC_UNUSED, const char *name)
{
    return PUT_LITERAL(put_string(at, name, strlen(name)), ":");
}

static bool is_finite(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return isfinite(value);
}

static inline char *put_number(char *at, enum trace_value_kind kind, uint64_t number)
{
    const bool is_negative = kind == TRACE_SIGNED && (int64_t)number < 0;
    const bool is_quoted =
        kind == TRACE_REAL ? !is_finite(number) : (is_negative ? -number : number) > LARGEST_EXACT;

    *at = '"';
    at += is_quoted;
    at = kind == TRACE_REAL ? put_real(at, number)
         : is_negative      ? put_signed(at, (int64_t)number)
                            : put_unsigned(at, number);
    *at = '"';
    return at + is_quoted;
}

static inline char *print_value(struct printer *printer, char *at, const struct trace_field *field)
{
    if (field->kind == TRACE_BYTES)
        return PUT_LITERAL(
            print_hex_bytes(printer, PUT_LITERAL(at, "\""), field->text, field->size), "\"");
    return field->text ? print_string(printer, at, field->text, field->size)
                       : put_number(at, field->kind, field->number);
}

/* Each member is followed by a comma, so the last one's has to go. */
static inline char *put_closing(char *at, char bracket)
{
    at -= at[-1] == ',';
    *at = bracket;
    return at + 1;
}

static char *print_stack(struct printer *printer, char *at, const struct trace_field *field)
{
    *at++ = '[';
    for (struct wire stack = wire_of(field->text, field->size); stack.at != stack.end;) {
        const struct wire frame = take_frame(&stack);

        at = PUT_LITERAL(print_string(printer, at, frame.at, wire_size(frame)), ",");
    }
    return put_closing(at, ']');
}

/* Leaves `*field` at the last of the list. */
static char *print_list(struct printer *printer, char *at, struct trace_field **field,
                        const struct trace_field *end)
{
    for (*at++ = '[';; ++*field) {
        at = PUT_LITERAL(print_value(printer, printer_room(printer, at), *field), ",");
        if (*field + 1 == end || (*field)[1].slot != (*field)->slot)
            return put_closing(at, ']');
    }
}

static char *put_word(char *at, enum field_shape shape, const char *word)
{
    static const char *const keys[] = {[SHOWN_AS_STATE] = ",\"state\":\"",
                                       [SHOWN_AS_SYSCALL] = ",\"syscall\":\"",
                                       [SHOWN_AS_SOFTIRQ] = ",\"softirq\":\"",
                                       [SHOWN_AS_KPROBE_TYPE] = ",\"probe\":\""};

    return PUT_LITERAL(stpcpy(stpcpy(at, keys[shape]), word), "\"");
}

static char *print_fields(const struct line_writer *writer, char *at, const struct event_line *line)
{
    const struct trace_field *const end = line->list->fields + line->list->count;
    struct printer *printer = writer->printer;
    enum field_shape worded = SHOWN_PLAINLY;
    const char *word = NULL;

    for (struct trace_field *field = line->list->fields; field < end; field++) {
        const struct field_style *style = style_of_field(line, field);

        at = put_label(printer_room(printer, at), &style->label);
        if (style->shape >= SHOWN_AS_STATE) {
            worded = style->shape;
            word = field_word(worded, writer->dialect, field->number);
        } else if (G_UNLIKELY(style->shape == SHOWN_AS_MARKER)) {
            trim_marker(field);
        }
        if (G_UNLIKELY(style->shape == SHOWN_AS_STACK && field->text))
            at = print_stack(printer, at, field);
        else if (field->is_in_list)
            at = print_list(printer, at, &field, end);
        else
            at = print_value(printer, at, field);
        *at++ = ',';
    }
    at = put_closing(at, '}');
    return word ? put_word(at, worded, word) : at;
}

static void print_event(const struct line_writer *writer, const struct event_line *line)
{
    char *at = printer_room(writer->printer, writer->printer->at);

    at = put_unsigned(PUT_LITERAL(at, "{\"type\":\"event\",\"ts\":"), line->record->time);
    at = put_unsigned(PUT_LITERAL(at, ",\"cpu\":"), line->record->event->cpu);
    at = put_label(put_label(at, &line->thread->label), &line->style->label);
    writer->printer->at = PUT_LITERAL(print_fields(writer, at, line), "}\n");
}

static char *put_time(char *at, uint64_t time)
{
    return time == NO_TIME ? PUT_LITERAL(at, "null") : put_unsigned(at, MIN(time, INT64_MAX));
}

static char *print_heading(struct printer *printer, const char *type, uint64_t time)
{
    char *at = PUT_LITERAL(printer_room(printer, printer->at), "{\"type\":\"");

    return put_time(PUT_LITERAL(stpcpy(at, type), "\",\"ts\":"), time);
}

static char *print_arguments(struct printer *printer, char *at, struct wire arguments)
{
    struct trace_field value;
    struct wire name;

    at = PUT_LITERAL(at, ",\"fields\":{");
    while (track_point_next_argument(&arguments, &name, &value)) {
        at = PUT_LITERAL(print_string(printer, at, name.at, wire_size(name)), ":");
        at = PUT_LITERAL(print_value(printer, at, &value), ",");
    }
    return put_closing(at, '}');
}

static void print_point(const struct line_writer *writer, const struct trace_record *record,
                        const struct open_slice *ended)
{
    const struct track_point *point = &record->point;
    const struct wire name = ended ? wire_of(ended->name, ended->name_size) : point->name;
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, point_word(point->type), record->time);

    at = print_string(printer, PUT_LITERAL(at, ",\"track\":"), point->track->name,
                      strlen(point->track->name));
    if (point->type == POINT_COUNTER) {
        at = print_value(printer, PUT_LITERAL(at, ",\"value\":"), &point->value);
    } else {
        at = print_string(printer, PUT_LITERAL(at, ",\"name\":"), name.at, wire_size(name));
        if (ended)
            at = put_time(PUT_LITERAL(at, ",\"dur\":"), record->time - ended->start);
        at = print_arguments(printer, at, point->arguments);
    }
    printer->at = PUT_LITERAL(at, "}\n");
}

static void print_gap(const struct line_writer *writer, const struct trace_record *record)
{
    const struct raw_event *gap = record->event;
    char *at = print_heading(writer->printer, "gap", record->time);

    at = put_unsigned(PUT_LITERAL(at, ",\"cpu\":"), gap->cpu);
    at = put_time(PUT_LITERAL(at, ",\"since\":"), gap->gap_start ? gap->gap_start : NO_TIME);
    writer->printer->at = PUT_LITERAL(at, "}\n");
}

static void print_loss(const struct line_writer *writer, const struct trace_loss *loss)
{
    struct printer *printer = writer->printer;
    char *at = PUT_LITERAL(print_heading(printer, "lost", loss->time), ",\"cpu\":");

    at = loss->cpu < 0 ? PUT_LITERAL(at, "null") : put_signed(at, loss->cpu);
    at = PUT_LITERAL(at, ",\"count\":");
    at = loss->count ? put_number(at, TRACE_UNSIGNED, loss->count) : PUT_LITERAL(at, "null");
    at = print_string(printer, PUT_LITERAL(at, ",\"stage\":"), loss->stage, strlen(loss->stage));
    at = print_string(printer, PUT_LITERAL(at, ",\"source\":"), loss->source, strlen(loss->source));
    printer->at = PUT_LITERAL(at, "}\n");
}

const struct line_form json_lines = {put_thread_label, put_event_label, put_field_label,
                                     print_event,      print_point,     print_gap,
                                     print_loss};
