/* The time in each interrupt, softirq and work item. */
#include "lib/cpus.h"
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

enum {
    CACHED_NAMES = 64
};

/* Each can interrupt, or be part of, those after it. */
enum level {
    LEVEL_IPI,
    LEVEL_HANDLER,
    LEVEL_VECTOR,
    LEVEL_TASKLET,
    LEVEL_SOFTIRQ,
};

struct entry {
    const char *subject;
    uint64_t time;
    uint64_t nested_time; /* of the CPU, at the entry */
};

struct cached_name {
    uint64_t key;
    const char *handler;
    const char *subject;
};

struct interrupts {
    Analysis *analysis;
    struct pairs *entries; /* by CPU and level */
    struct pairs *work;    /* by thread */
    struct table *hard;
    struct table *soft;
    struct table *items;
    struct cached_name names[LEVEL_SOFTIRQ + 1][CACHED_NAMES];
    uint64_t nested_time[MAX_CPUS]; /* all that has been counted on a CPU */
};

static const struct table_spec hard_spec = {
    .id = "interrupts",
    .title = "Interrupts",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .subject = {.key = "interrupt", .heading = "Interrupt"},
    .detail_heading = "Where",
};

static const struct table_spec soft_spec = {
    .id = "softirqs",
    .title = "Softirqs and tasklets, less the interrupts within them",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .subject = {.key = "softirq", .heading = "Softirq"},
    .detail_heading = "Where",
};

static const struct table_spec items_spec = {
    .id = "work",
    .title = "Work items, with the time that they slept",
    .unit = UNIT_DURATION,
    .parts = TABLE_PERCENTILES | TABLE_WORST,
    .subject = {.key = "function", .heading = "Function"},
};

static void enter(struct interrupts *interrupts, const struct kernel_event *event, enum level level,
                  const char *subject)
{
    struct entry *entry = pairs_begin(interrupts->entries, (struct pair_key){event->cpu, level});

    *entry = (struct entry){subject, event->time, interrupts->nested_time[event->cpu % MAX_CPUS]};
}

static void enter_handler(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;
    const uint64_t irq = match_number(match, 0);
    const char *handler =
        analysis_intern_bytes(interrupts->analysis, field_text(match->event, match->fields[1]));
    struct cached_name *name = &interrupts->names[LEVEL_HANDLER][irq % CACHED_NAMES];

    if (name->key != irq || name->handler != handler)
        *name = (struct cached_name){
            irq, handler, analysis_format(interrupts->analysis, "%s (irq %d)", handler, (int)irq)};
    enter(interrupts, match->event, LEVEL_HANDLER, name->subject);
}

static void enter_vector(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;
    const struct trace_event_type *type = match->event->type;
    struct cached_name *name = &interrupts->names[LEVEL_VECTOR][type->index % CACHED_NAMES];

    if (!name->subject || name->key != type->index)
        *name = (struct cached_name){
            .key = type->index,
            .subject = analysis_intern_bytes(
                interrupts->analysis, wire_of(type->name, strlen(type->name) - strlen("_entry")))};
    enter(interrupts, match->event, LEVEL_VECTOR, name->subject);
}

static void enter_ipi(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;

    enter(interrupts, match->event, LEVEL_IPI,
          analysis_intern_bytes(interrupts->analysis, field_text(match->event, match->fields[0])));
}

static void enter_softirq(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;
    const uint64_t vector = match_number(match, 0);
    struct cached_name *name = &interrupts->names[LEVEL_SOFTIRQ][vector % CACHED_NAMES];

    if (!name->subject || name->key != vector)
        *name = (struct cached_name){
            .key = vector,
            .subject = analysis_intern(interrupts->analysis,
                                       match_text(interrupts->analysis, match, 0).text)};
    enter(interrupts, match->event, LEVEL_SOFTIRQ, name->subject);
}

static void enter_tasklet(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;

    enter(interrupts, match->event, LEVEL_TASKLET, match_function(interrupts->analysis, match, 0));
}

static void leave(struct interrupts *interrupts, const struct event_match *match, enum level level)
{
    const struct kernel_event *event = match->event;
    const struct entry *entry =
        pairs_end(interrupts->entries, (struct pair_key){event->cpu, level});
    uint64_t *nested_time = &interrupts->nested_time[event->cpu % MAX_CPUS];
    struct table *table = level >= LEVEL_TASKLET ? interrupts->soft : interrupts->hard;

    if (!entry || event->time < entry->time)
        return;
    const uint64_t whole = event->time - entry->time;
    const struct table_case own = {.thread = match->thread,
                                   .subject = entry->subject,
                                   .time = entry->time,
                                   .value = whole - MIN(whole, *nested_time - entry->nested_time),
                                   .has_cpu = true,
                                   .cpu = event->cpu};
    *nested_time += own.value;
    if (table_add(table, &own))
        table_describe(table, "on CPU %u", event->cpu);
}

static void leave_ipi(void *state, const struct event_match *match)
{
    leave(state, match, LEVEL_IPI);
}

static void leave_handler(void *state, const struct event_match *match)
{
    leave(state, match, LEVEL_HANDLER);
}

static void leave_vector(void *state, const struct event_match *match)
{
    leave(state, match, LEVEL_VECTOR);
}

static void leave_tasklet(void *state, const struct event_match *match)
{
    leave(state, match, LEVEL_TASKLET);
}

static void leave_softirq(void *state, const struct event_match *match)
{
    leave(state, match, LEVEL_SOFTIRQ);
}

static void begin_work(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;
    struct entry *entry = pairs_begin(interrupts->work, (struct pair_key){0, match->thread->index});

    *entry = (struct entry){.subject = match_function(interrupts->analysis, match, 0),
                            .time = match->event->time};
}

static void end_work(void *state, const struct event_match *match)
{
    struct interrupts *interrupts = state;
    const struct entry *entry =
        pairs_end(interrupts->work, (struct pair_key){0, match->thread->index});

    if (entry) {
        struct table_case item = case_until(match, entry->time);

        item.subject = entry->subject;
        table_add(interrupts->items, &item);
    }
}

static const struct subscription subscriptions[] = {
    {"irq/irq_handler_entry", "irq name", enter_handler},
    {"irq/irq_handler_exit", "", leave_handler},
    {"irq_vectors/*_entry", "", enter_vector},
    {"irq_vectors/*_exit", "", leave_vector},
    {"ipi/ipi_entry", "reason", enter_ipi},
    {"ipi/ipi_exit", "", leave_ipi},
    {"irq/softirq_entry", "vec", enter_softirq},
    {"irq/softirq_exit", "", leave_softirq},
    {"irq/tasklet_entry", "func", enter_tasklet},
    {"irq/tasklet_exit", "", leave_tasklet},
    {"workqueue/workqueue_execute_start", "function", begin_work},
    {"workqueue/workqueue_execute_end", "", end_work},
    {0},
};

static void begin(struct report *report, void *state)
{
    struct interrupts *interrupts = state;

    interrupts->analysis = report->analysis;
    interrupts->entries = report_pairs(report, sizeof(struct entry), PAIRS_ON_ONE_CPU);
    interrupts->work = report_pairs(report, sizeof(struct entry), PAIRS_ON_ANY_CPU);
    interrupts->hard = report_add_table(report, &hard_spec);
    interrupts->soft = report_add_table(report, &soft_spec);
    interrupts->items = report_add_table(report, &items_spec);
    subscribe_all(report->analysis, subscriptions, state);
}

static void finish(struct report *report, void *state)
{
    const struct interrupts *interrupts = state;

    note_dropped(report, pairs_dropped(interrupts->entries), "interrupts and softirqs");
    note_dropped(report, pairs_dropped(interrupts->work), "work items");
    if (follows_some_threads(report->analysis) && !report_is_empty(report))
        report_note(report,
                    "The recording has only what interrupted the threads that it followed.");
}

const struct report_kind irq_report = {
    .name = "irq",
    .purpose = "the time in each interrupt, softirq and work item",
    .recording = "--preset irq",
    .events = "irq/*_entry irq_vectors/*_entry workqueue/workqueue_execute_start",
    .state_size = sizeof(struct interrupts),
    .begin = begin,
    .finish = finish,
};
