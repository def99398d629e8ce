/* Who grew, faulted and reclaimed, and which of the kernel's functions allocated. */
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

struct faults {
    uint64_t minor;
    uint64_t major;
};

/* Of a process. Sizes are in kB. A poll leaves out what has not changed. */
struct usage {
    struct thread *leader; /* NULL until something is known */
    bool has_size;
    bool has_faults;
    bool has_exited;
    uint64_t first;
    uint64_t last;
    uint64_t peak;
    uint64_t high_water; /* the kernel's mark, which tells of a peak between two polls */
    struct faults first_faults;
    struct faults polled_faults;
    struct faults exited_faults; /* of the threads that have exited */
};

struct memory {
    Analysis *analysis;
    GArray *usages;       /* by the index of the process's first thread */
    struct pairs *stalls; /* the time of the beginning, by thread and kind */
    bool has_polls;
    struct table *growth;
    struct table *faults;
    struct table *reclaim;
    struct table *victims;
    struct table *allocations;
};

static const struct table_spec growth_spec = {
    .id = "growth",
    .title = "Growth of resident memory, to its peak",
    .unit = UNIT_BYTES,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Processes",
    .total_heading = "Grew by",
    .sums = {{"first_bytes", "At first", UNIT_BYTES},
             {"peak_bytes", "Peak", UNIT_BYTES},
             {"last_bytes", "At the end", UNIT_BYTES}},
};

static const struct table_spec faults_spec = {
    .id = "faults",
    .title = "Page faults",
    .unit = UNIT_COUNT,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Processes",
    .total_heading = "Faults",
    .sums = {{"minor", "Minor", UNIT_COUNT}, {"major", "Major", UNIT_COUNT}},
};

static const struct table_spec reclaim_spec = {
    .id = "reclaim",
    .title = "Time spent on finding memory",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .grouping = GROUP_BY_PROCESS,
    .subject = {.key = "kind", .heading = "Kind"},
    .sums = {{"pages", "Pages freed", UNIT_COUNT}},
};

static const struct table_spec victims_spec = {
    .id = "oom_kills",
    .title = "Killed for lack of memory",
    .parts = TABLE_COUNTS_ONLY,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Threads",
};

static const struct table_spec allocations_spec = {
    .id = "allocations",
    .title = "The kernel's allocations, by caller",
    .unit = UNIT_BYTES,
    .parts = TABLE_SHARE,
    .count_heading = "Allocations",
    .subject = {.key = "caller", .heading = "Caller"},
};

static struct usage *usage_of(struct memory *memory, struct thread *thread)
{
    struct thread *leader = threads_leader(memory->analysis->threads, thread);
    struct usage *usage = thread_entry(memory->usages, leader, sizeof *usage);

    usage->leader = leader;
    return usage;
}

static struct usage *usage_by_id(struct memory *memory, int32_t id)
{
    return usage_of(memory, threads_find(memory->analysis->threads, id));
}

static void note_size(const struct memory *memory, struct usage *usage, uint64_t time,
                      uint64_t size)
{
    if (!usage->has_size || time < memory->analysis->from)
        usage->first = usage->peak = size;
    usage->has_size = true;
    usage->last = size;
    usage->peak = MAX(usage->peak, size);
}

static void note_high_water(const struct memory *memory, struct usage *usage, uint64_t time,
                            uint64_t mark)
{
    if (usage->has_size && mark > usage->high_water && time >= memory->analysis->from)
        usage->peak = MAX(usage->peak, mark);
    usage->high_water = mark;
}

/* A child begins with its parent's pages, and with no faults. */
static void note_new_task(void *state, const struct event_match *match)
{
    struct memory *memory = state;
    struct thread *child = threads_find(memory->analysis->threads, match->event->task.pid);

    if (child->identity.process != child->identity.id || match->event->time > memory->analysis->to)
        return;
    const struct usage parent = *usage_of(memory, match->thread);
    struct usage *usage = usage_of(memory, child);
    usage->has_faults = true;
    if (parent.has_size)
        note_size(memory, usage, match->event->time, parent.last);
}

static void note_exec(void *state, const struct event_match *match)
{
    struct memory *memory = state;
    struct usage *usage = usage_of(memory, match->thread);

    if (match->event->time > memory->analysis->to)
        return;
    usage->has_size = usage->has_faults = true;
    usage->has_exited = false;
    usage->first = usage->last = usage->peak = usage->high_water = 0;
}

static void note_faults(struct memory *memory, const Pftrace__ProcessStats__Faults *polled,
                        uint64_t time)
{
    struct usage *usage = usage_by_id(memory, polled->pid);

    usage->polled_faults = (struct faults){polled->minor, polled->major};
    if (!usage->has_faults || time < memory->analysis->from)
        usage->first_faults = usage->polled_faults;
    usage->has_faults = true;
}

static void note_exit(struct memory *memory, const Pftrace__ProcessStats__Exit *account)
{
    struct thread *thread = threads_find(memory->analysis->threads, account->tid);

    if (account->time < MAX(thread->born_at, memory->analysis->from) ||
        account->time > memory->analysis->to)
        return;
    struct usage *usage = usage_of(memory, thread);
    note_high_water(memory, usage, account->time, account->peak_rss);
    usage->exited_faults.minor += account->minor_faults;
    usage->exited_faults.major += account->major_faults;
    usage->has_exited |= thread == usage->leader;
}

static void note_stats(void *state, const struct trace_record *record)
{
    struct memory *memory = state;
    const Pftrace__ProcessStats *stats = record->stats->process_stats;

    for (size_t i = 0; stats && i < stats->n_exits; i++)
        note_exit(memory, stats->exits[i]);
    if (!stats || record->time > memory->analysis->to)
        return;
    for (size_t i = 0; i < stats->n_processes; i++) {
        const Pftrace__ProcessStats__Process *polled = stats->processes[i];
        struct usage *usage = usage_by_id(memory, polled->pid);

        memory->has_polls = true;
        if (polled->has_vm_hwm)
            note_high_water(memory, usage, record->time, polled->vm_hwm);
        if (polled->has_vm_rss)
            note_size(memory, usage, record->time, polled->vm_rss);
    }
    for (size_t i = 0; i < stats->n_faults; i++)
        note_faults(memory, stats->faults[i], record->time);
}

static const char *kind_of_stall(const struct event_match *match)
{
    static const char *const kinds[][2] = {{"direct", "direct reclaim"},
                                           {"memcg", "cgroup reclaim"},
                                           {"kswapd", "background reclaim"}};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strstr(match->event->type->name, kinds[i][0]))
            return kinds[i][1];
    return "compaction";
}

static struct pair_key key_of_stall(const struct event_match *match)
{
    return (struct pair_key){match->thread->index, (uintptr_t)kind_of_stall(match)};
}

/* kswapd tells of each round, and only once of its sleep. */
static void begin_stall(void *state, const struct event_match *match)
{
    struct memory *memory = state;

    if (!pairs_find(memory->stalls, key_of_stall(match)))
        *(uint64_t *)pairs_begin(memory->stalls, key_of_stall(match)) = match->event->time;
}

static void end_stall(void *state, const struct event_match *match)
{
    struct memory *memory = state;
    const uint64_t *start = pairs_end(memory->stalls, key_of_stall(match));

    if (!start)
        return;
    struct table_case stall = case_until(match, *start);
    stall.subject = kind_of_stall(match);
    stall.sums[0] = (int64_t)match_number(match, 0);
    table_add(memory->reclaim, &stall);
}

static void note_victim(void *state, const struct event_match *match)
{
    struct memory *memory = state;
    struct table_case victim = case_until(match, match->event->time);

    victim.thread = threads_find(memory->analysis->threads, (int32_t)match_number(match, 0));
    table_add(memory->victims, &victim);
}

static void note_allocation(void *state, const struct event_match *match)
{
    struct memory *memory = state;
    struct table_case allocation = case_until(match, match->event->time);

    allocation.subject = match_function(memory->analysis, match, 0);
    allocation.value = match_number(match, 1);
    table_add(memory->allocations, &allocation);
}

static const struct subscription subscriptions[] = {
    {"task/task_newtask", "", note_new_task},
    {"sched/sched_process_exec", "", note_exec},
    {"vmscan/mm_vmscan_direct_reclaim_begin vmscan/mm_vmscan_memcg_reclaim_begin "
     "vmscan/mm_vmscan_kswapd_wake compaction/mm_compaction_begin",
     "", begin_stall},
    {"vmscan/mm_vmscan_direct_reclaim_end vmscan/mm_vmscan_memcg_reclaim_end "
     "vmscan/mm_vmscan_kswapd_sleep compaction/mm_compaction_end",
     "nr_reclaimed", end_stall},
    {"oom/mark_victim", "pid", note_victim},
    {"kmem/kmalloc* kmem/kmem_cache_alloc*", "call_site bytes_alloc", note_allocation},
    {0},
};

static void begin(struct report *report, void *state)
{
    struct memory *memory = state;

    memory->analysis = report->analysis;
    memory->usages = g_array_new(false, true, sizeof(struct usage));
    memory->stalls = report_pairs(report, sizeof(uint64_t), PAIRS_ON_ANY_CPU);
    memory->growth = report_add_table(report, &growth_spec);
    memory->faults = report_add_table(report, &faults_spec);
    memory->reclaim = report_add_table(report, &reclaim_spec);
    memory->victims = report_add_table(report, &victims_spec);
    memory->allocations = report_add_table(report, &allocations_spec);
    subscribe_all(report->analysis, subscriptions, state);
    analysis_on_records(report->analysis, RECORD_STATS, note_stats, memory);
}

/* A poll counts the threads that have exited too, but none comes after the last of them. */
static int64_t faults_since(uint64_t first, uint64_t polled, uint64_t exited)
{
    return (int64_t)(MAX(first, MAX(polled, exited)) - first);
}

static void add_usage(const struct memory *memory, const struct usage *usage)
{
    const uint64_t time = analysis_end(memory->analysis);
    const int64_t minor = faults_since(usage->first_faults.minor, usage->polled_faults.minor,
                                       usage->exited_faults.minor);
    const int64_t major = faults_since(usage->first_faults.major, usage->polled_faults.major,
                                       usage->exited_faults.major);

    if (usage->peak > usage->first)
        table_add(memory->growth,
                  &(struct table_case){
                      .thread = usage->leader,
                      .time = time,
                      .value = (usage->peak - usage->first) * 1024,
                      .sums = {(int64_t)(usage->first * 1024), (int64_t)(usage->peak * 1024),
                               usage->has_exited ? 0 : (int64_t)(usage->last * 1024)}});
    if (usage->has_faults && (minor || major))
        table_add(memory->faults, &(struct table_case){.thread = usage->leader,
                                                       .time = time,
                                                       .value = (uint64_t)minor + (uint64_t)major,
                                                       .sums = {minor, major}});
}

/* Polls take no notice of the filter of the kernel's events. */
static bool was_followed(const Analysis *analysis, const struct thread *leader)
{
    const Pftrace__FtraceScope *scope = analysis->facts->scope;

    if (!follows_some_threads(analysis) || leader->born_at)
        return true;
    for (size_t i = 0; i < scope->n_threads; i++)
        if (scope->threads[i] == leader->identity.id)
            return true;
    return false;
}

static void finish(struct report *report, void *state)
{
    const struct memory *memory = state;

    /* Other presets have the accounts of exits, which alone would leave out all that lives on. */
    for (guint i = 0; memory->has_polls && i < memory->usages->len; i++) {
        const struct usage *usage = &g_array_index(memory->usages, struct usage, i);

        if (usage->leader && was_followed(memory->analysis, usage->leader))
            add_usage(memory, usage);
    }
    note_dropped(report, pairs_dropped(memory->stalls), "reclaims");
}

static void clear(void *state)
{
    g_array_unref(((struct memory *)state)->usages);
}

const struct report_kind memory_report = {
    .name = "memory",
    .purpose = "who grew, faulted and reclaimed; the kernel's allocations by caller",
    .recording = "--preset memory",
    .events = "vmscan/*_begin kmem/kmalloc*",
    .state_size = sizeof(struct memory),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
