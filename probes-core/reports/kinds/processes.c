/* The tree of processes, with the path, start, duration, CPU time and exit status of each. */
#include "reports/kinds/kinds.h"
#include "reports/match.h"

#include <sys/wait.h>

struct process {
    struct thread *leader;
    struct process *parent;
    const char *path;     /* of its last exec, or its parent's; NULL if the trace has neither */
    uint64_t exec_time;   /* 0 if it made none */
    uint64_t end;         /* of its last thread so far */
    uint32_t new_threads; /* that were seen to begin, and not to end */
    bool has_leader_exited;
    bool has_status;
    uint32_t status;
    uint64_t cpu_time;
    uint64_t unknown_time;

    /* For the listing. */
    bool is_shown;
    GSList *children; /* the latest first */
    uint32_t depth;
};

struct processes {
    Analysis *analysis;
    GArray *by_thread; /* struct process *, by the index of each of its threads */
    GPtrArray *all;
    GPtrArray *listed; /* in the order of the tree */
    struct table *programs;
};

static const struct column columns[] = {
    {"pid", "PID", UNIT_COUNT},
    {"start_ns", "Start", UNIT_TIME},
    {"duration_ns", "Duration", UNIT_DURATION},
    {"cpu_ns", "CPU time", UNIT_DURATION},
    {"status", "Status", UNIT_TEXT},
    {"command", "Command", UNIT_TREE},
    {0},
};

static const struct table_spec programs_spec = {
    .id = "programs",
    .title = "Lifetimes of the processes that began and ended",
    .unit = UNIT_DURATION,
    .parts = TABLE_PERCENTILES,
    .count_heading = "Runs",
    .subject = {.key = "path", .heading = "Program"},
    .sums = {{"cpu_ns", "CPU time", UNIT_DURATION}, {"failures", "Failed", UNIT_COUNT}},
};

static struct process **entry_of(const struct processes *processes, const struct thread *thread)
{
    return thread_entry(processes->by_thread, thread, sizeof(struct process *));
}

static struct process *process_of(struct processes *processes, struct thread *thread)
{
    struct process *process = *entry_of(processes, thread);

    if (process)
        return process;
    struct thread *leader = threads_leader(processes->analysis->threads, thread);
    process = *entry_of(processes, leader);
    if (!process) {
        process = *entry_of(processes, leader) = g_new0(struct process, 1);
        process->leader = leader;
        g_ptr_array_add(processes->all, process);
    }
    return *entry_of(processes, thread) = process;
}

static const struct described_process *description_of(const struct processes *processes,
                                                      const struct process *process, uint64_t time)
{
    return facts_process(processes->analysis->facts, process->leader->identity.id, time);
}

/* May be NULL. */
static const char *known_path(const struct processes *processes, const struct process *process,
                              uint64_t time)
{
    const struct described_process *described =
        process->path ? NULL : description_of(processes, process, time);

    return described ? described->program : process->path;
}

static void note_new_task(void *state, const struct event_match *match)
{
    struct processes *processes = state;
    struct thread *child = threads_find(processes->analysis->threads, match->event->task.pid);
    struct process *creator = process_of(processes, match->thread);

    if (child->identity.process != child->identity.id) {
        *entry_of(processes, child) = creator;
        creator->new_threads++;
        return;
    }
    struct process *process = process_of(processes, child);
    if (process != creator)
        process->parent = creator;
    process->path = known_path(processes, creator, match->event->time);
}

/* Whichever thread calls exec is the only one from then on. */
static void note_exec(void *state, const struct event_match *match)
{
    struct processes *processes = state;
    struct process *process = process_of(processes, match->thread);

    process->path =
        analysis_intern_bytes(processes->analysis, field_text(match->event, match->fields[0]));
    process->exec_time = match->event->time;
    process->new_threads = 0;
    process->has_leader_exited = false;
}

static void note_exit(void *state, const struct event_match *match)
{
    struct process *process = process_of(state, match->thread);

    process->end = MAX(process->end, match->event->time);
    if (match->thread == process->leader)
        process->has_leader_exited = true;
    else if (match->thread->born_at && process->new_threads)
        process->new_threads--;
}

static bool has_ended(const struct process *process)
{
    return process->has_leader_exited && !process->new_threads;
}

/* All threads that exit_group or a signal ends have its status, and those that left before have 0.
 * An account comes a while after its exit, when the id may be another thread's. */
static void note_statuses(void *state, const struct trace_record *record)
{
    struct processes *processes = state;
    const Pftrace__ProcessStats *stats = record->stats->process_stats;

    for (size_t i = 0; stats && i < stats->n_exits; i++) {
        const Pftrace__ProcessStats__Exit *account = stats->exits[i];
        struct thread *thread = threads_find(processes->analysis->threads, account->tid);
        struct process *process = process_of(processes, thread);

        if (account->time < MAX(thread->born_at, process->exec_time))
            continue;
        process->has_status = true;
        if (account->status)
            process->status = account->status;
    }
}

static void add_stretch(void *state, const struct stretch *stretch)
{
    struct processes *processes = state;
    const uint64_t start = MAX(stretch->start, processes->analysis->from);
    const uint64_t end = MIN(stretch->end, processes->analysis->to);

    if (stretch->thread->identity.id <= 0 || start >= end)
        return;
    if (stretch->state == STATE_UNKNOWN && stretch->is_whole)
        process_of(processes, stretch->thread)->unknown_time += end - start;
    if (stretch->state != STATE_RUNNING)
        return;
    struct process *process = process_of(processes, stretch->thread);
    if (filter_wants_cpu(processes->analysis->filter, stretch->cpu))
        process->cpu_time += end - start;
    /* It frees its memory and closes its files after the event of its exit. */
    if (has_ended(process))
        process->end = MAX(process->end, stretch->end);
}

static void free_process(void *data)
{
    g_slist_free(((struct process *)data)->children);
    g_free(data);
}

static const struct subscription subscriptions[] = {
    {"task/task_newtask", "", note_new_task},
    {"sched/sched_process_exec", "filename", note_exec},
    {"sched/sched_process_exit", "", note_exit},
    {0},
};

static void begin(struct report *report, void *state)
{
    struct processes *processes = state;

    processes->analysis = report->analysis;
    processes->by_thread = g_array_new(false, true, sizeof(struct process *));
    processes->all = g_ptr_array_new_with_free_func(free_process);
    processes->listed = g_ptr_array_new();
    processes->programs = report_add_table(report, &programs_spec);
    subscribe_all(report->analysis, subscriptions, state);
    analysis_on_records(report->analysis, RECORD_STATS, note_statuses, processes);
    analysis_on_stretches(report->analysis, add_stretch, processes);
}

static bool is_wanted(const struct processes *processes, const struct process *process)
{
    const Analysis *analysis = processes->analysis;
    const struct described_process *described = description_of(processes, process, NO_TIME);
    const bool is_kernel_thread =
        (described && described->is_kernel_thread) ||
        (process->parent && !process->exec_time && process->parent->leader->identity.id == 2);

    return process->leader->identity.id > 0 && !is_kernel_thread &&
           (process->cpu_time || process->end || process->exec_time || process->leader->born_at) &&
           process->leader->born_at <= analysis->to &&
           (!has_ended(process) || process->end >= analysis->from) &&
           analysis_wants_thread(analysis, process->leader);
}

/* Only /proc tells of the parent of a process that is older than the trace. */
static void find_parent(struct processes *processes, struct process *process)
{
    const struct described_process *described = description_of(processes, process, 0);

    if (process->parent || process->leader->born_at || !described || described->parent <= 0)
        return;
    struct thread *leader = threads_find(processes->analysis->threads, described->parent);
    struct process *parent = leader->born_at ? NULL : process_of(processes, leader);
    for (const struct process *above = parent; above; above = above->parent)
        if (above == process)
            return;
    process->parent = parent;
}

static void set_status(json_t *row, const struct process *process)
{
    const int status = (int)process->status;
    const bool is_known = has_ended(process) && process->has_status;
    const char *signal = sigabbrev_np(WTERMSIG(status));
    g_autofree char *text = NULL;

    if (!is_known)
        text = g_strdup(has_ended(process) ? "ended" : "running");
    else if (WIFEXITED(status))
        text = g_strdup_printf("exit %d", WEXITSTATUS(status));
    else
        text = signal ? g_strconcat("SIG", signal, NULL)
                      : g_strdup_printf("signal %d", WTERMSIG(status));
    json_object_set_new(row, "status", json_of_text(text));
    json_object_set_new(row, "exit_code",
                        json_of_number_if(is_known && WIFEXITED(status), WEXITSTATUS(status)));
    json_object_set_new(row, "signal",
                        json_of_number_if(is_known && !WIFEXITED(status), WTERMSIG(status)));
}

/* What follows the first word, which the program's parent chose and the path replaces. */
static const char *arguments_of(const struct processes *processes, const struct process *process)
{
    const struct described_process *described =
        description_of(processes, process, has_ended(process) ? process->end : NO_TIME);

    return described && described->cmdline && described->program &&
                   described->time >= MAX(process->exec_time, process->leader->born_at) &&
                   g_str_has_prefix(described->cmdline, described->program)
               ? described->cmdline + strlen(described->program)
               : "";
}

static uint64_t start_of(const struct process *process)
{
    return process->leader->born_at ? process->leader->born_at : process->exec_time;
}

static bool has_duration(const struct process *process)
{
    return start_of(process) && has_ended(process) && process->end >= start_of(process);
}

static const char *path_of(const struct processes *processes, const struct process *process)
{
    const char *known = known_path(processes, process, has_ended(process) ? process->end : NO_TIME);

    return known ? known : process->leader->identity.name;
}

static json_t *make_row(void *state, size_t index)
{
    const struct processes *processes = state;
    const struct process *process = processes->listed->pdata[index];
    const struct thread *leader = process->leader;
    const uint64_t start = start_of(process);
    const char *path = path_of(processes, process);
    g_autofree char *command = g_strconcat(path, arguments_of(processes, process), NULL);
    const bool has_cpu_time = scheduling_coverage(processes->analysis->scheduling)->has_switches;
    json_t *row = json_pack(
        "{sisosososososososososi}", "pid", leader->identity.id, "ppid",
        json_of_number_if(process->parent,
                          process->parent ? (uint64_t)process->parent->leader->identity.id : 0),
        "comm", json_of_text(leader->identity.name), "path", json_of_text(path), "command",
        json_of_text(command), "start_ns", json_of_number_if(start, start), "end_ns",
        json_of_number_if(has_ended(process), process->end), "duration_ns",
        json_of_number_if(has_duration(process), process->end - start), "cpu_ns",
        json_of_number_if(has_cpu_time, process->cpu_time), "unknown_ns",
        json_of_number(process->unknown_time), "depth", (int)process->depth);

    set_status(row, process);
    return row;
}

static void add_lifetime(const struct processes *processes, const struct process *process)
{
    table_add(processes->programs,
              &(struct table_case){
                  .thread = process->leader,
                  .subject = analysis_intern(processes->analysis, path_of(processes, process)),
                  .time = start_of(process),
                  .value = process->end - start_of(process),
                  .sums = {(int64_t)process->cpu_time, process->status != 0}});
}

/* Puts each process that is shown under its parent, and returns the others, the latest first. */
static GSList *build_tree(struct processes *processes)
{
    const guint count = processes->all->len;
    GSList *roots = NULL;

    for (guint i = 0; i < count; i++) {
        struct process *process = processes->all->pdata[i];

        process->is_shown = is_wanted(processes, process);
        find_parent(processes, process);
    }
    for (guint i = 0; i < count; i++) {
        struct process *process = processes->all->pdata[i];
        struct process *parent = process->parent;
        GSList **siblings = parent && parent->is_shown ? &parent->children : &roots;

        if (process->is_shown)
            *siblings = g_slist_prepend(*siblings, process);
    }
    return roots;
}

static void finish(struct report *report, void *state)
{
    struct processes *processes = state;
    Listing *tree = report_add_listing(report, "tree", "Processes", columns);
    uint64_t unknown_time = 0;
    bool lacks_status = false;

    /* Without recursion, since a trace can make the tree as deep as it likes. */
    for (GSList *stack = g_slist_reverse(build_tree(processes)); stack;) {
        struct process *process = stack->data;

        stack = g_slist_delete_link(stack, stack);
        g_ptr_array_add(processes->listed, process);
        if (has_duration(process))
            add_lifetime(processes, process);
        unknown_time += process->unknown_time;
        lacks_status |= has_ended(process) && !process->has_status;
        for (const GSList *link = process->children; link; link = link->next) {
            ((struct process *)link->data)->depth = process->depth + 1;
            stack = g_slist_prepend(stack, link->data);
        }
    }
    tree->unmade_count = processes->listed->len;
    tree->make_row = make_row;
    tree->making_data = processes;
    if (unknown_time)
        report_note(report,
                    "The trace does not show what they did for %s in all, which is not counted as "
                    "CPU time.",
                    duration_cell(unknown_time).text);
    if (lacks_status)
        report_note(
            report,
            "Some exit statuses are missing. --preset sched records them, outside containers.");
}

static void clear(void *state)
{
    struct processes *processes = state;

    g_array_unref(processes->by_thread);
    g_ptr_array_unref(processes->all);
    g_ptr_array_unref(processes->listed);
}

const struct report_kind processes_report = {
    .name = "processes",
    .purpose = "the tree of processes, with their paths, times and exit statuses",
    .recording = "--preset sched",
    .events = "sched/sched_process_exec",
    .state_size = sizeof(struct processes),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
