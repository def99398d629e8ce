#ifndef PROBESD_FTRACE_ENCODE_WALK_H
#define PROBESD_FTRACE_ENCODE_WALK_H

#include "encode/encoder_state.h"

/* Encodes the records whose times are from `begin` to `end`, and leaves `page` at its end. */
void walk_page(struct encoder *encoder, struct page *page, uint64_t begin, uint64_t end);

#endif
