#include "model/scheduling.h"

#include "lib/cpus.h"

enum {
    /* Where events may be missing, a wait this short is still taken as it appears: it leaves no
     * time to run unseen, block and be woken again. */
    SHORT_WAIT_NS = 100000,
};

struct life {
    struct stretch open;
    bool is_followed;
    bool is_unseen; /* no event has been about it yet */
    bool is_dead;
    bool is_preempted;
    /* A waking that came while it ran. Either it went on running, or it was already on its way off
     * the CPU and is runnable from the switch. Its next event tells which. */
    bool has_early_waking;
    struct waking early_waking;
    uint64_t early_waking_time;
};

struct cpu {
    struct thread *running; /* NULL if it is not known */
    uint64_t since;
    bool has_switched;
    bool is_in_gap;
    bool was_cut;
};

struct scheduling {
    struct threads *threads;
    const struct trace_facts *facts;
    stretch_fn *take;
    void *data;
    struct scheduling_coverage coverage;

    GHashTable *followed_ids; /* NULL if all threads are followed */
    size_t ids_read;
    bool follows_children;
    bool lacks_cpus;
    bool lacks_switches;
    bool lacks_wakings;
    uint32_t open_gaps;
    uint64_t last_gap_end;
    struct cpu cpus[MAX_CPUS];
};

struct scheduling *scheduling_new(struct threads *threads, stretch_fn *take, void *data)
{
    struct scheduling *scheduling = g_new0(struct scheduling, 1);

    scheduling->threads = threads;
    scheduling->facts = threads->facts;
    scheduling->take = take;
    scheduling->data = data;
    scheduling->coverage.from = NO_TIME;
    return scheduling;
}

void scheduling_free(struct scheduling *scheduling)
{
    g_clear_pointer(&scheduling->followed_ids, g_hash_table_unref);
    g_free(scheduling);
}

const struct scheduling_coverage *scheduling_coverage(const struct scheduling *scheduling)
{
    return &scheduling->coverage;
}

static void read_scope(struct scheduling *scheduling, const Pftrace__FtraceScope *scope)
{
    scheduling->lacks_cpus = scope->n_cpus > 0;
    scheduling->follows_children = scope->follows_children;
    for (size_t i = 0; i < scope->n_filters; i++) {
        const char *event = scope->filters[i]->event ? scope->filters[i]->event : "";

        scheduling->lacks_switches |= strcmp(event, "sched/sched_switch") == 0;
        scheduling->lacks_wakings |= g_str_has_prefix(event, "sched/sched_wak");
    }
    if (scope->has_thread_filter)
        scheduling->followed_ids = g_hash_table_new(NULL, NULL);
}

/* A stream names more threads as they join a cgroup. */
static void read_followed_ids(struct scheduling *scheduling)
{
    const Pftrace__FtraceScope *scope = scheduling->facts->scope;

    for (; scheduling->ids_read < scope->n_threads; scheduling->ids_read++) {
        void *id = GINT_TO_POINTER(scope->threads[scheduling->ids_read]);
        const struct thread *thread = g_hash_table_lookup(scheduling->threads->by_id, id);

        g_hash_table_add(scheduling->followed_ids, id);
        if (thread && thread->life)
            thread->life->is_followed = true;
    }
}

static struct life *begin_life(const struct scheduling *scheduling, struct thread *thread)
{
    GHashTable *ids = scheduling->followed_ids;
    const int32_t id = thread->identity.id;

    thread->life = g_new0(struct life, 1);
    thread->life->open = (struct stretch){.thread = thread,
                                          .start = MAX(scheduling->coverage.from, thread->born_at)};
    thread->life->is_unseen = true;
    /* Under a filter, only the threads that are followed are seen to make others. */
    thread->life->is_followed =
        id >= 0 && (!ids || g_hash_table_contains(ids, GINT_TO_POINTER(id)) ||
                    (thread->creator && scheduling->follows_children));
    return thread->life;
}

static inline struct life *life_of(const struct scheduling *scheduling, struct thread *thread)
{
    return G_LIKELY(thread->life) ? thread->life : begin_life(scheduling, thread);
}

/* Whether the thread would have been seen, had it run since its open stretch began. */
static inline bool was_watched(const struct scheduling *scheduling, const struct life *life,
                               uint64_t time)
{
    return !scheduling->open_gaps && scheduling->last_gap_end <= life->open.start &&
           (!scheduling->lacks_cpus || time - life->open.start <= SHORT_WAIT_NS);
}

/* Ends the open stretch, as unknown unless it is certain, and opens the next. */
static inline void change_state(const struct scheduling *scheduling, struct life *life,
                                bool is_certain, enum thread_state next, uint64_t time)
{
    struct stretch *open = &life->open;

    open->end = MAX(open->start, time);
    if (G_UNLIKELY(!is_certain || scheduling->lacks_switches))
        open->state = STATE_UNKNOWN;
    if (G_LIKELY(life->is_followed && !life->is_dead) &&
        (open->end > open->start || (open->is_whole && open->state != STATE_UNKNOWN)))
        scheduling->take(scheduling->data, open);
    open->state = next;
    open->start = open->end;
    open->is_whole = true;
    life->is_unseen = false;
    life->is_dead = false;
}

static void end_idle_run(struct scheduling *scheduling, struct thread *idle, uint32_t number,
                         uint64_t time, bool is_whole)
{
    const struct stretch run = {.thread = idle,
                                .state = STATE_RUNNING,
                                .start = scheduling->cpus[number].since,
                                .end = MAX(time, scheduling->cpus[number].since),
                                .is_whole = is_whole,
                                .cpu = number};

    if (!scheduling->followed_ids && !scheduling->lacks_switches)
        scheduling->take(scheduling->data, &run);
}

/* The thread that had the CPU has left it unseen. */
static void forget_running(struct scheduling *scheduling, uint32_t number)
{
    struct thread *running = g_steal_pointer(&scheduling->cpus[number].running);
    struct life *life = running ? running->life : NULL;

    if (life && life->open.state == STATE_RUNNING && life->open.cpu == number)
        life->open.state = STATE_UNKNOWN;
}

/* The first thread that is seen on a CPU has been there from the start. */
static void assume_running(struct scheduling *scheduling, uint32_t number, struct thread *thread)
{
    struct life *life = life_of(scheduling, thread);

    scheduling->cpus[number].running = thread;
    scheduling->cpus[number].since = scheduling->coverage.from;
    scheduling->cpus[number].was_cut = true;
    if (life->is_unseen && thread->identity.id) {
        life->is_unseen = false;
        life->open.state = STATE_RUNNING;
        life->open.cpu = number;
    }
}

static inline void switch_out(struct scheduling *scheduling, const struct kernel_event *event,
                              struct thread *thread, bool was_seen_running)
{
    const struct thread_states *bits = &scheduling->facts->states;
    const uint64_t state = event->task.detail;
    struct life *life = life_of(scheduling, thread);
    const bool is_runnable = !(state & ~bits->preempted);

    change_state(scheduling, life,
                 was_seen_running && life->open.state == STATE_RUNNING &&
                     life->open.cpu == event->cpu,
                 is_runnable ? STATE_RUNNABLE : STATE_BLOCKED, event->time);
    life->open.is_woken = false;
    life->open.is_uninterruptible = state & bits->uninterruptible;
    life->is_preempted = is_runnable && state;
    life->is_dead = !is_runnable && state & bits->dead;
    life->has_early_waking &= !is_runnable;
}

static inline void switch_in(struct scheduling *scheduling, const struct kernel_event *event,
                             struct thread *thread, struct thread *predecessor)
{
    struct life *life = life_of(scheduling, thread);
    struct stretch *open = &life->open;

    if (G_UNLIKELY(life->has_early_waking) && open->state == STATE_BLOCKED &&
        !scheduling->lacks_wakings) {
        open->state = STATE_RUNNABLE;
        open->is_woken = true;
        open->waking = life->early_waking;
    }
    life->has_early_waking = false;
    open->cpu = event->cpu;
    open->predecessor = predecessor;
    change_state(scheduling, life,
                 open->state == STATE_RUNNABLE && was_watched(scheduling, life, event->time),
                 STATE_RUNNING, event->time);
}

static inline void add_switch(struct scheduling *scheduling, const struct kernel_event *event,
                              struct thread *next)
{
    struct cpu *cpu = &scheduling->cpus[event->cpu];
    struct thread *previous = threads_find(scheduling->threads, event->task.previous_pid);

    if (G_UNLIKELY(scheduling->followed_ids)) {
        /* A filter passes a switch only for the sake of one of its two threads. */
        life_of(scheduling, next)->is_followed |= previous->identity.id == 0;
        life_of(scheduling, previous)->is_followed |= next->identity.id == 0;
    }
    if (G_UNLIKELY(!cpu->has_switched) && previous->identity.id >= 0)
        assume_running(scheduling, event->cpu, previous);
    const bool was_seen_running = cpu->running == previous;
    if (G_UNLIKELY(!was_seen_running))
        forget_running(scheduling, event->cpu);
    if (previous->identity.id > 0)
        switch_out(scheduling, event, previous, was_seen_running);
    else if (was_seen_running)
        end_idle_run(scheduling, previous, event->cpu, event->time, !cpu->was_cut);
    if (next->identity.id > 0)
        switch_in(scheduling, event, next, previous->identity.id >= 0 ? previous : NULL);
    *cpu = (struct cpu){.running = next, .since = event->time, .has_switched = true};
    scheduling->coverage.has_switches = true;
}

/* Without flags, all that is known is that the idle thread wakes nobody by itself. */
static inline enum context context_of(const struct kernel_event *event)
{
    const uint32_t flags = event->has_flags ? event->flags : 0;

    if (flags & (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ))
        return flags & EVENT_IN_HARDIRQ ? CONTEXT_HARDIRQ : CONTEXT_SOFTIRQ;
    return event->pid == 0 ? CONTEXT_HARDIRQ : CONTEXT_THREAD;
}

static inline void add_waking(struct scheduling *scheduling, const struct kernel_event *event,
                              struct thread *thread, bool tells_waker)
{
    struct life *life = life_of(scheduling, thread);
    struct stretch *open = &life->open;
    const struct waking waking = {
        tells_waker && event->pid >= 0 ? threads_find(scheduling->threads, event->pid) : NULL,
        event->cpu, context_of(event)};

    life->has_early_waking = open->state == STATE_RUNNING;
    if (G_UNLIKELY(life->has_early_waking)) {
        life->early_waking = waking;
        life->early_waking_time = event->time;
        return;
    }
    /* Only a preempted thread can be runnable and about to block. Another has run unseen. */
    const bool is_repeated = open->state == STATE_RUNNABLE && !life->is_preempted;
    if (G_UNLIKELY(is_repeated) && event->time - open->start <= SHORT_WAIT_NS)
        return;
    if (G_UNLIKELY(life->is_unseen))
        open->state = STATE_BLOCKED;
    if (open->state == STATE_BLOCKED) {
        open->is_woken = true;
        open->waking = waking;
    }
    open->predecessor = NULL;
    change_state(scheduling, life, !is_repeated && was_watched(scheduling, life, event->time),
                 STATE_RUNNABLE, event->time);
    open->is_woken = true;
    open->waking = waking;
    life->is_preempted = false;
}

static bool starts_coverage(struct scheduling *scheduling, const struct kernel_event *event)
{
    const struct trace_facts *facts = scheduling->facts;

    if (event->time < MAX(facts->all_cpus_from, facts->started_at))
        return false;
    scheduling->coverage.from =
        facts->all_cpus_from ? MAX(facts->all_cpus_from, facts->started_at) : event->time;
    if (facts->scope)
        read_scope(scheduling, facts->scope);
    return true;
}

void scheduling_add(struct scheduling *scheduling, const struct kernel_event *event,
                    struct thread *thread)
{
    struct scheduling_coverage *coverage = &scheduling->coverage;
    const enum event_role role = event->type->role;

    if (G_UNLIKELY(coverage->from == NO_TIME) && !starts_coverage(scheduling, event))
        return;
    if (G_UNLIKELY(scheduling->followed_ids))
        read_followed_ids(scheduling);
    if (role == ROLE_SWITCH) {
        add_switch(scheduling, event, thread);
    } else if (thread->identity.id <= 0) {
        return;
    } else if (role == ROLE_WAKING || role == ROLE_NEW_TASK) {
        coverage->has_wakings |= role == ROLE_WAKING;
        add_waking(scheduling, event, thread, true);
    } else if (role == ROLE_WAKEUP && !coverage->has_wakings) {
        /* It may come on the CPU of the woken thread, and so does not name the waker. */
        coverage->has_wakeups = true;
        add_waking(scheduling, event, thread, false);
    } else if (role == ROLE_FREE) {
        life_of(scheduling, thread)->is_dead = true;
    }
}

void scheduling_note_running(struct scheduling *scheduling, const struct kernel_event *event)
{
    struct cpu *cpu = &scheduling->cpus[event->cpu];

    /* For a moment after a switch, events are still the previous thread's. */
    if (G_LIKELY(cpu->running && cpu->running->identity.id == event->pid) || event->pid < 0 ||
        !scheduling->coverage.has_switches || cpu->is_in_gap ||
        event->time - cpu->since <= SHORT_WAIT_NS)
        return;
    struct thread *thread = threads_find(scheduling->threads, event->pid);
    if (!cpu->has_switched) {
        assume_running(scheduling, event->cpu, thread);
        cpu->has_switched = true;
        return;
    }
    forget_running(scheduling, event->cpu);
    *cpu = (struct cpu){
        .running = thread, .since = event->time, .has_switched = true, .was_cut = true};
    if (event->pid == 0)
        return;
    struct life *life = life_of(scheduling, thread);
    change_state(scheduling, life, false, STATE_RUNNING, event->time);
    life->open.cpu = event->cpu;
    life->open.is_whole = false;
}

void scheduling_begin_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time)
{
    struct cpu *state = &scheduling->cpus[cpu];
    struct life *life = state->running ? state->running->life : NULL;

    if (state->running && state->running->identity.id == 0) {
        end_idle_run(scheduling, state->running, cpu, time, false);
    } else if (life && life->open.state == STATE_RUNNING && life->open.cpu == cpu) {
        life->open.is_whole = false;
        change_state(scheduling, life, true, STATE_UNKNOWN, time);
    }
    scheduling->open_gaps += !state->is_in_gap;
    *state = (struct cpu){.has_switched = true, .is_in_gap = true};
}

void scheduling_end_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time)
{
    struct cpu *state = &scheduling->cpus[cpu];

    forget_running(scheduling, cpu);
    scheduling->open_gaps -= state->is_in_gap;
    scheduling->last_gap_end = time;
    *state = (struct cpu){.has_switched = true};
}

static bool is_certain_so_far(const struct scheduling *scheduling, const struct life *life,
                              uint64_t time)
{
    const struct scheduling_coverage *coverage = &scheduling->coverage;
    const struct stretch *open = &life->open;

    if (open->state == STATE_RUNNING)
        return true;
    if (!coverage->has_switches || !was_watched(scheduling, life, time))
        return false;
    return open->state == STATE_RUNNABLE ||
           ((coverage->has_wakings || coverage->has_wakeups) && !scheduling->lacks_wakings &&
            !(life->has_early_waking && open->start - life->early_waking_time <= SHORT_WAIT_NS));
}

void scheduling_cut(struct scheduling *scheduling, uint64_t time)
{
    const GPtrArray *all = scheduling->threads->all;

    for (uint32_t number = 0; number < MAX_CPUS; number++) {
        struct cpu *cpu = &scheduling->cpus[number];

        if (!cpu->running || cpu->running->identity.id != 0)
            continue;
        end_idle_run(scheduling, cpu->running, number, time, false);
        cpu->since = MAX(cpu->since, time);
        cpu->was_cut = true;
    }
    for (guint i = 0; i < all->len; i++) {
        struct thread *thread = all->pdata[i];
        struct life *life = thread->life;

        if (!life || life->is_unseen || life->is_dead ||
            threads_find(scheduling->threads, thread->identity.id) != thread)
            continue;
        const bool is_certain = is_certain_so_far(scheduling, life, time);
        life->open.is_whole = false;
        life->open.predecessor = NULL;
        change_state(scheduling, life, is_certain, is_certain ? life->open.state : STATE_UNKNOWN,
                     time);
        life->open.is_whole = false;
    }
}
