/* One session's use of one ring: an encoder for each of its CPUs, and the time that it covers. */
#ifndef PROBESD_FTRACE_SINK_H
#define PROBESD_FTRACE_SINK_H

#include "controller/ring.h"

struct sink;

/* `spec` and `table` must outlive the sink. The table may change until sink_start. */
struct sink *sink_new(struct probesd_source *source, int tracefs, const struct ring_spec *spec,
                      const struct table *table, GError **error);
/* In any state. Returns how many events it wrote. */
uint64_t sink_free(struct sink *sink);

bool sink_start(struct sink *sink, GError **error);
bool sink_follow_new_cpus(struct sink *sink, enum cpu_search search, GError **error);
void sink_flush(struct sink *sink, struct receipt *receipt);
/* `receipt` may be NULL. */
void sink_stop(struct sink *sink, struct receipt *receipt);

const struct ring *sink_ring(const struct sink *sink);

#endif
