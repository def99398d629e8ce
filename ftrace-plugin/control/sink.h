/* One session's use of one instance: an encoder for each of its CPUs, and the time that it covers.
 */
#ifndef PROBESD_FTRACE_CONTROL_SINK_H
#define PROBESD_FTRACE_CONTROL_SINK_H

#include "control/thread_filter.h"

struct sink;

/* `spec`, `threads` and what `setup` points to must outlive the sink, which fills in the window and
 * the clock.
 */
struct sink *sink_new(int tracefs, const struct instance_spec *spec, const struct threads *threads,
                      const struct encoder_setup *setup, GError **error);
/* In any state. Returns how many events it wrote. */
uint64_t sink_free(struct sink *sink);

/* Just before the start, for the threads that were made during the set-up. */
void sink_update_threads(const struct sink *sink);
bool sink_start(struct sink *sink, GError **error);
bool sink_follow_new_cpus(struct sink *sink, enum cpu_search search, GError **error);
/* Reports interference with its instance. Only a full check checks every event. */
void sink_check(struct sink *sink, bool is_full_check);
void sink_flush(struct sink *sink, struct pending_flush *flush);
/* `flush` may be NULL. */
void sink_stop(struct sink *sink, struct pending_flush *flush);

/* Returns NULL if it records every thread. */
struct thread_filter *sink_thread_filter(const struct sink *sink);
const struct shared_instance *sink_instance(const struct sink *sink);

#endif
