/* The table that every report feeds: it groups cases, and keeps their count, total, percentiles and
 * worst. The text, the JSON, diff and top are views of it. */
#ifndef PROBESD_REPORTS_TABLE_H
#define PROBESD_REPORTS_TABLE_H

#include "model/worst.h"
#include "reports/analysis.h"
#include "reports/histogram.h"
#include "reports/listing.h"
#include "reports/row_set.h"

/* Whose cases share a row. Those of different subjects never do. */
enum grouping {
    GROUP_AS_USUAL, /* in options: as the table's spec says */
    GROUP_EVERYBODY,
    GROUP_BY_THREAD,
    GROUP_BY_PROCESS,
    GROUP_BY_NAME,
    GROUP_BY_CGROUP,
};

enum table_part {
    TABLE_PERCENTILES = 1 << 0,
    TABLE_HISTOGRAM = 1 << 1,
    TABLE_WORST = 1 << 2,
    TABLE_SHARE = 1 << 3,       /* each row's part of the total */
    TABLE_COUNTS_ONLY = 1 << 4, /* cases have no value, and rows are ranked by their count */
    TABLE_NO_THREADS = 1 << 5,  /* cases belong to no thread, so --by does not apply */
    TABLE_LATENCIES = TABLE_PERCENTILES | TABLE_HISTOGRAM | TABLE_WORST,
};

enum {
    CASE_DETAIL_ROOM = 512
};

struct table_spec {
    const char *id; /* one word, for the JSON */
    const char *title;
    enum unit unit;
    unsigned parts;
    enum grouping grouping;
    const char *count_heading;  /* by default, "Count" */
    const char *total_heading;  /* by default, "Total" */
    struct column subject;      /* key and heading of table_case.subject, if cases have one */
    struct column other;        /* likewise, of table_case.other */
    const char *detail_heading; /* of the worst cases' details, if they have any */
    struct column sums[MAX_TABLE_SUMS]; /* further columns, which add up table_case.sums */
};

struct table_case {
    struct thread *thread; /* may be NULL */
    const char *subject;   /* must outlive the table; fastest if equal ones have one address */
    struct thread *other;  /* a second thread, such as a waker; may be NULL */
    uint64_t time;         /* when it began */
    uint64_t value;
    bool has_cpu;
    uint32_t cpu;
    int64_t sums[MAX_TABLE_SUMS];
};

struct table_options {
    enum grouping grouping;
    bool ignores_ids; /* groups by name what would be grouped by thread or process */
    size_t row_limit;
    size_t worst_limit;
};

struct worst_case {
    uint64_t value;
    uint64_t time;
    struct thread_identity thread;
    bool has_thread;
    const char *subject;
    char detail[CASE_DETAIL_ROOM];
};

struct table {
    const struct table_spec *spec;
    Analysis *analysis;
    struct table_options options;
    struct row_set rows;
    struct row_set joined; /* for table_rows */
    struct histogram histogram;
    struct worst worst;
    bool has_unwanted_cases; /* which the filter left out */
    /* For a report that learns its subjects' names late: gives the text of a case's subject. */
    const char *(*name_subject)(void *data, const char *subject);
    void *naming_data;
};

/* The spec must outlive it. */
struct table *table_new(const struct table_spec *spec, Analysis *analysis,
                        struct table_options options);
void table_free(void *data);
void table_empty(struct table *table);

/* Leaves out a case that the filter does not want; a duration is wanted if it overlaps the filter's
 * times. Returns whether the case may be among the worst, and so worth a table_describe. */
bool table_add(struct table *table, const struct table_case *new_case);
/* Gives the detail of the case that was just added. */
G_GNUC_PRINTF(2, 3) void table_describe(struct table *table, const char *format, ...);

static inline bool table_is_empty(const struct table *table)
{
    return !table->rows.count;
}

static inline const char *table_subject(const struct table *table, const char *subject)
{
    return table->name_subject ? table->name_subject(table->naming_data, subject) : subject;
}

/* The rows as the grouping joins them, the largest first. They last until the table changes or is
 * asked again. */
GPtrArray *table_rows(struct table *table);
/* What tells a row from the others, as its members in the JSON. */
json_t *table_row_identity(const struct table *table, const struct table_row *row);

#endif
