/* Turns one CPU's pages into one session's packets. Live recording and replay both end up here. */
#ifndef PROBESD_FTRACE_ENCODE_ENCODER_H
#define PROBESD_FTRACE_ENCODE_ENCODER_H

#include "encode/encoder_setup.h"

struct encoder;

/* On the event loop. Everything else is for one thread at a time. */
struct encoder *encoder_new(const struct encoder_setup *setup);
void encoder_free(struct encoder *encoder);

/* Damage is counted here; a loss before the page is the caller's to report. */
void encoder_add_page(struct encoder *encoder, const struct page *whole);
/* Marks that the kernel lost events at this point, and counts those not counted before. */
void encoder_add_kernel_loss(struct encoder *encoder, uint64_t time, uint64_t count,
                             bool is_count_known);
/* Tells other plugins what was seen and the host what was lost. Cheap when there is nothing. */
void encoder_report(struct encoder *encoder);
/* Reports, and hands all that was added to the output. */
void encoder_commit(struct encoder *encoder);

void encoder_set_write_timeout(struct encoder *encoder, uint32_t milliseconds);
struct probesd_source *encoder_source(const struct encoder *encoder);
uint64_t encoder_event_count(const struct encoder *encoder);

#endif
