/* Writes records into the open bundle, by their plans. */
#ifndef PROBESD_FTRACE_ENCODE_MESSAGE_H
#define PROBESD_FTRACE_ENCODE_MESSAGE_H

#include "encode/encoder_state.h"

/* Writes all of a record's messages, or none. */
enum outcome message_put(struct encoder *encoder, const struct plan *plan,
                         const struct record *record);

/* These take records from a page up to the first that needs more than following a plan. */
void messages_put_portably(struct encoder *encoder, struct page *page);
void messages_put_with_bmi2(struct encoder *encoder, struct page *page);

bool message_is_filtered_out(const struct table *table, const struct plan *plan,
                             const struct record *record);

#endif
