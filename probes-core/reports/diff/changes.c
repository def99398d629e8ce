#include "reports/diff/changes.h"

#include "lib/clock.h"

#include <math.h>

/* Thousands of rows are compared, and their cases come in bursts, so the bar is high. */
#define LEAST_DEVIATIONS 4.0
#define LEAST_RATIO 1.3
/* The waits of one program differ this much from run to run. */
#define LEAST_LATENCY_RATIO 2.0
/* Of a second. */
#define LEAST_TIME_MOVED 0.02e9
#define LEAST_TIME_MOVED_BY_LATENCY 0.005e9
#define LEAST_TIME_MOVED_BY_FEW_CASES 0.15e9
#define LEAST_CASES_A_SECOND 50.0

enum {
    FEWEST_FOR_MEDIAN = 8
};

struct pairing {
    json_t *identity;
    const struct table_row *rows[SIDES]; /* the empty row where a trace has none */
};

struct comparison {
    const struct table *table;
    double seconds[SIDES];
    GHashTable *names[SIDES]; /* of the threads of programs */
};

static const struct table_row empty_row;

static void free_pairing(void *pairing)
{
    json_decref(((struct pairing *)pairing)->identity);
    g_free(pairing);
}

static bool differ_by(double first, double second, double ratio)
{
    return MAX(first, second) >= ratio * MIN(first, second) && first != second;
}

/* Cases that come at random give a sum whose variance is the sum of their squares. A sum that is
 * the same in a longer trace is the same work, spread more thinly by a change elsewhere. */
static struct change compare_sums(const struct comparison *comparison, enum measure measure,
                                  const struct pairing *pairing, double least_ratio)
{
    struct change change = {.measure = measure};
    double sums[SIDES];
    double variance = 0;

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct distribution *values = &pairing->rows[side]->values;
        const double seconds = comparison->seconds[side];

        sums[side] = (double)(measure == MEASURE_COUNT ? values->count : values->total);
        change.values[side] = sums[side] / seconds;
        variance +=
            (measure == MEASURE_COUNT ? sums[side] : values->sum_of_squares) / seconds / seconds;
    }
    if (differ_by(change.values[BEFORE], change.values[AFTER], least_ratio) &&
        differ_by(sums[BEFORE], sums[AFTER], sqrt(LEAST_RATIO)))
        change.certainty = fabs(change.values[AFTER] - change.values[BEFORE]) / sqrt(variance);
    return change;
}

/* The quartiles must not overlap, which a few outliers cannot bring about. */
static struct change compare_medians(const struct comparison *comparison,
                                     const struct pairing *pairing)
{
    struct change change = {.measure = MEASURE_MEDIAN};
    const struct distribution *before = &pairing->rows[BEFORE]->values;
    const struct distribution *after = &pairing->rows[AFTER]->values;
    const uint64_t count = MIN(before->count, after->count);

    if (!(comparison->table->spec->parts & TABLE_PERCENTILES) || count < FEWEST_FOR_MEDIAN)
        return change;
    change.values[BEFORE] = (double)distribution_percentile(before, 50);
    change.values[AFTER] = (double)distribution_percentile(after, 50);
    change.time_moved = fabs(change.values[AFTER] - change.values[BEFORE]) * (double)after->count /
                        comparison->seconds[AFTER];
    if (differ_by(change.values[BEFORE], change.values[AFTER], LEAST_LATENCY_RATIO) &&
        (distribution_percentile(before, 75) < distribution_percentile(after, 25) ||
         distribution_percentile(after, 75) < distribution_percentile(before, 25)))
        change.certainty = LEAST_DEVIATIONS * sqrt((double)count / FEWEST_FOR_MEDIAN);
    return change;
}

/* A few long cases prove nothing by their number, but much of a program's time is no chance. */
static bool is_in_both_traces(const struct comparison *comparison, const struct pairing *pairing)
{
    const struct thread *thread = pairing->rows[pairing->rows[BEFORE] == &empty_row]->thread;

    return thread && g_hash_table_contains(comparison->names[BEFORE], thread->identity.name) &&
           g_hash_table_contains(comparison->names[AFTER], thread->identity.name);
}

static bool find_change(const struct comparison *comparison, const struct pairing *pairing,
                        struct change *change)
{
    const struct table_spec *spec = comparison->table->spec;
    const bool has_durations = spec->unit == UNIT_DURATION && !(spec->parts & TABLE_COUNTS_ONLY);
    const struct change total =
        compare_sums(comparison, MEASURE_TOTAL, pairing,
                     spec->parts & TABLE_PERCENTILES ? LEAST_LATENCY_RATIO : LEAST_RATIO);
    const double moved = has_durations ? fabs(total.values[AFTER] - total.values[BEFORE]) : 0;

    *change = compare_medians(comparison, pairing);
    if (change->certainty &&
        (!has_durations || change->time_moved >= LEAST_TIME_MOVED_BY_LATENCY)) {
        change->time_moved =
            has_durations ? MAX(change->time_moved, total.certainty ? moved : 0) : 0;
        return true;
    }
    *change = total;
    change->time_moved = moved;
    if (has_durations && total.certainty &&
        ((total.certainty >= LEAST_DEVIATIONS && moved >= LEAST_TIME_MOVED) ||
         (moved >= LEAST_TIME_MOVED_BY_FEW_CASES && is_in_both_traces(comparison, pairing))))
        return true;
    if (spec->unit == UNIT_BYTES && total.certainty >= 2 * LEAST_DEVIATIONS)
        return true;
    /* Samples and switches are counted only to measure time. */
    if (spec->parts & TABLE_SHARE || spec->other.key || (has_durations && !spec->subject.key))
        return false;
    *change = compare_sums(comparison, MEASURE_COUNT, pairing, LEAST_LATENCY_RATIO);
    change->time_moved = moved;
    return change->certainty >= 2 * LEAST_DEVIATIONS &&
           fabs(change->values[AFTER] - change->values[BEFORE]) >= LEAST_CASES_A_SECOND;
}

static void pair_rows(GHashTable *pairings, const struct table *table, const GPtrArray *rows,
                      enum side side)
{
    for (guint i = 0; i < rows->len; i++) {
        json_t *identity = table_row_identity(table, rows->pdata[i]);
        char *key = json_dumps(identity, JSON_COMPACT);
        struct pairing *pairing = g_hash_table_lookup(pairings, key);

        if (pairing) {
            json_decref(identity);
            free(key);
        } else {
            pairing =
                g_memdup2(&(struct pairing){identity, {&empty_row, &empty_row}}, sizeof *pairing);
            g_hash_table_insert(pairings, key, pairing);
        }
        pairing->rows[side] = rows->pdata[i];
    }
}

static void compare_tables(struct comparison *comparison, const struct report_kind *kind,
                           struct table *before, struct table *after, GArray *changes)
{
    g_autoptr(GHashTable) pairings =
        g_hash_table_new_full(g_str_hash, g_str_equal, free, free_pairing);
    g_autoptr(GPtrArray) rows_before = table_rows(before);
    g_autoptr(GPtrArray) rows_after = table_rows(after);
    GHashTableIter iterator;
    void *value;

    comparison->table = after;
    pair_rows(pairings, before, rows_before, BEFORE);
    pair_rows(pairings, after, rows_after, AFTER);
    for (g_hash_table_iter_init(&iterator, pairings);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct pairing *pairing = value;
        struct change change;

        if (!find_change(comparison, pairing, &change))
            continue;
        change.kind = kind;
        change.table = after;
        change.identity = json_incref(pairing->identity);
        g_array_append_val(changes, change);
    }
}

static GHashTable *list_names(const Analysis *analysis)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < analysis->threads->all->len; i++) {
        struct thread *thread = analysis->threads->all->pdata[i];

        if (thread->identity.id > 0 && !thread_is_kernels(analysis->threads, thread))
            g_hash_table_add(names, thread->identity.name);
    }
    return names;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *first = left;
    const struct change *second = right;

    if (first->time_moved != second->time_moved)
        return first->time_moved < second->time_moved ? 1 : -1;
    return (first->certainty < second->certainty) - (first->certainty > second->certainty);
}

static void clear_change(void *change)
{
    json_decref(((struct change *)change)->identity);
}

GArray *find_changes(const ReportSet *before, const ReportSet *after)
{
    const ReportSet *const sets[SIDES] = {before, after};
    GArray *changes = g_array_new(false, false, sizeof(struct change));
    struct comparison comparison;

    g_array_set_clear_func(changes, clear_change);
    for (enum side side = BEFORE; side < SIDES; side++) {
        const Analysis *analysis = sets[side]->analysis;

        comparison.seconds[side] =
            (double)MAX(analysis_end(analysis) - analysis_start(analysis), 1) / NS_PER_SECOND;
        comparison.names[side] = list_names(analysis);
    }
    for (guint i = 0; i < before->reports->len; i++) {
        const struct report *first = before->reports->pdata[i];
        const struct report *second = after->reports->pdata[i];

        for (guint table = 0; table < first->tables->len && report_is_supported(first) &&
                              report_is_supported(second);
             table++)
            compare_tables(&comparison, first->kind, first->tables->pdata[table],
                           second->tables->pdata[table], changes);
    }
    for (enum side side = BEFORE; side < SIDES; side++)
        g_hash_table_unref(comparison.names[side]);
    g_array_sort(changes, compare_changes);
    return changes;
}
