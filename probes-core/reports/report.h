/* A report subscribes to an analysis and feeds tables. Each kind is a file in kinds/. */
#ifndef PROBESD_REPORTS_REPORT_H
#define PROBESD_REPORTS_REPORT_H

#include "reports/table.h"

struct report;

struct report_kind {
    const char *name;
    const char *purpose;
    const char *recording; /* the flags of probesd that record what it needs */
    /* Globs of the events that it needs. If one was recorded, an empty report means that nothing
     * happened. May be NULL. */
    const char *events;
    size_t state_size; /* of `state`, which starts zeroed */

    /* Adds the tables, and subscribes. */
    void (*begin)(struct report *report, void *state);
    /* May be NULL. At the end of the trace: adds the cases that are still open, listings and notes.
     */
    void (*finish)(struct report *report, void *state);
    /* May be NULL. */
    void (*clear)(void *state);
};

struct report {
    const struct report_kind *kind;
    Analysis *analysis;
    struct table_options options;
    GPtrArray *tables;
    GPtrArray *listings;
    GPtrArray *notes;
    void *state;
};

/* Free it before its analysis. */
struct report *report_new(const struct report_kind *kind, Analysis *analysis,
                          struct table_options options);
void report_free(void *data);
/* After the analysis has run. */
void report_finish(struct report *report);

/* Tables are shown in this order, if they are not empty. The report owns them. */
struct table *report_add_table(struct report *report, const struct table_spec *spec);
/* For rows that no table can make, such as a tree. Listings are shown before the tables. */
Listing *report_add_listing(struct report *report, const char *id, const char *title,
                            const struct column *columns);
/* A sentence on what is unknown or was left out. */
G_GNUC_PRINTF(2, 3) void report_note(struct report *report, const char *format, ...);

bool report_is_empty(const struct report *report);
/* Whether the trace has what it needs, even if nothing happened. */
bool report_is_supported(const struct report *report);
void report_add_as_text(struct report *report, GString *text);
json_t *report_as_json(struct report *report);

#endif
