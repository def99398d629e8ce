/* How a dump shows each kind of event and each of its fields. A trace does not keep the kernel's
 * print formats, so this goes by names. */
#ifndef PROBESD_REPORTS_DUMP_STYLES_H
#define PROBESD_REPORTS_DUMP_STYLES_H

#include "model/value_names.h"
#include "reader/layouts.h"
#include "reports/printer.h"

enum event_shape {
    SHAPE_PLAIN,
    SHAPE_CALL,
    SHAPE_RETURN,
};

enum field_shape {
    SHOWN_PLAINLY, /* in hexadecimal only if it is as large as a pointer */
    SHOWN_IN_DECIMAL,
    SHOWN_IN_HEX,
    SHOWN_AS_DEVICE,
    SHOWN_AS_STACK,
    SHOWN_AS_MARKER,
    /* The rest have words. */
    SHOWN_AS_STATE,
    SHOWN_AS_SYSCALL,
    SHOWN_AS_SOFTIRQ,
    SHOWN_AS_KPROBE_TYPE,
};

struct field_style {
    struct label label; /* empty until the field is first shown */
    enum field_shape shape;
};

struct event_style {
    const struct layout *layout;
    bool is_wanted;
    enum event_shape shape;
    struct label label;
    GArray *fields; /* struct field_style, by slot */
};

struct event_style *event_style_new(const struct layout *layout);
void event_style_free(void *data);
enum field_shape field_shape_of(const struct layout *layout, const char *name);
/* May return NULL. */
const char *field_word(enum field_shape shape, struct dialect dialect, uint64_t number);
/* Leaves what the program wrote, without the final newline. */
void trim_marker(struct trace_field *field);

#endif
