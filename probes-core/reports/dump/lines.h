/* The two forms of a dump's lines. */
#ifndef PROBESD_REPORTS_DUMP_LINES_H
#define PROBESD_REPORTS_DUMP_LINES_H

#include "model/slices.h"
#include "reader/reader.h"
#include "reports/dump/styles.h"
#include "reports/dump/value_lines.h"

struct line_writer {
    struct printer *printer;
    const struct trace_facts *facts;
};

struct event_line {
    const struct trace_record *record;
    const struct label *thread;
    const struct event_style *style; /* with a label for each field */
    struct field_list *list;
    const struct call_line *call; /* that the event finishes, or NULL */
};

struct point_line {
    const struct trace_record *record;
    const struct label *thread;     /* that the track belongs to, or NULL */
    const struct open_slice *ended; /* the slice that the point ends, or NULL */
};

struct line_form {
    /* These three put the labels, which must fit in half of PRINTER_ROOM. */
    char *(*thread_label)(char *at, int32_t id, const char *name);
    char *(*event_label)(char *at, const struct trace_event_type *type);
    char *(*field_label)(char *at, const struct trace_event_type *type,
                         const struct trace_field_type *field);

    void (*event)(const struct line_writer *writer, const struct event_line *line);
    void (*point)(const struct line_writer *writer, const struct point_line *line);
    /* NULL in a form that keeps a line for each of a call's events. */
    void (*call)(const struct line_writer *writer, uint64_t time, const struct label *thread,
                 const struct call_line *line);
    /* The thread may be NULL. */
    void (*values)(const struct line_writer *writer, uint64_t time, const struct label *thread,
                   const struct value_line *line);
    void (*gap)(const struct line_writer *writer, const struct trace_record *record);
    /* Its time may be NO_TIME. */
    void (*loss)(const struct line_writer *writer, const struct trace_loss *loss);
};

extern const struct line_form text_lines;
extern const struct line_form json_lines;

static inline const struct field_style *style_of_field(const struct event_line *line,
                                                       const struct trace_field *field)
{
    return &g_array_index(line->style->fields, struct field_style, field->type->slot);
}

static inline bool is_stack(const struct trace_field *field)
{
    return field->type->kind == FIELD_KIND_STACK && field->text;
}

static inline bool is_marker(const struct event_line *line, const struct trace_field *field)
{
    return line->style->shape == SHAPE_MARKER && field->kind == TRACE_TEXT &&
           strcmp(field->name, "buf") == 0;
}

static inline bool has_name(const struct field_style *style, const struct trace_field *field)
{
    return style->has_names && (!field->text || field->type->kind == FIELD_KIND_WITHHELD);
}

/* Puts what stands for a number that may have a name. It may take most of PRINTER_ROOM. */
typedef char *put_named_fn(char *at, const struct named_value *value);

/* Most such fields have few values, so the texts of recent ones are kept. */
static inline char *put_name_of(const struct line_writer *writer, char *at,
                                const struct event_line *line, const struct trace_field *field,
                                put_named_fn *put)
{
    const struct named_value value = {writer->facts, line->record->event, field->type,
                                      field->number};
    struct recent_value *recent = style_of_field(line, field)->recent;

    if (!recent)
        return put(at, &value);
    recent += field->number % RECENT_VALUES;
    if (G_UNLIKELY(!recent->is_set || recent->number != field->number)) {
        label_set(&recent->label, at, put(at, &value));
        recent->number = field->number;
        recent->is_set = true;
    }
    return put_label(at, &recent->label);
}

static inline const char *point_word(enum point_type type)
{
    return type == POINT_BEGIN     ? "begin"
           : type == POINT_END     ? "end"
           : type == POINT_INSTANT ? "instant"
                                   : "counter";
}

/* Takes the next frame from a stack, which has one on each line. */
static inline struct wire take_frame(struct wire *stack)
{
    const uint8_t *newline = memchr(stack->at, '\n', wire_size(*stack));
    const struct wire frame = {stack->at, newline ? newline : stack->end};

    stack->at = newline ? newline + 1 : stack->end;
    return frame;
}

#endif
