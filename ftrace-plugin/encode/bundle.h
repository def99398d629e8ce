/* The packets around the events, and the losses between them. */
#ifndef PROBESD_FTRACE_ENCODE_BUNDLE_H
#define PROBESD_FTRACE_ENCODE_BUNDLE_H

#include "encode/encoder_state.h"

/* Closes the open bundle, and opens one with at least `room`. */
bool bundle_reopen(struct encoder *encoder, size_t room);
/* Writes out the open bundle and the columns. */
void bundle_close(struct encoder *encoder);
/* Puts a layout's type and descriptors in the open bundle, if they are new and fit. */
bool bundle_describe(struct encoder *encoder, const struct event_layout *layout);
/* What to write for a code address, interning its symbol if it has one. Takes SYMBOL_ROOM at most.
 */
uint64_t bundle_intern_symbol(struct encoder *encoder, uint64_t address);
uint64_t on_host_clock(const struct encoder *encoder, uint64_t time);
void bundle_count_loss(struct encoder *encoder, enum loss_stage stage, uint64_t count);
/* Ends the bundle, and marks the next as following a loss. */
void bundle_mark_gap(struct encoder *encoder);
/* These tell the host. */
void report_events(struct encoder *encoder);
void report_loss(const struct encoder *encoder, const char *stage, uint64_t count);

#endif
