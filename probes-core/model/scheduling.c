#include "model/scheduling.h"

enum thread_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_WOKEN,
    STATE_YIELDED,   /* left the CPU as R */
    STATE_PREEMPTED, /* left it as R+ */
    STATE_BLOCKED,
};

struct life {
    struct thread_times times;
    enum thread_state state;
    uint64_t since;
    struct thread *waker;
    uint64_t wakeup_time; /* of a sched_wakeup since it was blocked, or 0 */
};

struct scheduling *scheduling_new(const struct survey *survey, size_t most_wakeups)
{
    struct scheduling *scheduling = g_new0(struct scheduling, 1);

    scheduling->recorded_from = survey->facts.started_at;
    scheduling->counted_from = MAX(survey->all_cpus_from, survey->facts.started_at);
    scheduling->times = g_array_new(false, false, sizeof(struct thread_times));
    latencies_init(&scheduling->from_waking, most_wakeups);
    latencies_init(&scheduling->from_wakeup, most_wakeups);
    scheduling->dialect = dialect_of(&survey->facts);
    scheduling->threads = threads_new(&survey->facts);
    return scheduling;
}

void scheduling_free(struct scheduling *scheduling)
{
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        g_free(scheduling->cpus[cpu]);
    g_array_unref(scheduling->times);
    latencies_clear(&scheduling->from_waking);
    latencies_clear(&scheduling->from_wakeup);
    threads_free(scheduling->threads);
    g_free(scheduling);
}

static inline struct life *life_of(struct thread *thread)
{
    if (G_UNLIKELY(!thread->data))
        thread->data = g_new0(struct life, 1);
    return thread->data;
}

static inline struct cpu_times *cpu_of(struct scheduling *scheduling, uint32_t cpu)
{
    if (G_UNLIKELY(!scheduling->cpus[cpu]))
        scheduling->cpus[cpu] = g_new0(struct cpu_times, 1);
    return scheduling->cpus[cpu];
}

/* After this, the id stands for another thread. */
static void end_life(struct scheduling *scheduling, struct thread *thread)
{
    g_autofree struct life *life = g_steal_pointer(&thread->data);

    if (!life || thread->identity.id <= 0 ||
        !(life->times.runs || life->times.waits || life->times.unfinished))
        return;
    life->times.identity = thread->identity;
    g_array_append_val(scheduling->times, life->times);
}

static inline void enter(struct life *life, enum thread_state state, uint64_t time)
{
    life->state = state;
    life->since = time;
}

static inline void end_wait(struct life *life, uint64_t time)
{
    const uint64_t wait = time - MIN(life->since, time);

    life->times.waiting += wait;
    life->times.waits++;
    life->times.longest_wait = MAX(life->times.longest_wait, wait);
}

static inline uint64_t end_run(const struct scheduling *scheduling, struct cpu_times *cpu,
                               uint64_t time)
{
    if (cpu->running_since > time || cpu->running_since < scheduling->start)
        return 0;
    if (cpu->running->identity.id != 0) {
        cpu->busy += time - cpu->running_since;
        activity_add_span(&cpu->activity, cpu->running_since - scheduling->start,
                          time - scheduling->start);
    }
    return time - cpu->running_since;
}

static inline void note_latency(const struct scheduling *scheduling, struct latencies *latencies,
                                uint64_t woken_at, uint64_t time, const struct raw_event *event,
                                const struct thread *thread)
{
    const struct life *life = thread->data;

    if (G_LIKELY(!latencies_count(latencies, time - MIN(woken_at, time))))
        return;
    latencies_keep(
        latencies,
        &(struct wakeup){
            .woken_at = woken_at,
            .latency = time - MIN(woken_at, time),
            .cpu = event->cpu,
            .is_doubtful = scheduling->last_gap >= woken_at || life->times.is_doubtful,
            .thread = thread->identity,
            .waker = life->waker->identity,
            .predecessor = threads_find(scheduling->threads, event->task.previous_pid)->identity});
}

static inline void start_running(struct scheduling *scheduling, const struct raw_event *event,
                                 struct thread *thread, uint64_t time)
{
    struct life *life = life_of(thread);

    if (life->state == STATE_WOKEN)
        note_latency(scheduling, &scheduling->from_waking, life->since, time, event, thread);
    if (life->wakeup_time)
        note_latency(scheduling, &scheduling->from_wakeup, life->wakeup_time, time, event, thread);
    if (life->state >= STATE_WOKEN && life->state <= STATE_PREEMPTED) {
        life->times.is_doubtful |= scheduling->last_gap >= life->since;
        end_wait(life, time);
    }
    life->wakeup_time = 0;
    enter(life, STATE_RUNNING, time);
}

static inline void stop_running(struct scheduling *scheduling, const struct raw_event *event,
                                struct cpu_times *cpu, uint64_t time)
{
    const uint64_t state = event->task.detail;
    struct thread *told = threads_find(scheduling->threads, event->task.previous_pid);
    /* Perfetto sees only the row, so it takes the CPU's last thread to be the one that leaves. */
    struct thread *leaving = event->is_row ? cpu->running : told;
    struct life *life = life_of(leaving);

    if (G_UNLIKELY(cpu->running && (told != cpu->running || cpu->has_gap))) {
        scheduling->unexplained_switches += !cpu->has_gap;
        life_of(cpu->running)->times.is_doubtful = true;
        cpu->is_doubtful |= cpu->running->identity.id != 0;
    }
    if (leaving == cpu->running && cpu->running_since != NO_TIME) {
        life->times.running += end_run(scheduling, cpu, time);
        life->times.runs++;
    }
    life->wakeup_time = 0;
    enter(life,
          !state_is_runnable(scheduling->dialect, state) ? STATE_BLOCKED
          : state                                        ? STATE_PREEMPTED
                                                         : STATE_YIELDED,
          time);
}

static inline void add_switch(struct scheduling *scheduling, const struct raw_event *event,
                              struct thread *next, uint64_t time)
{
    struct cpu_times *cpu = cpu_of(scheduling, event->cpu);
    const bool counts = time >= scheduling->counted_from && (cpu->running || !event->is_row);

    if (!counts && !event->is_row)
        return;
    if (counts) {
        scheduling->switches++;
        cpu->has_switched = true;
        stop_running(scheduling, event, cpu, time);
        if (next->identity.id != 0)
            start_running(scheduling, event, next, time);
    }
    cpu->running = next;
    cpu->running_since = counts ? time : NO_TIME;
    cpu->has_gap = false;
}

static inline void wake(struct scheduling *scheduling, const struct raw_event *event,
                        struct life *life, uint64_t time)
{
    if (life->state == STATE_PREEMPTED)
        end_wait(life, time);
    else if (life->state != STATE_BLOCKED && life->state != STATE_UNKNOWN)
        return;
    life->waker = threads_find(scheduling->threads, event->pid);
    enter(life, STATE_WOKEN, time);
}

static void add_wakeup(struct scheduling *scheduling, const struct raw_event *event,
                       struct life *life, uint64_t time)
{
    if (life->state != STATE_BLOCKED && life->state != STATE_UNKNOWN)
        return;
    life->waker = threads_find(scheduling->threads, event->pid);
    life->wakeup_time = time;
}

void scheduling_add(struct scheduling *scheduling, const struct raw_event *event, uint64_t time)
{
    const enum event_role role = event->layout->role;
    const bool counts = time >= scheduling->counted_from;

    if (G_UNLIKELY(role == ROLE_NEW_TASK) && counts)
        end_life(scheduling, threads_find(scheduling->threads, event->task.pid));
    struct thread *thread = threads_note(scheduling->threads, event);
    if (role == ROLE_SWITCH && time >= scheduling->recorded_from) {
        add_switch(scheduling, event, thread, time);
    } else if (!counts) {
        return;
    } else if (role == ROLE_WAKING) {
        scheduling->has_wakings = true;
        if (!event->is_row || cpu_of(scheduling, event->cpu)->running)
            wake(scheduling, event, life_of(thread), time);
    } else if (role == ROLE_NEW_TASK) {
        wake(scheduling, event, life_of(thread), time);
    } else if (role == ROLE_WAKEUP && !scheduling->has_wakings) {
        add_wakeup(scheduling, event, life_of(thread), time);
    } else if (role == ROLE_FREE) {
        end_life(scheduling, thread);
    }
}

void scheduling_add_gap(struct scheduling *scheduling, uint32_t cpu, uint64_t time)
{
    cpu_of(scheduling, cpu)->has_gap = true;
    scheduling->last_gap = time;
}

static void end_thread(void *id G_GNUC_UNUSED, void *thread, void *scheduling)
{
    end_life(scheduling, thread);
}

void scheduling_finish(struct scheduling *scheduling, uint64_t end)
{
    for (size_t i = 0; i < MAX_CPUS; i++) {
        struct cpu_times *cpu = scheduling->cpus[i];

        if (!cpu || !cpu->running)
            continue;
        struct thread_times *times = &life_of(cpu->running)->times;
        times->unfinished += end_run(scheduling, cpu, end);
        times->is_doubtful |= cpu->has_gap || scheduling->unexplained_switches;
    }
    g_hash_table_foreach(scheduling->threads->by_id, end_thread, scheduling);
    latencies_finish(&scheduling->from_waking);
    latencies_finish(&scheduling->from_wakeup);
}
