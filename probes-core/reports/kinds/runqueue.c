/* Who waited for a CPU, and behind whom. */
#include "lib/cpus.h"
#include "reports/kinds/kinds.h"

enum {
    REMEMBERED_RUNS = 256
};

struct run {
    struct thread *thread;
    uint64_t start;
    uint64_t end;
};

struct recent_runs {
    uint64_t count;
    struct run runs[REMEMBERED_RUNS];
};

struct runqueue {
    Analysis *analysis;
    struct table *waits;
    struct table *behind;
    uint64_t unknown_time;
    struct recent_runs *cpus[MAX_CPUS];
};

static const struct table_spec waits_spec = {
    .id = "waits",
    .title = "Waits for a CPU",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .grouping = GROUP_BY_THREAD,
    .count_heading = "Waits",
    .detail_heading = "Then ran",
};

static const struct table_spec behind_spec = {
    .id = "behind",
    .title = "Who had the CPU meanwhile",
    .unit = UNIT_DURATION,
    .grouping = GROUP_BY_THREAD,
    .count_heading = "Times",
    .other = {.key = "behind", .heading = "Behind"},
};

static void add_run(struct runqueue *runqueue, const struct stretch *run)
{
    if (G_UNLIKELY(!runqueue->cpus[run->cpu]))
        runqueue->cpus[run->cpu] = g_new0(struct recent_runs, 1);
    struct recent_runs *cpu = runqueue->cpus[run->cpu];
    cpu->runs[cpu->count++ % REMEMBERED_RUNS] = (struct run){run->thread, run->start, run->end};
}

/* Shares the wait out among the threads that ran on the CPU that ended it. */
static void add_blame(struct runqueue *runqueue, struct table_case wait)
{
    const struct recent_runs *cpu = runqueue->cpus[wait.cpu];
    const uint64_t start = wait.time;
    uint64_t unexplained = wait.value;

    for (uint64_t back = 1; cpu && back <= MIN(cpu->count, REMEMBERED_RUNS); back++) {
        const struct run *run = &cpu->runs[(cpu->count - back) % REMEMBERED_RUNS];

        if (run->end <= start)
            break;
        wait.other = run->thread;
        wait.time = MAX(run->start, start);
        wait.value = MIN(run->end - wait.time, unexplained);
        unexplained -= wait.value;
        table_add(runqueue->behind, &wait);
    }
    wait.other = NULL;
    wait.time = start;
    wait.value = unexplained;
    if (unexplained)
        table_add(runqueue->behind, &wait);
}

static void add_wait(struct runqueue *runqueue, const struct stretch *stretch)
{
    const struct table_case wait = {.thread = stretch->thread,
                                    .time = stretch->start,
                                    .value = stretch->end - stretch->start,
                                    .has_cpu = true,
                                    .cpu = stretch->cpu};

    if (table_add(runqueue->waits, &wait) && stretch->predecessor)
        table_describe(runqueue->waits, "on CPU %u, after %s-%d", stretch->cpu,
                       stretch->predecessor->identity.name, stretch->predecessor->identity.id);
    add_blame(runqueue, wait);
}

static void add_stretch(void *state, const struct stretch *stretch)
{
    struct runqueue *runqueue = state;
    const Analysis *analysis = runqueue->analysis;

    if (stretch->state == STATE_RUNNING)
        add_run(runqueue, stretch);
    else if (stretch->state == STATE_RUNNABLE)
        add_wait(runqueue, stretch);
    else if (stretch->state == STATE_UNKNOWN && stretch->is_whole &&
             stretch->end > analysis->from && stretch->start < analysis->to &&
             analysis_wants_thread(analysis, stretch->thread))
        runqueue->unknown_time +=
            MIN(stretch->end, analysis->to) - MAX(stretch->start, analysis->from);
}

static void begin(struct report *report, void *state)
{
    struct runqueue *runqueue = state;

    runqueue->analysis = report->analysis;
    runqueue->waits = report_add_table(report, &waits_spec);
    runqueue->behind = report_add_table(report, &behind_spec);
    analysis_on_stretches(report->analysis, add_stretch, runqueue);
}

static void finish(struct report *report, void *state)
{
    const struct runqueue *runqueue = state;

    if (runqueue->unknown_time)
        report_note(report,
                    "The trace does not show what threads did for %s in all, which may hide waits.",
                    duration_cell(runqueue->unknown_time).text);
}

static void clear(void *state)
{
    struct runqueue *runqueue = state;

    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        g_free(runqueue->cpus[cpu]);
}

const struct report_kind runqueue_report = {
    .name = "runqueue",
    .purpose = "who waited for a CPU, and behind whom",
    .recording = "--preset sched",
    .events = "sched/sched_switch",
    .state_size = sizeof(struct runqueue),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
