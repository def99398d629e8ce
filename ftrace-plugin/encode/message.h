/* Writes records into the open bundle, by their layouts. */
#ifndef PROBESD_FTRACE_ENCODE_MESSAGE_H
#define PROBESD_FTRACE_ENCODE_MESSAGE_H

#include "encode/bundle.h"

/* Writes all of a record's messages, in a new bundle if need be; or counts it as lost. */
void message_add(struct encoder *encoder, const struct event_layout *layout,
                 const struct record *record);
/* Does what is left after an attempt to make a row of a record. */
void compaction_finish(struct encoder *encoder, enum compaction compaction,
                       const struct event_layout *layout, const struct record *record);

/* These take records from a page up to the first that needs more than following a layout. */
void messages_put_portably(struct encoder *encoder, struct page *page);
void messages_put_with_bmi2(struct encoder *encoder, struct page *page);

#endif
