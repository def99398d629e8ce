/* What the field numbers of each payload mean: from Perfetto's typed messages, and from the
 * descriptors that a trace carries. */
#ifndef PROBESD_READING_LAYOUTS_H
#define PROBESD_READING_LAYOUTS_H

#include "reading/event.h"
#include "trace.pb-c.h"

#include <glib.h>

struct layout_field {
    const char *name;
    uint32_t number;
    enum trace_value_kind kind; /* TRACE_SYMBOL where a number may be a symbol's id */
    bool is_zigzag;
};

struct layout {
    const char *group;
    const char *name;
    enum trace_event_form form;
    GArray *fields; /* struct layout_field */
    const struct layout *supplement;
};

struct layouts;

struct layouts *layouts_new(void);
void layouts_free(struct layouts *layouts);
/* As in Perfetto, the first descriptor of a number holds for the whole trace. */
void layouts_learn(struct layouts *layouts, const Pftrace__Bundle *bundle);

/* These return NULL for an unknown number. */
const struct layout *layouts_find(const struct layouts *layouts, uint32_t number);
const struct layout_field *layout_find_field(const struct layout *layout, uint32_t number);

#endif
