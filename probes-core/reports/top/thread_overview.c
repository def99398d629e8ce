#include "reports/top/thread_overview.h"

#include "model/call_site.h"

enum {
    SUM_WAITING,
    SUM_BLOCKED,
    SUM_SWITCHES,
};

struct thread_overview {
    Analysis *analysis;
    struct table *times;
    struct table *functions;
    GPtrArray *names; /* the function of each stack, by its index, once it has been met */
};

static const struct table_spec times_spec = {.unit = UNIT_DURATION, .grouping = GROUP_BY_THREAD};
static const struct table_spec functions_spec = {
    .parts = TABLE_COUNTS_ONLY, .grouping = GROUP_BY_THREAD, .subject = {.key = "function"}};

static const struct column columns[] = {
    {"cpu_percent", "CPU", UNIT_PERCENT},
    {"wait_percent", "Wait", UNIT_PERCENT},
    {"blocked_percent", "Blocked", UNIT_PERCENT},
    {"switches", "Runs", UNIT_COUNT},
    {NULL, "Thread", UNIT_THREAD},
    {"function", "Hottest function", UNIT_TEXT},
    {0},
};

static void add_stretch(void *data, const struct stretch *stretch)
{
    const struct thread_overview *overview = data;
    const uint64_t length = stretch->end - stretch->start;
    struct table_case times = {.thread = stretch->thread,
                               .time = stretch->start,
                               .has_cpu = stretch->state != STATE_BLOCKED,
                               .cpu = stretch->cpu};

    if (stretch->thread->identity.id == 0 || stretch->state == STATE_UNKNOWN)
        return;
    if (stretch->state == STATE_RUNNING) {
        times.value = length;
        times.sums[SUM_SWITCHES] = 1;
    } else {
        times.sums[stretch->state == STATE_RUNNABLE ? SUM_WAITING : SUM_BLOCKED] = (int64_t)length;
    }
    table_add(overview->times, &times);
}

static void add_sample(void *data, const struct trace_record *record)
{
    const struct thread_overview *overview = data;
    const struct trace_stack *stack = record->sample.stack;

    if (record->sample.kind != SAMPLE_CPU || !stack)
        return;
    if (stack->index >= overview->names->len)
        g_ptr_array_set_size(overview->names, (gint)stack->index + 1);
    void **name = &overview->names->pdata[stack->index];
    if (!*name) {
        const struct call_site site = call_site_of(stack);

        *name = (void *)(site.function ? site.function : site.callee);
    }
    if (*name)
        table_add(overview->functions,
                  &(struct table_case){
                      .thread = threads_find(overview->analysis->threads, record->sample.thread),
                      .subject = *name,
                      .time = record->time});
}

struct thread_overview *thread_overview_new(Analysis *analysis)
{
    struct thread_overview *overview = g_new(struct thread_overview, 1);

    *overview = (struct thread_overview){
        analysis, table_new(&times_spec, analysis, (struct table_options){0}),
        table_new(&functions_spec, analysis, (struct table_options){0}), g_ptr_array_new()};
    analysis_on_stretches(analysis, add_stretch, overview);
    analysis_on_records(analysis, RECORD_SAMPLE, add_sample, overview);
    return overview;
}

void thread_overview_free(struct thread_overview *overview)
{
    table_free(overview->times);
    table_free(overview->functions);
    g_ptr_array_unref(overview->names);
    g_free(overview);
}

static double share(int64_t time, uint64_t length)
{
    return MIN(percent_of((uint64_t)time, length), 100);
}

Listing *thread_overview_take(struct thread_overview *overview, uint64_t length, size_t row_limit)
{
    Listing *listing =
        listing_new("threads", "Threads: running, waiting for a CPU and blocked", columns);
    g_autoptr(GPtrArray) rows = table_rows(overview->times);
    g_autoptr(GPtrArray) functions = table_rows(overview->functions);
    g_autoptr(GHashTable) hottest = g_hash_table_new(NULL, NULL);

    for (guint i = functions->len; i-- > 0;) {
        const struct table_row *row = functions->pdata[i];

        g_hash_table_insert(hottest, row->thread, (void *)row->subject);
    }
    for (guint i = 0; i < MIN(rows->len, row_limit); i++) {
        const struct table_row *row = rows->pdata[i];

        if (!row->values.total && !row->sums[SUM_WAITING])
            continue;
        json_t *object = json_of_thread(&row->thread->identity);
        json_object_update_new(object,
                               json_pack("{sfsfsfsIso}", "cpu_percent",
                                         share((int64_t)row->values.total, length), "wait_percent",
                                         share(row->sums[SUM_WAITING], length), "blocked_percent",
                                         share(row->sums[SUM_BLOCKED], length), "switches",
                                         (json_int_t)row->sums[SUM_SWITCHES], "function",
                                         json_of_text(g_hash_table_lookup(hottest, row->thread))));
        json_array_append_new(listing->rows, object);
    }
    table_empty(overview->times);
    table_empty(overview->functions);
    return listing;
}
