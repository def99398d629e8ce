#include "model/threads.h"

#include <sched.h>

static void free_thread(void *data)
{
    struct thread *thread = data;

    g_free(thread->life);
    g_free(thread);
}

struct threads *threads_new(const struct trace_facts *facts)
{
    struct threads *threads = g_new0(struct threads, 1);

    threads->facts = facts;
    threads->all = g_ptr_array_new_with_free_func(free_thread);
    threads->by_id = g_hash_table_new(NULL, NULL);
    return threads;
}

void threads_free(struct threads *threads)
{
    g_hash_table_unref(threads->by_id);
    g_ptr_array_unref(threads->all);
    g_free(threads);
}

/* Each CPU's idle thread has a name of its own, but all have the id 0. */
static inline void rename_thread(struct thread *thread, struct wire name)
{
    const size_t size = MIN(wire_size(name), THREAD_NAME_ROOM - 1);

    if (thread->identity.id <= 0 || !name.at ||
        (size == thread->name_size && memcmp(thread->identity.name, name.at, size) == 0))
        return;
    *(char *)mempcpy(thread->identity.name, name.at, size) = '\0';
    thread->name_size = (uint32_t)size;
}

static struct thread *add_thread(struct threads *threads, int32_t id)
{
    const struct described_thread *described =
        g_hash_table_lookup(threads->facts->threads, GINT_TO_POINTER(id));
    struct thread *thread = g_new0(struct thread, 1);

    thread->identity.id = id;
    thread->identity.process = described ? described->process : 0;
    thread->index = threads->all->len;
    thread->origin = thread;
    if (id == 0)
        thread->name_size = (uint32_t)g_strlcpy(thread->identity.name, "<idle>", THREAD_NAME_ROOM);
    else if (described && described->name)
        rename_thread(thread, wire_of(described->name, strlen(described->name)));
    g_ptr_array_add(threads->all, thread);
    g_hash_table_insert(threads->by_id, GINT_TO_POINTER(id), thread);
    return threads->recent[(uint32_t)id % RECENT_THREADS] = thread;
}

struct thread *threads_find_slowly(struct threads *threads, int32_t id)
{
    struct thread *thread = g_hash_table_lookup(threads->by_id, GINT_TO_POINTER(id));

    return thread ? threads->recent[(uint32_t)id % RECENT_THREADS] = thread
                  : add_thread(threads, id);
}

/* The nearest with that id, which is not 0, among the thread and its creators; or NULL. */
static struct thread *find_creator(struct thread *thread, int32_t id)
{
    struct thread *each = thread;

    while (each && each->identity.id != id && each->sought_id != id)
        each = each->creator;
    thread->found = each && each->identity.id != id ? each->found : each;
    thread->sought_id = id;
    return thread->found;
}

static struct thread *add_child(struct threads *threads, const struct kernel_event *event)
{
    struct thread *creator = threads_find(threads, event->pid);
    struct thread *child = add_thread(threads, event->task.pid);

    child->born_at = event->time;
    child->creator = creator;
    child->origin = creator->origin;
    child->is_64_bit_until = creator->is_64_bit_until;
    if (event->task.detail & CLONE_THREAD)
        creator->last_sibling = child;
    if (!(event->task.detail & CLONE_THREAD))
        child->identity.process = child->identity.id;
    else if (creator->identity.process)
        child->identity.process = creator->identity.process;
    if (child->identity.process)
        find_creator(child, child->identity.process);
    return child;
}

static bool has_name(const struct thread *thread, struct wire name)
{
    return thread && name.at && thread->name_size == wire_size(name) &&
           memcmp(thread->identity.name, name.at, thread->name_size) == 0;
}

/* The recorder has then put in the current thread's. Only the kernel's fields have a size. */
static bool lacks_pid(const struct trace_event_type *type)
{
    const struct trace_field_type *pid = type_find_field(type, "pid");
    const struct trace_field_type *name = type_find_field(type, "newcomm");

    return !pid || (name && name->size && !pid->size);
}

/* Linux 6.14 to 6.18 may not say which thread is renamed. A thread names itself or one that it has
 * made, and where both have the old name, the next switch has to tell. */
static struct thread *note_rename(struct threads *threads, const struct kernel_event *event)
{
    const struct task_change *task = &event->task;
    struct thread *thread = threads_find(threads, task->pid);

    /* This is all that some traces show of an exec. */
    if (!thread->identity.process || thread->identity.process == thread->identity.id)
        thread->is_64_bit_until = 0;
    if (has_name(thread->last_sibling, task->previous_name) && lacks_pid(event->type)) {
        if (has_name(thread, task->previous_name))
            return thread;
        thread = thread->last_sibling;
    }
    rename_thread(thread, task->name);
    return thread;
}

struct thread *threads_note(struct threads *threads, const struct kernel_event *event)
{
    const struct task_change *task = &event->task;
    const enum event_role role = event->type->role;

    if (G_UNLIKELY(role == ROLE_RENAME))
        return note_rename(threads, event);
    struct thread *thread = G_UNLIKELY(role == ROLE_NEW_TASK && task->pid > 0)
                                ? add_child(threads, event)
                                : threads_find(threads, task->pid);

    rename_thread(thread, task->name);
    if (role == ROLE_SWITCH && event->payload.at)
        rename_thread(threads_find(threads, task->previous_pid), task->previous_name);
    return thread;
}

static void note_task(struct threads *threads, int32_t id, int32_t process, const char *name)
{
    struct thread *thread = threads_find(threads, id);

    if (process > 0 && id > 0)
        thread->identity.process = process;
    if (name)
        rename_thread(thread, wire_of(name, strlen(name)));
}

void threads_note_sample(struct threads *threads, const struct stack_sample *sample)
{
    note_task(threads, sample->thread, sample->process, sample->name);
    if (sample->block.has_waking)
        note_task(threads, sample->waking.thread, sample->waking.process, sample->waking.name);
}

struct thread *threads_leader(struct threads *threads, struct thread *thread)
{
    const int32_t process = thread->identity.process;

    if (!process)
        return thread->origin->identity.id == 0 ? thread->origin : thread;
    /* By way of its creators, since the id may have been used again. */
    struct thread *leader = find_creator(thread, process);
    return leader ? leader : threads_find(threads, process);
}

const struct described_process *threads_own_cgroup(const struct threads *threads,
                                                   const struct thread *thread, uint64_t time)
{
    const struct described_process *process =
        facts_process(threads->facts, thread->identity.process, time);

    return process && process->cgroup ? process : NULL;
}

const struct described_process *threads_cgroup(const struct threads *threads,
                                               const struct thread *thread, uint64_t time)
{
    const struct described_process *process = NULL;

    for (; thread && !process; thread = thread->creator)
        process = threads_own_cgroup(threads, thread, time);
    return process;
}

bool thread_is_kernels(const struct threads *threads, const struct thread *thread)
{
    const struct described_process *process =
        facts_process(threads->facts, thread->identity.process, NO_TIME);

    return process && process->is_kernel_thread;
}
