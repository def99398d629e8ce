#ifndef PROBESD_REPORTS_DUMP_DUMP_H
#define PROBESD_REPORTS_DUMP_DUMP_H

#include "reader/ordered_reader.h"
#include "reports/filter.h"

/* Writes a line for each record that passes the filter, until the printer fails. */
bool dump_trace(OrderedReader *reader, struct filter *filter, bool as_json, struct printer *printer,
                GError **error);

#endif
