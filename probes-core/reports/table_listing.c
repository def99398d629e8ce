#include "reports/table_listing.h"

static const unsigned percentiles[] = {50, 90, 99};

static const char *key_of(const struct table *table, const char *name)
{
    return analysis_format(table->analysis, "%s%s", name, unit_suffix(table->spec->unit));
}

static const char *percentile_key(const struct table *table, size_t i)
{
    return key_of(table, analysis_format(table->analysis, "p%u", percentiles[i]));
}

static json_t *describe_values(const struct table *table, const struct table_row *row)
{
    const struct table_spec *spec = table->spec;
    const struct distribution *values = &row->values;
    json_t *object = json_pack("{so}", "count", json_of_number(values->count));

    if (!(spec->parts & TABLE_COUNTS_ONLY))
        json_object_set_new(object, key_of(table, "total"), json_of_number(values->total));
    for (size_t i = 0; spec->parts & TABLE_PERCENTILES && i < G_N_ELEMENTS(percentiles); i++)
        json_object_set_new(object, percentile_key(table, i),
                            json_of_number(distribution_percentile(values, percentiles[i])));
    if (spec->parts & TABLE_PERCENTILES)
        json_object_set_new(object, key_of(table, "max"), json_of_number(values->max));
    for (size_t i = 0; i < MAX_TABLE_SUMS && spec->sums[i].key; i++)
        json_object_set_new(object, spec->sums[i].key, json_integer(row->sums[i]));
    return object;
}

static void add_value_columns(const struct table *table, Listing *listing)
{
    const struct table_spec *spec = table->spec;

    if (spec->parts & TABLE_SHARE)
        listing_add_column(listing, "percent", "Share", UNIT_PERCENT);
    if (!(spec->parts & TABLE_COUNTS_ONLY))
        listing_add_column(listing, key_of(table, "total"),
                           spec->total_heading ? spec->total_heading : "Total", spec->unit);
    listing_add_column(listing, "count", spec->count_heading ? spec->count_heading : "Count",
                       UNIT_COUNT);
    for (size_t i = 0; i < MAX_TABLE_SUMS && spec->sums[i].key; i++)
        g_array_append_val(listing->columns, spec->sums[i]);
    if (spec->parts & TABLE_PERCENTILES) {
        listing_add_column(listing, key_of(table, "p50"), "Median", spec->unit);
        listing_add_column(listing, key_of(table, "p99"), "99%", spec->unit);
        listing_add_column(listing, key_of(table, "max"), "Max", spec->unit);
    }
}

void table_add_identity_columns(const struct table *table, Listing *listing)
{
    static const struct column groups[] = {
        [GROUP_BY_THREAD] = {NULL, "Thread", UNIT_THREAD},
        [GROUP_BY_PROCESS] = {NULL, "Process", UNIT_THREAD},
        [GROUP_BY_NAME] = {NULL, "Name", UNIT_THREAD},
        [GROUP_BY_CGROUP] = {"cgroup", "Cgroup", UNIT_TEXT},
    };
    const struct table_spec *spec = table->spec;

    if (groups[table->options.grouping].heading)
        g_array_append_val(listing->columns, groups[table->options.grouping]);
    if (spec->other.key)
        listing_add_column(listing, spec->other.key, spec->other.heading, UNIT_THREAD);
    if (spec->subject.key)
        listing_add_column(listing, spec->subject.key, spec->subject.heading, UNIT_TEXT);
}

static Listing *list_worst(struct table *table)
{
    const struct table_spec *spec = table->spec;
    const bool is_duration = spec->unit == UNIT_DURATION;
    const char *value_key = key_of(table, is_duration ? "duration" : "value");
    Listing *listing = listing_new("worst", is_duration ? "The longest" : "The largest", NULL);

    listing_add_column(listing, value_key, is_duration ? "Duration" : "Size", spec->unit);
    listing_add_column(listing, "ts", "At", UNIT_TIME);
    if (!(spec->parts & TABLE_NO_THREADS))
        listing_add_column(listing, NULL, "Thread", UNIT_THREAD);
    if (spec->subject.key)
        listing_add_column(listing, spec->subject.key, spec->subject.heading, UNIT_TEXT);
    if (spec->detail_heading)
        listing_add_column(listing, "detail", spec->detail_heading, UNIT_TEXT);
    worst_sort(&table->worst);
    for (guint i = 0; i < table->worst.cases->len; i++) {
        const struct worst_case *each = &g_array_index(table->worst.cases, struct worst_case, i);
        json_t *row = each->has_thread ? json_of_thread(&each->thread) : json_object();

        json_object_set_new(row, "ts", json_of_number(each->time));
        json_object_set_new(row, value_key, json_of_number(each->value));
        if (spec->subject.key)
            json_object_set_new(row, spec->subject.key,
                                json_of_text(table_subject(table, each->subject)));
        if (*each->detail)
            json_object_set_new(row, "detail", json_of_text(each->detail));
        json_array_append_new(listing->rows, row);
    }
    return listing;
}

Listing *table_listing(struct table *table)
{
    const struct table_spec *spec = table->spec;
    Listing *listing = listing_new(spec->id, spec->title, NULL);
    g_autoptr(GPtrArray) rows = table_rows(table);
    struct table_row all = {0};

    add_value_columns(table, listing);
    table_add_identity_columns(table, listing);
    for (guint i = 0; i < rows->len; i++) {
        const struct table_row *row = rows->pdata[i];

        distribution_merge(&all.values, &row->values);
        for (size_t sum = 0; sum < MAX_TABLE_SUMS; sum++)
            all.sums[sum] += row->sums[sum];
    }
    for (guint i = 0; i < MIN(rows->len, table->options.row_limit); i++) {
        const struct table_row *row = rows->pdata[i];
        json_t *object = table_row_identity(table, row);

        json_object_update_new(object, describe_values(table, row));
        if (spec->parts & TABLE_SHARE)
            json_object_set_new(object, "percent",
                                json_real(percent_of(row->values.total, all.values.total)));
        json_array_append_new(listing->rows, object);
    }
    listing->rows_left_out = rows->len - json_array_size(listing->rows);
    json_object_update_new(listing->totals, describe_values(table, &all));
    distribution_clear(&all.values);
    if (spec->parts & TABLE_HISTOGRAM) {
        listing->histogram = histogram_as_json(&table->histogram);
        listing->histogram_unit = spec->unit;
    }
    if (table->worst.limit)
        listing->worst = list_worst(table);
    return listing;
}
