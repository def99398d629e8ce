#ifndef PROBESD_CLIENT_TRACE_H
#define PROBESD_CLIENT_TRACE_H

#include "client/result.h"

#include <probesd/client.h>

struct probesd_trace {
    uint8_t *bytes;
    size_t size;
    bool is_unfinished; /* known to be cut, though that may be between two packets */
    GError *error;      /* the last, or NULL */
};

#endif
