#ifndef PROBESD_ANALYSIS_DUMP_H
#define PROBESD_ANALYSIS_DUMP_H

#include "analysis/filter.h"
#include "reading/ordered_reader.h"

/* Writes a line for each record that passes the filter, until the printer fails. */
bool dump_trace(OrderedReader *reader, struct filter *filter, bool as_json, struct printer *printer,
                GError **error);

#endif
