#include "process_stats/lifetimes.h"

#include "lib/clock.h"
#include "lib/payload_packet.h"
#include "lib/task_events.h"
#include "trace_fields.h"

/* From a thread's sched_process_exit to its last switch, in all but rare cases. */
#define EXITING_NS (100 * NS_PER_MS)

enum {
    END_ROOM = 64
};

struct task {
    int32_t tid;
    int32_t pid;            /* 0 if it is not known */
    int32_t parent;         /* of a main thread; likewise */
    uint32_t other_threads; /* of a main thread: those that were seen to begin, and not to end */
    bool is_counted;        /* among those */
    bool has_exited;
    bool needs_end;
    uint64_t last_time;
    struct cgroup *cgroup; /* may be NULL */
};

struct lifetimes {
    struct probesd_source *source;
    struct tree *tree;
    struct cgroups *cgroups;
    struct exits *exits;
    GPtrArray *held;         /* struct task_event */
    GHashTable *tasks;       /* by tid */
    uint64_t last_stray_end; /* of a thread whose process is not known */
    uint64_t until;
};

static void free_task(void *task)
{
    cgroup_unref(((struct task *)task)->cgroup);
    g_free(task);
}

static struct task *add_task(struct lifetimes *lifetimes, int32_t tid)
{
    struct task *task = g_new0(struct task, 1);

    task->tid = tid;
    g_hash_table_replace(lifetimes->tasks, &task->tid, task);
    return task;
}

/* One that is older than the session is looked up in /proc, if it is still there. */
static struct task *task_of(struct lifetimes *lifetimes, int32_t tid)
{
    struct task *task = g_hash_table_lookup(lifetimes->tasks, &tid);

    if (!task) {
        struct tree *tree = lifetimes->tree;
        int32_t pid;
        int32_t parent;

        task = add_task(lifetimes, tid);
        if (tree_find_process(tree, tree_local_id(tree, tid), &pid, &parent)) {
            task->pid = tree_kernel_id(tree, pid);
            task->parent = tree_kernel_id(tree, parent);
            task->cgroup = cgroups_find(lifetimes->cgroups, pid);
        }
    }
    return task;
}

struct lifetimes *lifetimes_new(struct probesd_source *source, struct tree *tree,
                                struct cgroups *cgroups, struct exits *exits)
{
    struct lifetimes *lifetimes = g_new(struct lifetimes, 1);

    *lifetimes = (struct lifetimes){
        .source = source,
        .tree = tree,
        .cgroups = cgroups,
        .exits = exits,
        .held = g_ptr_array_new_with_free_func(g_free),
        .tasks = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_task),
    };
    if (source->command_pid)
        task_of(lifetimes, tree_kernel_id(tree, source->command_pid));
    return lifetimes;
}

void lifetimes_free(struct lifetimes *lifetimes)
{
    g_ptr_array_unref(lifetimes->held);
    g_hash_table_unref(lifetimes->tasks);
    g_free(lifetimes);
}

void lifetimes_add(struct lifetimes *lifetimes, const void *message, size_t size)
{
    for (size_t at = 0; at + sizeof(struct task_event) <= size;) {
        const struct task_event *event = (const void *)((const uint8_t *)message + at);

        at += task_event_size(event->path_size);
        if (at <= size)
            g_ptr_array_add(lifetimes->held, g_memdup2(event, task_event_size(event->path_size)));
    }
}

/* Perfetto takes an event of a thread that has ended for one of a new thread, and ends all threads
 * with the main one. So each ends just after its last event, and the main one after the others. */
static void write_end(const struct lifetimes *lifetimes, const struct task *task)
{
    struct probesd_writer *writer = lifetimes->source->writer;

    if (!task->needs_end)
        return;
    uint8_t *payload = begin_payload(writer, END_ROOM, task->last_time + 1, PACKET_TASK_STATE);
    probesd_put_int(writer, TASK_STATE_TID, task->tid);
    probesd_put_uint(writer, TASK_STATE_STATE, TASK_STATE_DESTROYED);
    end_payload(writer, payload);
}

static void note_new_task(struct lifetimes *lifetimes, const struct task_event *event)
{
    const struct task *creator = task_of(lifetimes, event->creator);
    const int32_t creating_process = creator->pid ? creator->pid : creator->tid;
    struct cgroup *cgroup = cgroup_ref(creator->cgroup);
    const struct task *earlier = g_hash_table_lookup(lifetimes->tasks, &event->tid);

    if (earlier)
        write_end(lifetimes, earlier);
    struct task *task = add_task(lifetimes, event->tid);
    task->cgroup = cgroup;
    if (event->kind == TASK_NEW_PROCESS) {
        task->pid = event->tid;
        task->parent = creating_process;
    } else {
        task->pid = creating_process;
        task->is_counted = true;
        task_of(lifetimes, creating_process)->other_threads++;
    }
}

static void note_exit(struct lifetimes *lifetimes, const struct task_event *event)
{
    struct task *task = task_of(lifetimes, event->tid);
    struct task *leader =
        task->is_counted ? g_hash_table_lookup(lifetimes->tasks, &task->pid) : NULL;

    task->has_exited = true;
    task->last_time = MAX(task->last_time, event->time);
    if (leader && leader->other_threads)
        leader->other_threads--;
    if (lifetimes->exits)
        exits_write(lifetimes->exits, event->tid, event->time);
}

static void note_end(struct lifetimes *lifetimes, const struct task_event *event)
{
    struct task *task = g_hash_table_lookup(lifetimes->tasks, &event->tid);

    if (!task || !task->has_exited)
        return;
    struct task *leader = g_hash_table_lookup(lifetimes->tasks, &task->pid);
    task->needs_end = true;
    if (!task->pid) {
        /* It may be a main thread, or belong to any that is ending. */
        task->last_time = MAX(event->time, lifetimes->last_stray_end + 1);
        lifetimes->last_stray_end = task->last_time;
        return;
    }
    task->last_time = MAX(task->last_time, event->time);
    if (leader && leader != task)
        leader->last_time = MAX(leader->last_time, event->time + 1);
}

static void note_program(struct lifetimes *lifetimes, const struct task_event *event)
{
    /* Arguments come for every process on the machine, and not only for those in the trace. */
    struct task *task = event->kind == TASK_EXEC
                            ? task_of(lifetimes, event->tid)
                            : g_hash_table_lookup(lifetimes->tasks, &event->tid);

    /* Whichever thread calls exec is the main one from then on, and the only one. */
    if (task && event->kind == TASK_EXEC)
        *task = (struct task){
            .tid = event->tid, .pid = event->tid, .parent = task->parent, .cgroup = task->cgroup};
    /* Perfetto would take a missing parent for process 0. */
    if (task && task->parent && !task->has_exited)
        tree_write_change(lifetimes->tree, event, task->parent, task->cgroup);
}

static void note_move(struct lifetimes *lifetimes, const struct task_event *event)
{
    struct task *task = task_of(lifetimes, event->tid);
    struct cgroup *from = task->cgroup;
    g_autofree char *path = g_strndup(event->path, event->path_size);

    task->cgroup = cgroups_move(lifetimes->cgroups, from, event->creator, path);
    cgroup_unref(from);
    if (task->pid == task->tid && task->cgroup)
        tree_write_change(lifetimes->tree, event, task->parent, task->cgroup);
}

static gboolean end_if_over(void *tid G_GNUC_UNUSED, void *value, void *data)
{
    const struct lifetimes *lifetimes = data;
    struct task *task = value;

    if (!task->has_exited || task->other_threads || task->last_time + EXITING_NS > lifetimes->until)
        return false;
    if (task->pid == task->tid && lifetimes->last_stray_end - task->last_time < EXITING_NS)
        task->last_time = lifetimes->last_stray_end + 1;
    write_end(lifetimes, task);
    return true;
}

static int by_time(const void *left, const void *right)
{
    const struct task_event *first = *(const struct task_event *const *)left;
    const struct task_event *second = *(const struct task_event *const *)right;

    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

void lifetimes_write(struct lifetimes *lifetimes, uint64_t until)
{
    GPtrArray *held = lifetimes->held;
    guint count = 0;

    if (lifetimes->exits)
        exits_receive(lifetimes->exits);
    g_ptr_array_sort(held, by_time);
    for (; count < held->len; count++) {
        const struct task_event *event = held->pdata[count];

        if (event->time >= until)
            break;
        if (event->kind == TASK_NEW_PROCESS || event->kind == TASK_NEW_THREAD)
            note_new_task(lifetimes, event);
        else if (event->kind == TASK_EXIT)
            note_exit(lifetimes, event);
        else if (event->kind == TASK_END)
            note_end(lifetimes, event);
        else if (event->kind == TASK_MOVE)
            note_move(lifetimes, event);
        else
            note_program(lifetimes, event);
    }
    g_ptr_array_remove_range(held, 0, count);
    lifetimes->until = until;
    g_hash_table_foreach_remove(lifetimes->tasks, end_if_over, lifetimes);
    if (lifetimes->exits)
        exits_forget_before(lifetimes->exits, until);
}
