/* Gives names and values to the fields of one event message. */
#ifndef PROBESD_READING_PAYLOAD_H
#define PROBESD_READING_PAYLOAD_H

#include "reading/layouts.h"

struct payload_context {
    const struct layouts *layouts;
    GHashTable *symbols; /* id to name */
    /* Those not yet used. Each belongs to the next event whose layout has a supplement. */
    const ProtobufCBinaryData *supplements;
    size_t supplement_count;
};

/* Sets all of `event` but its CPU, with `fields` for storage. Fails on a payload that is broken or
 * that nothing explains. */
bool payload_decode(struct payload_context *context, const Pftrace__Event *message, GArray *fields,
                    struct trace_event *event);

#endif
