/* Rows under headings. The rows are JSON objects, so the text shows what --json has. */
#ifndef PROBESD_REPORTS_LISTING_H
#define PROBESD_REPORTS_LISTING_H

#include "reports/cells.h"
#include "reports/json.h"

/* Keys of durations end in _ns, and those of sizes in _bytes. */
struct column {
    const char *key;
    const char *heading;
    enum unit unit;
};

typedef struct listing {
    const char *id;
    const char *title;
    GArray *columns;
    json_t *rows;
    /* Rows that are too many to keep are made when they are needed. They follow `rows`. */
    size_t unmade_count;
    json_t *(*make_row)(void *data, size_t index);
    void *making_data;
    uint64_t rows_left_out;
    json_t *totals;    /* an object, whose members stand beside "rows" in the JSON */
    json_t *histogram; /* NULL, or what histogram_as_json gives */
    enum unit histogram_unit;
    struct listing *worst; /* or NULL */
} Listing;

/* The strings must outlive it. `columns` may be NULL, and ends with a NULL heading. */
Listing *listing_new(const char *id, const char *title, const struct column *columns);
void listing_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

void listing_add_column(Listing *listing, const char *key, const char *heading, enum unit unit);

static inline size_t listing_row_count(const Listing *listing)
{
    return json_array_size(listing->rows) + listing->unmade_count;
}

/* Puts all in `rows`. */
void listing_make_rows(Listing *listing);

/* The headings, and then a line for each row. A missing or null member shows as "-". */
GPtrArray *listing_lines(const Listing *listing);
void listing_add_as_text(const Listing *listing, GString *text);
json_t *listing_as_json(Listing *listing);

#endif
