/* What a dump works out once for each event type and each of its fields. */
#ifndef PROBESD_REPORTS_DUMP_STYLES_H
#define PROBESD_REPORTS_DUMP_STYLES_H

#include "model/value_names.h"
#include "reports/dump/calls.h"
#include "reports/printer.h"

enum event_shape {
    SHAPE_PLAIN,
    SHAPE_MARKER,
    SHAPE_GRAPH_ENTRY,
    SHAPE_GRAPH_EXIT,
};

enum {
    RECENT_VALUES = 29 /* a prime, as flags are powers of two */
};

struct recent_value {
    uint64_t number;
    bool is_set;
    struct label label;
};

struct field_style {
    struct label label;
    bool is_hidden;
    bool has_names;
    /* The text that was last made for some numbers, or NULL if it depends on other fields. */
    struct recent_value *recent;
};

struct event_style {
    const struct trace_event_type *type;
    bool is_wanted;
    enum event_shape shape;
    struct call_role call;
    const struct trace_field_type *function; /* of a probe's entry or return; otherwise NULL */
    struct label label;
    GArray *fields; /* struct field_style, by slot */
};

struct event_style *event_style_new(const struct trace_event_type *type);
void event_style_free(void *data);
/* For the type's next field. All of it is set but the label. */
struct field_style *event_style_add_field(struct event_style *style);

/* Leaves what the program wrote, without the final newline. */
void trim_marker(struct trace_field *field);

#endif
