/* Which functions ran. */
#include "reports/kinds/kinds.h"
#include "reports/samples.h"

struct cpu {
    Analysis *analysis;
    struct table *functions;
    struct table *callers;
    struct table *threads;
    struct table *counted;
    GPtrArray *names;
    GPtrArray *callers_by_stack; /* arrays of names, each once */
    uint64_t sample_count;
    uint64_t truncated_count;
};

static const struct table_spec functions_spec = {
    .id = "functions",
    .title = "CPU time in each function itself",
    .unit = UNIT_DURATION,
    .parts = TABLE_SHARE,
    .grouping = GROUP_EVERYBODY,
    .count_heading = "Samples",
    .subject = {.key = "function", .heading = "Function"},
};

static const struct table_spec callers_spec = {
    .id = "callers",
    .title = "CPU time in each function and all that it calls",
    .unit = UNIT_DURATION,
    .grouping = GROUP_EVERYBODY,
    .count_heading = "Samples",
    .subject = {.key = "function", .heading = "Function"},
};

static const struct table_spec threads_spec = {
    .id = "threads",
    .title = "CPU time by thread",
    .unit = UNIT_DURATION,
    .parts = TABLE_SHARE,
    .grouping = GROUP_BY_NAME,
    .count_heading = "Samples",
};

static const struct table_spec counted_spec = {
    .id = "counted",
    .title = "Samples of something other than time",
    .parts = TABLE_SHARE | TABLE_COUNTS_ONLY,
    .grouping = GROUP_EVERYBODY,
    .count_heading = "Samples",
    .subject = {.key = "function", .heading = "Function"},
};

/* Every thread begins in these, so they say nothing. */
static bool is_entry_point(const char *name)
{
    static const char *const names[] = {"_start",
                                        "__libc_start_main",
                                        "__libc_start_call_main",
                                        "start_thread",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "runtime.goexit",
                                        "ret_from_fork",
                                        "ret_from_fork_asm",
                                        "[truncated]",
                                        NULL};

    return g_strv_contains(names, name);
}

static const GPtrArray *callers_of(struct cpu *cpu, const struct trace_stack *stack)
{
    if (stack->index >= cpu->callers_by_stack->len)
        g_ptr_array_set_size(cpu->callers_by_stack, (gint)stack->index + 1);
    GPtrArray **callers = (GPtrArray **)&cpu->callers_by_stack->pdata[stack->index];

    if (*callers)
        return *callers;
    *callers = g_ptr_array_new();
    for (uint32_t i = 0; i < stack->depth; i++) {
        const char *name = frame_name(cpu->analysis, cpu->names, stack->frames[i]);

        if (!is_entry_point(name) && !g_ptr_array_find(*callers, name, NULL))
            g_ptr_array_add(*callers, (char *)name);
    }
    return *callers;
}

static void add_sample(void *state, const struct trace_record *record)
{
    struct cpu *cpu = state;
    const Analysis *analysis = cpu->analysis;
    const struct stack_sample *sample = &record->sample;
    const struct trace_stack *stack = sample->stack && sample->stack->depth ? sample->stack : NULL;

    if (sample->kind != SAMPLE_CPU || record->time < analysis->from || record->time > analysis->to)
        return;
    struct table_case ran = {.thread = threads_find(analysis->threads, sample->thread),
                             .time = record->time,
                             .value = sample->weight,
                             .has_cpu = sample->cpu >= 0,
                             .cpu = (uint32_t)sample->cpu};
    if (sample->weight)
        table_add(cpu->threads, &ran);
    ran.subject =
        stack ? frame_name(cpu->analysis, cpu->names, stack->frames[stack->depth - 1]) : NO_STACK;
    table_add(sample->weight ? cpu->functions : cpu->counted, &ran);
    if (!stack || !sample->weight || !analysis_wants_thread(analysis, ran.thread))
        return;

    const GPtrArray *callers = callers_of(cpu, stack);
    cpu->sample_count++;
    cpu->truncated_count += strcmp(stack->frames[0]->function, "[truncated]") == 0;
    for (guint i = 0; i < callers->len; i++) {
        ran.subject = callers->pdata[i];
        table_add(cpu->callers, &ran);
    }
}

static void free_callers(void *callers)
{
    if (callers)
        g_ptr_array_unref(callers);
}

static void begin(struct report *report, void *state)
{
    struct cpu *cpu = state;

    cpu->analysis = report->analysis;
    cpu->functions = report_add_table(report, &functions_spec);
    cpu->callers = report_add_table(report, &callers_spec);
    cpu->threads = report_add_table(report, &threads_spec);
    cpu->counted = report_add_table(report, &counted_spec);
    cpu->names = g_ptr_array_new();
    cpu->callers_by_stack = g_ptr_array_new_with_free_func(free_callers);
    analysis_on_records(report->analysis, RECORD_SAMPLE, add_sample, cpu);
}

static void finish(struct report *report, void *state)
{
    const struct cpu *cpu = state;

    if (cpu->truncated_count)
        report_note(report, "%s of %s stacks are truncated, so their outer functions are missing.",
                    number_cell(cpu->truncated_count, UNIT_COUNT).text,
                    number_cell(cpu->sample_count, UNIT_COUNT).text);
}

static void clear(void *state)
{
    const struct cpu *cpu = state;

    g_ptr_array_unref(cpu->names);
    g_ptr_array_unref(cpu->callers_by_stack);
}

const struct report_kind cpu_report = {
    .name = "cpu",
    .purpose = "which functions ran",
    .recording = "--profile",
    .state_size = sizeof(struct cpu),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
