#include "perf/blocks.h"

#include "lib/cgroup.h"
#include "lib/clock.h"
#include "lib/cpus.h"
#include "lib/text_file.h"
#include "perf/rate_limit.h"
#include "perf/sampling.h"
#include "perf/sleeper.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    EXAMINE_AFTER_NS = 3000000,
    /* A block this long is written even if it ended before it could be examined. */
    LONG_BLOCK_NS = 15000000,
    /* A thread with two sets of events has two records of each switch, this close together. */
    TWIN_RECORD_NS = 20000,
    /* Examining may take this share of a CPU, and this much at once. */
    EXAMINING_SHARE = 100,
    EXAMINING_BURST_NS = 20000000,
    EXAMINING_TURN_NS = 1000000,
};

/* What is known of a thread's present block. */
struct open_block {
    uint64_t start; /* 0 while the thread is not blocked */
    uint64_t written_until;
    uint64_t woken_at;
    char state;
    bool has_stack;
    bool is_sparse; /* its stack stands for those that were left out, too */
    bool was_limited;
    bool was_examined;
    bool began_earlier;
};

struct thread {
    int32_t pid;
    int32_t tid;
    struct open_block block;
    GList unexamined; /* its place in that queue, if `data` is set */
    uint64_t left_out_time;
    uint32_t left_out_count;
    bool is_idle_worker; /* a kernel thread that sleeps for want of work */
};

struct blocks {
    const struct settings *settings;
    struct rate_limit *switches;
    struct rate_limit *wakings;
    GHashTable *threads;
    GQueue unexamined; /* the oldest block comes first */
    GArray *leaving;   /* for each CPU, the stack of the thread that is about to leave it */
    int32_t own_pid;
    uint64_t now; /* all records before this have been taken */
    int64_t examining_budget;
    uint64_t examined_at;
    bool is_limited;
};

static bool add_events(struct blocks *blocks, struct events *events, GError **error)
{
    struct event_spec leaving;
    struct event_spec waking;

    if (!sampling_add_switches(events, &leaving, &waking, error))
        return false;
    blocks->switches = rate_limit_new(events, leaving, "prev_pid", error);
    blocks->wakings = blocks->switches ? rate_limit_new(events, waking, "pid", error) : NULL;
    return blocks->wakings != NULL;
}

struct blocks *blocks_new(const struct settings *settings, struct events *events, GError **error)
{
    const GArray *rings = events_rings(events);
    struct blocks *blocks = g_new(struct blocks, 1);

    *blocks = (struct blocks){.settings = settings,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .leaving = g_array_new(false, true, sizeof(struct record)),
                              .own_pid = getpid()};
    g_array_set_size(blocks->leaving,
                     (guint)g_array_index(rings, struct ring_buffer, rings->len - 1).cpu + 1);
    if (!add_events(blocks, events, error))
        g_clear_pointer(&blocks, blocks_free);
    return blocks;
}

void blocks_free(struct blocks *blocks)
{
    g_clear_pointer(&blocks->switches, rate_limit_free);
    g_clear_pointer(&blocks->wakings, rate_limit_free);
    for (guint cpu = 0; cpu < blocks->leaving->len; cpu++)
        g_free(g_array_index(blocks->leaving, struct record, cpu).sample);
    g_array_unref(blocks->leaving);
    g_hash_table_unref(blocks->threads);
    g_free(blocks);
}

static struct thread *find_thread(const struct blocks *blocks, int32_t tid)
{
    return g_hash_table_lookup(blocks->threads, GINT_TO_POINTER(tid));
}

static struct thread *add_thread(struct blocks *blocks, int32_t tid)
{
    struct thread *thread = find_thread(blocks, tid);

    if (!thread) {
        thread = g_new0(struct thread, 1);
        thread->tid = tid;
        g_hash_table_insert(blocks->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static void dequeue(struct blocks *blocks, struct thread *thread)
{
    if (g_steal_pointer(&thread->unexamined.data))
        g_queue_unlink(&blocks->unexamined, &thread->unexamined);
}

static void open_block(struct blocks *blocks, struct thread *thread, struct open_block block)
{
    dequeue(blocks, thread);
    thread->block = block;
    thread->block.written_until = block.start;
    thread->unexamined.data = thread;
    g_queue_push_tail_link(&blocks->unexamined, &thread->unexamined);
}

/* Whether it is blocked at all is seen when it is examined. */
static void add_early_sleeper(void *data, int32_t tid)
{
    struct blocks *blocks = data;

    open_block(blocks, add_thread(blocks, tid),
               (struct open_block){.start = blocks->now, .began_earlier = true});
}

static void add_early_process(void *data, int32_t pid)
{
    const struct blocks *blocks = data;
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

    /* The command is only waiting for us to release it. */
    if (pid != blocks->settings->source->command_pid)
        for_each_numbered(AT_FDCWD, path, "", add_early_sleeper, data);
}

bool blocks_start(struct blocks *blocks, uint64_t now, GError **error)
{
    const struct settings *settings = blocks->settings;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int32_t));

    blocks->now = now;
    if (!rate_limit_update(blocks->switches, now, error) ||
        !rate_limit_update(blocks->wakings, now, error))
        return false;
    /* Such a thread is on no CPU in particular. */
    if (settings->cpus)
        return true;
    for (guint i = 0; i < settings->cgroups->len; i++)
        if (!cgroup_add_threads(tids, settings->cgroups->pdata[i], error))
            return false;
    for (guint i = 0; i < tids->len; i++)
        add_early_sleeper(blocks, g_array_index(tids, int32_t, i));
    for (guint i = 0; i < settings->pids->len; i++)
        add_early_process(blocks, g_array_index(settings->pids, int32_t, i));
    if (!settings->pids->len && !settings->cgroups->len)
        for_each_numbered(AT_FDCWD, "/proc", "", add_early_process, blocks);
    return true;
}

static void append_block(struct thread *thread, uint64_t time, struct block block, GArray *output)
{
    struct record record = {
        .time = time, .type = RECORD_BLOCK, .pid = thread->pid, .tid = thread->tid, .block = block};

    record.block.left_out = thread->left_out_count;
    thread->left_out_count = 0;
    g_array_append_val(output, record);
}

static void write_block(struct thread *thread, uint64_t time, uint64_t more_weight,
                        bool is_unfinished, GArray *output)
{
    struct open_block *block = &thread->block;

    append_block(
        thread, time,
        (struct block){.age = time - block->start,
                       .duration = (block->woken_at ? block->woken_at : time) - block->start,
                       .weight = time - block->written_until + more_weight,
                       .state = block->state,
                       .has_stack = block->has_stack,
                       .has_waking = block->woken_at != 0,
                       .began_earlier = block->began_earlier,
                       .is_unfinished = is_unfinished},
        output);
    block->written_until = time;
}

static void write_left_out_time(struct thread *thread, uint64_t time, GArray *output)
{
    if (thread->left_out_time)
        append_block(thread, time, (struct block){.weight = thread->left_out_time}, output);
    thread->left_out_time = 0;
}

static void remove_thread(struct blocks *blocks, struct thread *thread)
{
    dequeue(blocks, thread);
    g_hash_table_remove(blocks->threads, GINT_TO_POINTER(thread->tid));
}

static void pass_stack(struct thread *thread, struct record stack, GArray *output)
{
    thread->block.has_stack = true;
    thread->block.is_sparse = stack.type == RECORD_SPARSE_BLOCK_STACK;
    stack.type = RECORD_BLOCK_STACK;
    g_array_append_val(output, stack);
}

static void take_leaving_stack(struct blocks *blocks, const struct record *record)
{
    struct record *leaving = &g_array_index(blocks->leaving, struct record, record->cpu);

    if (record->type == RECORD_BLOCK_STACK) {
        rate_limit_charge(blocks->switches, record->tid);
    } else if (leaving->sample && leaving->tid == record->tid &&
               record->time - leaving->time < TWIN_RECORD_NS) {
        record_clear(record);
        return;
    }
    g_free(leaving->sample);
    *leaving = *record;
}

static void take_sleep(struct blocks *blocks, const struct record *record, GArray *output)
{
    const GArray *cpus = blocks->settings->cpus;
    struct record *leaving = &g_array_index(blocks->leaving, struct record, record->cpu);

    if (record->pid == blocks->own_pid || (cpus && !cpus_contain(cpus, record->cpu)))
        return;
    struct thread *thread = add_thread(blocks, record->tid);
    if (thread->block.start && record->time - thread->block.start < TWIN_RECORD_NS)
        return;
    thread->pid = record->pid;
    open_block(blocks, thread,
               (struct open_block){.start = record->time, .was_limited = blocks->is_limited});
    if (leaving->sample && leaving->tid == record->tid) {
        thread->block.state = BLOCKED_STATES[__builtin_ctz(leaving->sample->field | 8)];
        leaving->time = record->time;
        pass_stack(thread, *leaving, output);
        leaving->sample = NULL;
    }
}

static void take_resume(struct blocks *blocks, struct thread *thread, uint64_t time, GArray *output)
{
    const struct open_block *block = &thread->block;
    const uint64_t age = time - block->start;
    const bool is_long = !block->was_examined && age >= LONG_BLOCK_NS;

    if (block->is_sparse && !is_long) {
        /* Never more than was in fact left out, so that a thread's total stays exact. */
        const uint64_t more = MIN(age * (SPARSE_PERIOD - 1), thread->left_out_time);

        thread->left_out_time -= more;
        write_block(thread, time, more, false, output);
    } else if (block->state) {
        write_block(thread, time, 0, false, output);
    } else if (block->was_limited && !thread->is_idle_worker) {
        if (is_long) {
            write_block(thread, time, 0, false, output);
        } else {
            thread->left_out_time += age;
            thread->left_out_count++;
        }
    }
    if (block->was_examined)
        rate_limit_unwatch(blocks->wakings, thread->tid);
    dequeue(blocks, thread);
    thread->block = (struct open_block){0};
}

static void take_waking(struct blocks *blocks, const struct record *record, GArray *output)
{
    const int32_t wakee = (int32_t)record->sample->field;
    struct thread *thread = find_thread(blocks, wakee);

    rate_limit_charge(blocks->wakings, wakee);
    if (!thread || !thread->block.state || thread->block.woken_at) {
        record_clear(record);
        return;
    }
    thread->block.woken_at = record->time;
    record->sample->weight = record->time - thread->block.start;
    g_array_append_val(output, *record);
}

/* Any thread may have run unseen, so all that is known of its block is what came before. */
static void take_loss(struct blocks *blocks, uint64_t time, GArray *output)
{
    GHashTableIter iterator;
    struct thread *thread;

    rate_limit_note_loss(blocks->switches);
    rate_limit_note_loss(blocks->wakings);
    g_hash_table_iter_init(&iterator, blocks->threads);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&thread)) {
        if (thread->block.state && thread->block.written_until < blocks->now)
            write_block(thread, blocks->now, 0, true, output);
        if (thread->block.start)
            open_block(blocks, thread, (struct open_block){.start = time});
    }
}

static void take(struct blocks *blocks, const struct record *record, GArray *output)
{
    struct thread *thread = find_thread(blocks, record->tid);

    switch (record->type) {
    case RECORD_BLOCK_STACK:
    case RECORD_SPARSE_BLOCK_STACK:
        take_leaving_stack(blocks, record);
        return;
    case RECORD_SLEEPER_STACK:
        if (!thread || !thread->block.start || thread->block.has_stack) {
            record_clear(record);
            return;
        }
        thread->block.state = (char)record->sample->field;
        pass_stack(thread, *record, output);
        return;
    case RECORD_SLEEP:
        take_sleep(blocks, record, output);
        return;
    case RECORD_RESUME:
        if (thread && thread->block.start && record->time > thread->block.written_until)
            take_resume(blocks, thread, record->time, output);
        return;
    case RECORD_WAKING:
        take_waking(blocks, record, output);
        return;
    case RECORD_LOST:
        take_loss(blocks, record->time, output);
        break;
    case RECORD_EXIT:
    case RECORD_FORK:
        rate_limit_note_exit(blocks->switches, record->tid);
        rate_limit_note_exit(blocks->wakings, record->tid);
        if (thread) {
            write_left_out_time(thread, record->time, output);
            remove_thread(blocks, thread);
        }
        break;
    default:
        break;
    }
    g_array_append_val(output, *record);
}

void blocks_take(struct blocks *blocks, const GArray *records, uint64_t now, GArray *output)
{
    blocks->is_limited =
        rate_limit_is_active(blocks->switches) || rate_limit_is_active(blocks->wakings);
    for (guint i = 0; i < records->len; i++)
        take(blocks, &g_array_index(records, struct record, i), output);
    blocks->now = now;
}

static bool examine(struct blocks *blocks, struct thread *thread, GArray *input, GError **error)
{
    struct open_block *block = &thread->block;
    struct thread_status status;

    dequeue(blocks, thread);
    block->was_examined = true;
    if (block->woken_at || (thread->is_idle_worker && !block->has_stack))
        return true;
    if (block->has_stack && !block->is_sparse)
        return rate_limit_watch(blocks->wakings, thread->tid, error);
    if (!read_thread_status(thread->tid, &status) || status.pid == blocks->own_pid ||
        status.state == 'Z') {
        if (!thread->left_out_time)
            remove_thread(blocks, thread);
        return true;
    }
    thread->pid = status.pid;
    if (status.state == 'I' || status.state == 'P') {
        thread->is_idle_worker = true;
        thread->left_out_time = thread->left_out_count = 0;
    }
    if (!strchr(BLOCKED_STATES, status.state))
        return true;
    block->is_sparse = false;

    /* The thread may be in a later block by now. The record's time tells which. */
    struct record stack = {
        .time = trace_time(), .type = RECORD_SLEEPER_STACK, .pid = thread->pid, .tid = thread->tid};
    stack.sample = block->has_stack ? NULL : sleeper_sample(thread->tid, &status);
    if (stack.sample) {
        stack.sample->field = (uint32_t)status.state;
        g_array_append_val(input, stack);
    }
    return rate_limit_watch(blocks->wakings, thread->tid, error);
}

/* Those that began before the session are examined once and for all, outside the budget. */
static bool is_due(const struct blocks *blocks, const struct open_block *block)
{
    return block->began_earlier ||
           (blocks->examining_budget > 0 && block->start + EXAMINE_AFTER_NS <= blocks->now);
}

bool blocks_examine(struct blocks *blocks, bool is_last, GArray *input, GError **error)
{
    const uint64_t earned = (blocks->now - blocks->examined_at) / EXAMINING_SHARE;
    const uint64_t deadline = trace_time() + EXAMINING_TURN_NS;
    struct thread *thread;

    blocks->examining_budget = MIN(blocks->examining_budget + (int64_t)earned, EXAMINING_BURST_NS);
    blocks->examined_at = blocks->now;
    if (!rate_limit_update(blocks->switches, blocks->now, error) ||
        !rate_limit_update(blocks->wakings, blocks->now, error))
        return false;
    while ((thread = g_queue_peek_head(&blocks->unexamined)) &&
           (is_last || (is_due(blocks, &thread->block) && trace_time() < deadline))) {
        const bool is_free = thread->block.began_earlier || !blocks->is_limited;
        const uint64_t began = is_free ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID);

        if (!examine(blocks, thread, input, error))
            return false;
        if (!is_free)
            blocks->examining_budget -= (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began);
    }
    return true;
}

bool blocks_are_urgent(const struct blocks *blocks)
{
    const GList *oldest = blocks->unexamined.head;

    return (oldest && ((const struct thread *)oldest->data)->block.began_earlier) ||
           blocks->is_limited;
}

void blocks_flush(struct blocks *blocks, bool is_last, GArray *output)
{
    /* A stream is flushed several times a second. */
    const uint64_t least = is_last ? 1 : NS_PER_SECOND;
    GHashTableIter iterator;
    struct thread *thread;

    g_hash_table_iter_init(&iterator, blocks->threads);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&thread)) {
        if (thread->block.state && thread->block.written_until + least <= blocks->now)
            write_block(thread, blocks->now, 0, true, output);
        if (thread->left_out_time >= least)
            write_left_out_time(thread, blocks->now, output);
    }
}
