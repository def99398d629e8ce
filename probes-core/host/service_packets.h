/* The packets that Perfetto's importer expects from a tracing service. */
#ifndef PROBESD_HOST_SERVICE_PACKETS_H
#define PROBESD_HOST_SERVICE_PACKETS_H

#include "host/session_state.h"

enum service_event {
    SERVICE_TRACING_STARTED,
    SERVICE_SOURCES_STARTED,
    SERVICE_TRACING_STOPPED,
};

/* Each writes only what the configuration allows and what is true of a replay. */
void write_preamble(struct session *session);
void write_machine(struct session *session);
void write_clock_snapshot(struct session *session);
void write_service_event(struct session *session, enum service_event event);
void write_trigger(struct session *session, const char *name);
void write_trace_stats(const struct session *session, struct probesd_writer *writer, uint64_t lost);

#endif
