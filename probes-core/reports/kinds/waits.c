/* Where threads blocked, and who woke them. */
#include "model/call_site.h"
#include "reports/kinds/kinds.h"
#include "reports/samples.h"

enum {
    /* A sample that weighs more is cut into no more cases than this. */
    MAX_CASES_PER_SAMPLE = 1000
};

/* The samples so far of a thread's block. */
struct wait {
    struct thread *thread; /* NULL if there is none */
    struct stack_sample latest;
    uint64_t end;
    uint64_t weight;
};

struct waits {
    Analysis *analysis;
    struct table *places;
    struct table *wakers;
    struct table *sleepers;
    GArray *open;           /* struct wait, by thread */
    GHashTable *site_names; /* by stack */
    uint64_t left_out_count;
};

static const struct table_spec places_spec = {
    .id = "places",
    .title = "Where threads blocked, until they ran again",
    .unit = UNIT_DURATION,
    .parts = TABLE_PERCENTILES | TABLE_HISTOGRAM,
    .grouping = GROUP_BY_NAME,
    .count_heading = "Blocks",
    .subject = {.key = "function", .heading = "Blocked in"},
};

static const struct table_spec wakers_spec = {
    .id = "wakers",
    .title = "Who woke them",
    .unit = UNIT_DURATION,
    .parts = TABLE_WORST,
    .grouping = GROUP_BY_NAME,
    .count_heading = "Blocks",
    .subject = {.key = "functions", .heading = "Blocked in <- woken from"},
    .other = {.key = "waker", .heading = "Waker"},
    .detail_heading = "Woken by",
};

static const struct table_spec sleepers_spec = {
    .id = "sleepers",
    .title = "Asleep throughout",
    .unit = UNIT_DURATION,
    .grouping = GROUP_BY_NAME,
    .count_heading = "Threads",
    .subject = {.key = "function", .heading = "Blocked in"},
};

static const char *site_name(struct waits *waits, const struct trace_stack *stack)
{
    const char *name = g_hash_table_lookup(waits->site_names, stack);

    if (name)
        return name;
    const struct call_site site = call_site_of(stack);
    if (site.function && site.callee)
        name = analysis_format(waits->analysis, "%s (%s)", site.function, site.callee);
    else if (site.function || site.callee)
        name = site.function ? site.function : site.callee;
    else
        name = stack ? "[unknown]" : NO_STACK;
    g_hash_table_insert(waits->site_names, (void *)stack, (char *)name);
    return name;
}

/* The function that an interrupt's handler woke the thread from, such as hrtimer_wakeup. */
static const char *handler_name(const struct trace_stack *stack)
{
    static const char *const waking[] = {
        "try_to_wake_up", "wake_up",       "__wake_up",        "ttwu_",
        "swake_up",       "default_wake_", "autoremove_wake_", "complete"};

    for (uint32_t depth = stack ? stack->depth : 0; depth-- > 0;) {
        const char *function = stack->frames[depth]->function;
        bool is_waking = !*function;

        for (size_t i = 0; i < G_N_ELEMENTS(waking); i++)
            is_waking |= g_str_has_prefix(function, waking[i]);
        if (!is_waking)
            return function;
    }
    return "[unknown]";
}

static void add_waker(struct waits *waits, const struct stack_sample *sample,
                      struct table_case block)
{
    const struct sample_waking *waking = &sample->waking;
    const bool is_by_thread = sample->block.has_waking && !waking->in_interrupt;

    if (is_by_thread)
        block.other = threads_find(waits->analysis->threads, waking->thread);
    if (!sample->block.has_waking)
        block.subject =
            analysis_format(waits->analysis, "%s <- [%s]", block.subject,
                            sample->block.is_unfinished ? "still blocked" : "not sampled");
    else
        block.subject = analysis_format(
            waits->analysis, is_by_thread ? "%s <- %s" : "%s <- %s [interrupt]", block.subject,
            is_by_thread ? site_name(waits, waking->stack) : handler_name(waking->stack));
    if (table_add(waits->wakers, &block) && block.other)
        table_describe(waits->wakers, "%s-%d", block.other->identity.name,
                       block.other->identity.id);
}

static void close_wait(struct waits *waits, struct wait *wait)
{
    const struct sample_block *block = &wait->latest.block;
    const uint64_t length = MIN(wait->end - block->start, wait->weight);
    struct table_case blocked = {.thread = g_steal_pointer(&wait->thread),
                                 .subject = site_name(waits, wait->latest.stack),
                                 .time = wait->end - length,
                                 .value = length};

    if (block->began_earlier && block->is_unfinished) {
        table_add(waits->sleepers, &blocked);
        return;
    }
    add_waker(waits, &wait->latest, blocked);
    /* A sample that stands for several blocks counts as so many like it. */
    const uint64_t cases = CLAMP(wait->weight / MAX(length, 1), 1, MAX_CASES_PER_SAMPLE);
    for (uint64_t i = 0; i < cases; i++) {
        blocked.value = (wait->weight + i) / cases;
        table_add(waits->places, &blocked);
    }
}

static void add_sample(void *state, const struct trace_record *record)
{
    struct waits *waits = state;
    const struct stack_sample *sample = &record->sample;

    if (sample->kind != SAMPLE_BLOCK)
        return;
    struct thread *thread = threads_find(waits->analysis->threads, sample->thread);
    struct wait *wait = thread_entry(waits->open, thread, sizeof *wait);

    if (analysis_wants_thread(waits->analysis, thread) && record->time >= waits->analysis->from &&
        record->time <= waits->analysis->to)
        waits->left_out_count += sample->block.left_out;
    if (is_left_out_time(record))
        return;
    if (wait->thread && wait->latest.block.start != sample->block.start)
        close_wait(waits, wait);
    *wait = (struct wait){thread, *sample, record->time,
                          sample->weight + (wait->thread ? wait->weight : 0)};
    if (!sample->block.is_unfinished)
        close_wait(waits, wait);
}

static void begin(struct report *report, void *state)
{
    struct waits *waits = state;

    waits->analysis = report->analysis;
    waits->places = report_add_table(report, &places_spec);
    waits->wakers = report_add_table(report, &wakers_spec);
    waits->sleepers = report_add_table(report, &sleepers_spec);
    waits->open = g_array_new(false, true, sizeof(struct wait));
    waits->site_names = g_hash_table_new(NULL, NULL);
    analysis_on_records(report->analysis, RECORD_SAMPLE, add_sample, waits);
}

static void finish(struct report *report, void *state)
{
    struct waits *waits = state;

    for (guint i = 0; i < waits->open->len; i++)
        if (g_array_index(waits->open, struct wait, i).thread)
            close_wait(waits, &g_array_index(waits->open, struct wait, i));
    if (waits->left_out_count)
        report_note(report,
                    "To bound the cost, %s short blocks of busy threads were left out. The first "
                    "table estimates them from a sample; the second omits them.",
                    number_cell(waits->left_out_count, UNIT_COUNT).text);
}

static void clear(void *state)
{
    const struct waits *waits = state;

    g_array_unref(waits->open);
    g_hash_table_unref(waits->site_names);
}

const struct report_kind waits_report = {
    .name = "waits",
    .purpose = "where threads blocked, and who woke them",
    .recording = "--off-cpu",
    .state_size = sizeof(struct waits),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
