#include "reports/table.h"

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
    table->histogram.unit = spec->unit;
    worst_init(&table->worst, sizeof(struct worst_case),
               spec->parts & TABLE_WORST ? options.worst_limit : 0);
    return table;
}

void table_free(void *data)
{
    struct table *table = data;

    row_set_clear(&table->rows);
    row_set_clear(&table->joined);
    worst_clear(&table->worst);
    g_free(table);
}

void table_empty(struct table *table)
{
    const size_t worst_limit = table->worst.limit;

    row_set_clear(&table->rows);
    table->histogram = (struct histogram){.unit = table->spec->unit};
    worst_clear(&table->worst);
    worst_init(&table->worst, sizeof(struct worst_case), worst_limit);
}

static inline bool is_wanted(const struct table *table, const struct table_case *new_case)
{
    const Analysis *analysis = table->analysis;
    const uint64_t length = table->spec->unit == UNIT_DURATION ? new_case->value : 0;

    return new_case->time <= analysis->to && new_case->time + length >= analysis->from &&
           (!new_case->has_cpu || filter_wants_cpu(analysis->filter, new_case->cpu)) &&
           analysis_wants_thread(analysis, new_case->thread);
}

G_NO_INLINE static void keep_as_worst(struct table *table, const struct table_case *new_case)
{
    struct worst_case kept = {.value = new_case->value,
                              .time = new_case->time,
                              .has_thread = new_case->thread != NULL,
                              .subject = new_case->subject};

    if (new_case->thread)
        kept.thread = new_case->thread->identity;
    worst_add(&table->worst, &kept);
}

bool table_add(struct table *table, const struct table_case *new_case)
{
    const unsigned parts = table->spec->parts;

    if (!is_wanted(table, new_case)) {
        table->has_unwanted_cases = true;
        return false;
    }
    struct table_row *row = row_set_find(
        &table->rows, table->options.grouping == GROUP_EVERYBODY ? NULL : new_case->thread,
        new_case->subject, new_case->other);
    if (parts & TABLE_PERCENTILES)
        distribution_add(&row->values, new_case->value);
    else
        distribution_sum(&row->values, parts & TABLE_COUNTS_ONLY ? 1 : new_case->value);
#pragma GCC unroll 4
    for (size_t i = 0; i < MAX_TABLE_SUMS; i++)
        row->sums[i] += new_case->sums[i];
    if (parts & TABLE_HISTOGRAM)
        histogram_add(&table->histogram, new_case->value);
    if (G_LIKELY(!worst_wants(&table->worst, new_case->value)) || !table->worst.limit)
        return false;
    keep_as_worst(table, new_case);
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

static enum grouping grouping_of_others(const struct table *table)
{
    const enum grouping grouping = table->options.grouping;

    return grouping == GROUP_BY_THREAD || grouping == GROUP_BY_PROCESS ? grouping : GROUP_BY_NAME;
}

json_t *table_row_identity(const struct table *table, const struct table_row *row)
{
    const struct table_spec *spec = table->spec;
    const enum grouping of_other = grouping_of_others(table);
    json_t *identity = describe_group(table, table->options.grouping, row->thread);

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

/* Lets the first of the threads, or of the subjects, that are described alike stand for all. */
struct likeness {
    GHashTable *by_address;
    GHashTable *by_text;
};

static struct likeness likeness_new(void)
{
    return (struct likeness){g_hash_table_new(NULL, NULL),
                             g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)};
}

static void likeness_clear(const struct likeness *likeness)
{
    g_hash_table_unref(likeness->by_address);
    g_hash_table_unref(likeness->by_text);
}

/* Takes the description. */
static void *add_like(const struct likeness *likeness, void *address, json_t *description)
{
    char *text = json_dumps(description, JSON_COMPACT | JSON_ENCODE_ANY);
    void *known = g_hash_table_lookup(likeness->by_text, text);
    void *first = known ? known : address;

    json_decref(description);
    g_hash_table_insert(likeness->by_text, text, first);
    g_hash_table_insert(likeness->by_address, address, first);
    return first;
}

static struct thread *like_thread(const struct likeness *likeness, const struct table *table,
                                  enum grouping grouping, struct thread *thread)
{
    struct thread *source = thread;
    struct thread *known = NULL;

    if (!thread)
        return NULL;
    /* Each link of a chain of creators is followed only once. */
    while (!(known = g_hash_table_lookup(likeness->by_address, source)) &&
           grouping == GROUP_BY_CGROUP && source->creator &&
           !threads_own_cgroup(table->analysis->threads, source, NO_TIME))
        source = source->creator;
    if (!known)
        known = add_like(likeness, source, describe_group(table, grouping, source));
    for (; thread != source; thread = thread->creator)
        g_hash_table_insert(likeness->by_address, thread, known);
    return known;
}

static const char *like_subject(const struct likeness *likeness, const char *subject)
{
    const char *known = g_hash_table_lookup(likeness->by_address, subject);

    return known || !subject ? known : add_like(likeness, (void *)subject, json_of_text(subject));
}

/* Returns false, and joins nothing, if each row stands for itself. */
static bool join_rows(struct table *table)
{
    const struct table_spec *spec = table->spec;
    const struct likeness threads = likeness_new();
    const struct likeness subjects = likeness_new();
    const struct likeness others = likeness_new();
    bool joins = false;

    for (size_t i = 0; i < table->rows.count;) {
        const struct table_row *part = row_set_at(&table->rows, i++);
        struct thread *thread = like_thread(&threads, table, table->options.grouping, part->thread);
        const char *subject =
            spec->subject.key ? like_subject(&subjects, table_subject(table, part->subject)) : NULL;
        struct thread *other =
            spec->other.key ? like_thread(&others, table, grouping_of_others(table), part->other)
                            : NULL;

        if (joins) {
            struct table_row *row = row_set_find(&table->joined, thread, subject, other);

            distribution_merge(&row->values, &part->values);
            for (size_t sum = 0; sum < MAX_TABLE_SUMS; sum++)
                row->sums[sum] += part->sums[sum];
        } else if (thread != part->thread || subject != part->subject || other != part->other) {
            joins = true;
            i = 0;
        }
    }
    likeness_clear(&threads);
    likeness_clear(&subjects);
    likeness_clear(&others);
    return joins;
}

GPtrArray *table_rows(struct table *table)
{
    row_set_clear(&table->joined);
    const struct row_set *set = join_rows(table) ? &table->joined : &table->rows;
    GPtrArray *rows = g_ptr_array_sized_new((guint)set->count);

    for (size_t i = 0; i < set->count; i++)
        g_ptr_array_add(rows, row_set_at(set, i));
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}
