#ifndef PROBESD_REPORTS_DUMP_DUMP_H
#define PROBESD_REPORTS_DUMP_DUMP_H

#include "reader/reader.h"
#include "reports/dump/event_choice.h"
#include "reports/filter.h"
#include "reports/printer.h"

struct dump_options {
    const struct filter *filter;
    EventChoice *events;
    bool as_json;
};

/* Writes a line for each record that passes the filters, until the printer fails. What a stream has
 * brought is printed before waiting for more. */
bool dump_trace(Reader *reader, const struct dump_options *options, struct printer *printer,
                GError **error);

#endif
