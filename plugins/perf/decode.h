/* From the kernel's records to ours. */
#ifndef PROBESD_PERF_DECODE_H
#define PROBESD_PERF_DECODE_H

#include "perf/events.h"

/* By the monotonic clock. */
uint64_t decode_time(const struct perf_event_header *header);
/* Fills in all but the time and the CPU, and charges a sample to its event's credit. Returns false
 * for a record that is of no use. */
bool decode_record(const struct events *events, const struct perf_event_header *header,
                   struct record *record);

/* Copies what `captured` points to, and `counts`. */
struct sample *sample_new(const struct probesd_sample *captured, const uint64_t *counts,
                          size_t count_count);

#endif
