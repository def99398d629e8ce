/* Subscribing to several kinds of event, and the text of their fields. */
#ifndef PROBESD_REPORTS_MATCH_H
#define PROBESD_REPORTS_MATCH_H

#include "reports/analysis.h"

/* The arguments of analysis_on_events. */
struct subscription {
    const char *events;
    const char *fields;
    event_fn *take;
};

/* The list ends with NULL events. */
void subscribe_all(Analysis *analysis, const struct subscription *subscriptions, void *data);
/* For the records of both ends of each gap. */
void analysis_on_gaps(Analysis *analysis, record_fn *take, void *data);

struct field_label {
    char text[64];
};

/* A field as dump shows it, cut to fit; "?" if the event lacks it. */
struct field_label match_text(const Analysis *analysis, const struct event_match *match,
                              size_t field);
/* A symbol without its offset, which would split a function into several rows. It is interned. */
const char *match_function(Analysis *analysis, const struct event_match *match, size_t field);

#endif
