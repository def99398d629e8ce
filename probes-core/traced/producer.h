/* Offers every plugin to Perfetto's tracing service as a data source, and obeys the service. It
 * connects again whenever it has to. */
#ifndef PROBESD_TRACED_PRODUCER_H
#define PROBESD_TRACED_PRODUCER_H

#include "host/registry.h"
#include "lib/error.h"

struct producer_settings {
    const char *address; /* see address_connect */
    bool trusts_service; /* with the options that are for root, whoever runs it */
    bool verbose;
};

struct producer;

/* Fails only for an address that can never work. */
struct producer *producer_new(const struct registry *registry,
                              const struct producer_settings *settings, GError **error);
void producer_free(struct producer *producer);

/* Stops its sessions, and takes no more. */
void producer_shut_down(struct producer *producer);
bool producer_has_sessions(const struct producer *producer);

#endif
