/* The thread that unwinds samples and writes them. Reading a program's symbols can hold it up for
 * long, so it works from a queue. */
#ifndef PROBESD_PERF_ENCODER_H
#define PROBESD_PERF_ENCODER_H

#include "perf/record.h"
#include "perf/settings.h"

struct encoder;

/* On the event loop. */
struct encoder *encoder_new(const struct settings *settings);
bool encoder_start(struct encoder *encoder, GError **error);
/* Lets it finish the queue first. */
void encoder_free(struct encoder *encoder);

/* Takes over the records, which are in order. A `ticket` other than 0 is acknowledged after them.
 */
void encoder_submit(struct encoder *encoder, GArray *records, uint64_t ticket);
bool encoder_is_full(const struct encoder *encoder);

#endif
