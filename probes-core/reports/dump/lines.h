/* The two forms of a dump's lines. */
#ifndef PROBESD_REPORTS_DUMP_LINES_H
#define PROBESD_REPORTS_DUMP_LINES_H

#include "model/slices.h"
#include "model/threads.h"
#include "reader/ordered_reader.h"
#include "reports/dump/styles.h"

struct line_writer {
    struct printer *printer;
    struct dialect dialect;
};

struct event_line {
    const struct trace_record *record;
    const struct thread *thread;
    const struct event_style *style; /* with a label for each field */
    struct field_list *list;
};

struct line_form {
    /* These three put the labels, which must fit in half of PRINTER_ROOM. */
    char *(*thread_label)(char *at, const struct thread *thread);
    char *(*event_label)(char *at, const struct layout *layout);
    char *(*field_label)(char *at, const struct layout *layout, const char *name);

    void (*event)(const struct line_writer *writer, const struct event_line *line);
    /* `ended` is the slice that the point ends, or NULL. */
    void (*point)(const struct line_writer *writer, const struct trace_record *record,
                  const struct open_slice *ended);
    void (*gap)(const struct line_writer *writer, const struct trace_record *record);
    /* Its time may be NO_TIME. */
    void (*loss)(const struct line_writer *writer, const struct trace_loss *loss);
};

extern const struct line_form text_lines;
extern const struct line_form json_lines;

static inline const struct field_style *style_of_field(const struct event_line *line,
                                                       const struct trace_field *field)
{
    return &g_array_index(line->style->fields, struct field_style, field->slot);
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
