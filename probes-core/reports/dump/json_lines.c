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

static char *put_thread_label(char *at, int32_t id, const char *name)
{
    at = PUT_LITERAL(at, ",\"pid\":");
    at = id == TRACE_UNKNOWN_PID ? PUT_LITERAL(at, "null") : put_signed(at, id);
    at = PUT_LITERAL(at, ",\"comm\":");
    return *name ? put_string(at, name, strlen(name)) : PUT_LITERAL(at, "null");
}

static char *put_event_label(char *at, const struct trace_event_type *type)
{
    at = put_string(PUT_LITERAL(at, ",\"group\":"), type->group, strlen(type->group));
    at = put_string(PUT_LITERAL(at, ",\"name\":"), type->name, strlen(type->name));
    return PUT_LITERAL(at, ",\"fields\":{");
}

static char *put_field_label(char *at, const struct trace_event_type *type G_GNUC_UNUSED,
                             const struct trace_field_type *field)
{
    return PUT_LITERAL(put_string(at, field->name, strlen(field->name)), ":");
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
        if (*field + 1 == end || (*field)[1].type != (*field)->type)
            return put_closing(at, ']');
    }
}

/* Puts nothing for a number without a name. */
static char *put_named(char *at, const struct named_value *value)
{
    char text[VALUE_TEXT_ROOM];
    const char *name = value_name(text, value, NULL);

    return name ? put_string(at, name, strlen(name)) : at;
}

/* The first releases gave these names a key of the event's own. */
static const char *own_key_of(const struct trace_event_type *type,
                              const struct trace_field_type *field)
{
    if (type->role == ROLE_SWITCH && field->role == FIELD_DETAIL)
        return ",\"state\":";
    if (field->kind == FIELD_KIND_SYSCALL)
        return ",\"syscall\":";
    if (type->form == TRACE_FORM_KPROBE)
        return ",\"probe\":";
    return g_str_has_prefix(type->name, "softirq_") ? ",\"softirq\":" : NULL;
}

static char *print_names(const struct line_writer *writer, char *at, const struct event_line *line)
{
    const struct trace_field *const end = line->list->fields + line->list->count;
    const struct trace_field *with_own_key = NULL;
    const char *opening = ",\"names\":{";

    for (const struct trace_field *field = line->list->fields; field < end; field++) {
        const struct field_style *style = style_of_field(line, field);
        char name[PRINTER_ROOM];

        if (!has_name(style, field) || style->is_hidden || field->type->is_list)
            continue;
        const size_t size = (size_t)(put_name_of(writer, name, line, field, put_named) - name);
        if (!size)
            continue;
        at = put_label(stpcpy(printer_room(writer->printer, at), opening), &style->label);
        at = mempcpy(printer_room(writer->printer, at), name, size);
        opening = ",";
        if (own_key_of(line->style->type, field->type))
            with_own_key = field;
    }
    if (!opening[1])
        *at++ = '}';
    if (!with_own_key)
        return at;
    at = stpcpy(printer_room(writer->printer, at),
                own_key_of(line->style->type, with_own_key->type));
    return put_name_of(writer, at, line, with_own_key, put_named);
}

static char *print_fields(const struct line_writer *writer, char *at, const struct event_line *line)
{
    const struct trace_field *const end = line->list->fields + line->list->count;
    struct printer *printer = writer->printer;
    bool has_names = false;

    for (struct trace_field *field = line->list->fields; field < end; field++) {
        const struct field_style *style = style_of_field(line, field);

        if (G_UNLIKELY(style->is_hidden))
            continue;
        at = put_label(printer_room(printer, at), &style->label);
        has_names |= style->has_names;
        if (G_UNLIKELY(is_marker(line, field)))
            trim_marker(field);
        if (G_UNLIKELY(is_stack(field)))
            at = print_stack(printer, at, field);
        else if (field->type->is_list)
            at = print_list(printer, at, &field, end);
        else
            at = print_value(printer, at, field);
        *at++ = ',';
    }
    at = put_closing(at, '}');
    return has_names ? print_names(writer, at, line) : at;
}

static void print_event(const struct line_writer *writer, const struct event_line *line)
{
    char *at = printer_room(writer->printer, writer->printer->at);

    at = put_unsigned(PUT_LITERAL(at, "{\"type\":\"event\",\"ts\":"), line->record->time);
    at = put_unsigned(PUT_LITERAL(at, ",\"cpu\":"), line->record->event->cpu);
    at = put_label(put_label(at, line->thread), &line->style->label);
    at = print_fields(writer, at, line);
    if (line->call)
        at = print_string(writer->printer, PUT_LITERAL(at, ",\"call\":"), line->call->text->str,
                          line->call->text->len);
    if (line->call && line->call->duration != NO_TIME)
        at = put_unsigned(PUT_LITERAL(at, ",\"dur\":"), line->call->duration);
    writer->printer->at = PUT_LITERAL(at, "}\n");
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

static char *print_member(struct printer *printer, char *at, const char *key, const char *text)
{
    return print_string(printer, stpcpy(at, key), text, strlen(text));
}

/* The innermost frame comes first, as in the kernel's stacks. */
static char *print_frames(struct printer *printer, char *at, const struct trace_stack *stack)
{
    if (!stack)
        return at;
    at = PUT_LITERAL(at, ",\"stack\":[");
    for (uint32_t depth = stack->depth; depth-- > 0;) {
        const struct trace_frame *frame = stack->frames[depth];

        at = print_member(printer, at, "{\"function\":", frame->function);
        at = print_member(printer, at, ",\"file\":", frame->file);
        at = put_number(PUT_LITERAL(at, ",\"address\":"), TRACE_UNSIGNED, frame->address);
        if (*frame->source) {
            at = print_member(printer, at, ",\"source\":", frame->source);
            at = put_unsigned(PUT_LITERAL(at, ",\"line\":"), frame->line);
        }
        at = PUT_LITERAL(at, "},");
    }
    return put_closing(at, ']');
}

static void print_values(const struct line_writer *writer, uint64_t time,
                         const struct label *thread, const struct value_line *line)
{
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, line->type, time);

    if (line->cpu >= 0)
        at = put_signed(PUT_LITERAL(at, ",\"cpu\":"), line->cpu);
    if (thread)
        at = put_label(at, thread);
    at = print_member(printer, at, ",\"group\":", line->group);
    at = print_member(printer, at, ",\"name\":", line->name);
    if (line->duration != NO_TIME)
        at = put_time(PUT_LITERAL(at, ",\"dur\":"), line->duration);
    at = PUT_LITERAL(at, ",\"fields\":{");
    for (size_t i = 0; i < line->field_count; i++) {
        at = PUT_LITERAL(print_member(printer, at, "", line->fields[i].name), ":");
        at = PUT_LITERAL(print_value(printer, at, &line->fields[i]), ",");
    }
    printer->at = PUT_LITERAL(print_frames(printer, put_closing(at, '}'), line->stack), "}\n");
}

static void print_point(const struct line_writer *writer, const struct point_line *line)
{
    const struct trace_record *record = line->record;
    const struct open_slice *ended = line->ended;
    const struct track_point *point = &record->point;
    const struct wire name = ended ? wire_of(ended->name, ended->name_size) : point->name;
    struct printer *printer = writer->printer;
    char *at = print_heading(printer, point_word(point->type), record->time);

    if (line->thread)
        at = put_label(at, line->thread);
    at = print_string(printer, PUT_LITERAL(at, ",\"track\":"), point->track->name,
                      strlen(point->track->name));
    if (point->type == POINT_COUNTER) {
        at = print_value(printer, PUT_LITERAL(at, ",\"value\":"), &point->value);
    } else {
        at = print_string(printer, PUT_LITERAL(at, ",\"name\":"), name.at, wire_size(name));
        if (ended)
            at = put_time(PUT_LITERAL(at, ",\"dur\":"), record->time - ended->start);
        at = print_frames(printer, print_arguments(printer, at, point->arguments), point->stack);
    }
    printer->at = PUT_LITERAL(at, "}\n");
}

static void print_gap(const struct line_writer *writer, const struct trace_record *record)
{
    const struct kernel_event *gap = record->event;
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

const struct line_form json_lines = {
    .thread_label = put_thread_label,
    .event_label = put_event_label,
    .field_label = put_field_label,
    .event = print_event,
    .point = print_point,
    .values = print_values,
    .gap = print_gap,
    .loss = print_loss,
};
