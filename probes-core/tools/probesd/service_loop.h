/* The life of a service, from its start until SIGTERM has ended its sessions. */
#ifndef PROBESD_TOOLS_PROBESD_SERVICE_LOOP_H
#define PROBESD_TOOLS_PROBESD_SERVICE_LOOP_H

#include "host/registry.h"

struct service_kind {
    void *(*start)(const struct registry *registry, const void *settings, GError **error);
    void (*shut_down)(void *service);
    bool (*has_sessions)(const void *service);
    void (*free)(void *service);
};

bool run_service(const struct service_kind *kind, const struct registry *registry,
                 const void *settings, GError **error);

#endif
