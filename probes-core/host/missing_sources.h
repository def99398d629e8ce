/* The data sources of Perfetto's that probesd does not have. */
#ifndef PROBESD_HOST_MISSING_SOURCES_H
#define PROBESD_HOST_MISSING_SOURCES_H

/* Why not, and what to do instead; NULL for a name that is not one of them. */
const char *missing_source_reason(const char *name);

#endif
