/* One session's use of one ring: an encoder for each of its CPUs, and the time that it covers. */
#ifndef PROBESD_FTRACE_CONTROL_SINK_H
#define PROBESD_FTRACE_CONTROL_SINK_H

#include "control/muxer.h"

struct sink;

/* `spec` and what `setup` points to must outlive the sink, which fills in the window and the clock.
 */
struct sink *sink_new(int tracefs, const struct ring_spec *spec, const struct encoder_setup *setup,
                      GError **error);
/* In any state. Returns how many events it wrote. */
uint64_t sink_free(struct sink *sink);

bool sink_start(struct sink *sink, GError **error);
bool sink_follow_new_cpus(struct sink *sink, enum cpu_search search, GError **error);
/* Reports interference with its ring. Only a thorough look checks every event. */
void sink_inspect(struct sink *sink, bool is_thorough);
void sink_flush(struct sink *sink, struct receipt *receipt);
/* `receipt` may be NULL. */
void sink_stop(struct sink *sink, struct receipt *receipt);

const struct ring *sink_ring(const struct sink *sink);

#endif
