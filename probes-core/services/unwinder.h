#ifndef PROBESD_SERVICES_UNWINDER_H
#define PROBESD_SERVICES_UNWINDER_H

#include "services/unwind/machine.h"

#include <probesd/unwinder.h>

extern const struct probesd_unwinder_service unwinder_service;

/* For the samples of any machine. The service's `create` takes the native one. */
struct probesd_unwinder *unwinder_new(const struct machine *machine,
                                      struct probesd_kernel_symbols *symbols);

#endif
