#include "reports/table.h"

static inline guint hash_key(const struct thread *thread, const char *subject,
                             const struct thread *other)
{
    const uint64_t mixed =
        (uintptr_t)thread + 31 * (uint64_t)(uintptr_t)subject + 977 * (uint64_t)(uintptr_t)other;

    return (guint)(mixed * UINT64_C(0x9e3779b97f4a7c15) >> 40);
}

static guint hash_row(const void *data)
{
    const struct table_row *row = data;

    return hash_key(row->thread, row->subject, row->other);
}

static gboolean rows_are_equal(const void *left, const void *right)
{
    const struct table_row *first = left;
    const struct table_row *second = right;

    return first->thread == second->thread && first->subject == second->subject &&
           first->other == second->other;
}

static void free_row(void *data)
{
    struct table_row *row = data;

    distribution_clear(&row->values);
    g_free(row);
}

struct table *table_new(const struct table_spec *spec, Analysis *analysis,
                        struct table_options options)
{
    struct table *table = g_new0(struct table, 1);

    if (options.grouping == GROUP_AS_USUAL)
        options.grouping = spec->grouping;
    if (options.grouping == GROUP_AS_USUAL || spec->parts & TABLE_NO_THREADS)
        options.grouping = GROUP_EVERYBODY;
    if (options.ignores_ids &&
        (options.grouping == GROUP_BY_THREAD || options.grouping == GROUP_BY_PROCESS))
        options.grouping = GROUP_BY_NAME;
    table->spec = spec;
    table->analysis = analysis;
    table->options = options;
    table->rows = g_hash_table_new_full(hash_row, rows_are_equal, free_row, NULL);
    table->histogram.unit = spec->unit;
    worst_init(&table->worst, sizeof(struct worst_case),
               spec->parts & TABLE_WORST ? options.worst_limit : 0);
    return table;
}

void table_free(void *data)
{
    struct table *table = data;

    g_hash_table_unref(table->rows);
    worst_clear(&table->worst);
    g_free(table);
}

void table_empty(struct table *table)
{
    const size_t worst_limit = table->worst.limit;

    g_hash_table_remove_all(table->rows);
    memset(table->recent, 0, sizeof table->recent);
    table->histogram = (struct histogram){.unit = table->spec->unit};
    worst_clear(&table->worst);
    worst_init(&table->worst, sizeof(struct worst_case), worst_limit);
}

static inline struct table_row *find_row(struct table *table, const struct table_case *wanted)
{
    struct thread *thread = table->options.grouping == GROUP_EVERYBODY ? NULL : wanted->thread;
    struct table_row **recent =
        &table->recent[hash_key(thread, wanted->subject, wanted->other) % RECENT_ROWS];
    struct table_row *row = *recent;

    if (G_LIKELY(row && row->thread == thread && row->subject == wanted->subject &&
                 row->other == wanted->other))
        return row;
    const struct table_row key = {
        .thread = thread, .subject = wanted->subject, .other = wanted->other};
    row = g_hash_table_lookup(table->rows, &key);
    if (!row) {
        row = g_memdup2(&key, sizeof key);
        g_hash_table_add(table->rows, row);
    }
    return *recent = row;
}

static inline bool is_wanted(const struct table *table, const struct table_case *new_case)
{
    const Analysis *analysis = table->analysis;
    const uint64_t length = table->spec->unit == UNIT_DURATION ? new_case->value : 0;

    return new_case->time <= analysis->to && new_case->time + length >= analysis->from &&
           (!new_case->has_cpu || filter_wants_cpu(analysis->filter, new_case->cpu)) &&
           analysis_wants_thread(analysis, new_case->thread);
}

bool table_add(struct table *table, const struct table_case *new_case)
{
    const unsigned parts = table->spec->parts;

    if (!is_wanted(table, new_case)) {
        table->has_unwanted_cases = true;
        return false;
    }
    struct table_row *row = find_row(table, new_case);
    if (parts & TABLE_PERCENTILES)
        distribution_add(&row->values, new_case->value);
    else
        distribution_sum(&row->values, parts & TABLE_COUNTS_ONLY ? 1 : new_case->value);
    for (size_t i = 0; i < MAX_TABLE_SUMS; i++)
        row->sums[i] += new_case->sums[i];
    if (parts & TABLE_HISTOGRAM)
        histogram_add(&table->histogram, new_case->value);
    if (G_LIKELY(!worst_wants(&table->worst, new_case->value)) || !table->worst.limit)
        return false;
    struct worst_case kept = {.value = new_case->value,
                              .time = new_case->time,
                              .has_thread = new_case->thread != NULL,
                              .subject = new_case->subject};
    if (new_case->thread)
        kept.thread = new_case->thread->identity;
    worst_add(&table->worst, &kept);
    return true;
}

void table_describe(struct table *table, const char *format, ...)
{
    GArray *cases = table->worst.cases;
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(g_array_index(cases, struct worst_case, cases->len - 1).detail, CASE_DETAIL_ROOM,
                format, arguments);
    va_end(arguments);
}

static json_t *describe_group(const struct table *table, enum grouping grouping,
                              struct thread *thread)
{
    if (!thread || grouping == GROUP_EVERYBODY)
        return json_object();
    struct thread *leader = threads_leader(table->analysis->threads, thread);
    if (grouping == GROUP_BY_CGROUP) {
        const struct described_process *process =
            threads_cgroup(table->analysis->threads, thread, NO_TIME);

        return json_pack("{so}", "cgroup", json_of_text(process ? process->cgroup : NULL));
    }
    json_t *group = json_of_thread(&(grouping == GROUP_BY_PROCESS ? leader : thread)->identity);
    if (grouping == GROUP_BY_PROCESS)
        json_object_set(group, "tgid", json_object_get(group, "pid"));
    if (grouping != GROUP_BY_THREAD)
        json_object_del(group, "pid");
    if (grouping == GROUP_BY_NAME)
        json_object_del(group, "tgid");
    return group;
}

json_t *table_row_identity(const struct table *table, const struct table_row *row)
{
    const struct table_spec *spec = table->spec;
    const enum grouping grouping = table->options.grouping;
    json_t *identity = describe_group(table, grouping, row->thread);
    const enum grouping of_other =
        grouping == GROUP_BY_THREAD || grouping == GROUP_BY_PROCESS ? grouping : GROUP_BY_NAME;

    if (spec->subject.key)
        json_object_set_new(identity, spec->subject.key, json_of_text(row->subject));
    if (spec->other.key)
        json_object_set_new(identity, spec->other.key,
                            row->other ? describe_group(table, of_other, row->other) : json_null());
    return identity;
}

static int compare_rows(const void *left, const void *right)
{
    const struct table_row *first = *(struct table_row *const *)left;
    const struct table_row *second = *(struct table_row *const *)right;
    const uint32_t first_index = first->thread ? first->thread->index : 0;
    const uint32_t second_index = second->thread ? second->thread->index : 0;

    if (first->values.total != second->values.total)
        return first->values.total < second->values.total ? 1 : -1;
    if (first_index != second_index)
        return first_index < second_index ? -1 : 1;
    return g_strcmp0(first->subject, second->subject);
}

GPtrArray *table_rows(const struct table *table)
{
    g_autoptr(GHashTable) by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_row);
    GHashTableIter iterator;
    void *key;

    for (g_hash_table_iter_init(&iterator, table->rows);
         g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct table_row *part = key;
        const struct table_row named = {.thread = part->thread,
                                        .subject = table_subject(table, part->subject),
                                        .other = part->other};
        json_auto_t *identity = table_row_identity(table, &named);
        char *text = json_dumps(identity, JSON_COMPACT);
        struct table_row *row = g_hash_table_lookup(by_identity, text);

        if (!row) {
            row = g_memdup2(&named, sizeof named);
            g_ptr_array_add(rows, row);
        }
        g_hash_table_insert(by_identity, text, row);
        distribution_merge(&row->values, &part->values);
        for (size_t i = 0; i < MAX_TABLE_SUMS; i++)
            row->sums[i] += part->sums[i];
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}
