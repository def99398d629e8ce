#include "model/threads.h"

#include <sched.h>

static void free_thread(void *data)
{
    struct thread *thread = data;

    g_free(thread->label.text);
    g_free(thread->data);
    g_free(thread);
}

struct threads *threads_new(const struct trace_facts *facts)
{
    struct threads *threads = g_new0(struct threads, 1);

    threads->facts = facts;
    threads->by_id = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    return threads;
}

void threads_free(struct threads *threads)
{
    g_hash_table_unref(threads->by_id);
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
    thread->name_size = size;
    thread->label.size = 0;
}

struct thread *threads_find_slowly(struct threads *threads, int32_t id)
{
    struct thread *thread = g_hash_table_lookup(threads->by_id, GINT_TO_POINTER(id));

    if (!thread) {
        const struct described_thread *described =
            g_hash_table_lookup(threads->facts->threads, GINT_TO_POINTER(id));

        thread = g_new0(struct thread, 1);
        thread->identity.id = id;
        thread->identity.process = described ? described->process : 0;
        if (id == 0)
            thread->name_size = g_strlcpy(thread->identity.name, "<idle>", THREAD_NAME_ROOM);
        else if (described && described->name)
            rename_thread(thread, wire_of(described->name, strlen(described->name)));
        g_hash_table_insert(threads->by_id, GINT_TO_POINTER(id), thread);
    }
    return threads->recent[(uint32_t)id % RECENT_THREADS] = thread;
}

struct thread *threads_note(struct threads *threads, const struct raw_event *event)
{
    const struct task_change *task = &event->task;
    const enum event_role role = event->layout->role;
    struct thread *thread = threads_find(threads, task->pid);

    rename_thread(thread, task->name);
    if (role == ROLE_SWITCH && event->payload.at) {
        rename_thread(threads_find(threads, task->previous_pid), task->previous_name);
    } else if (role == ROLE_NEW_TASK && !(task->detail & CLONE_THREAD)) {
        thread->identity.process = task->pid;
    } else if (role == ROLE_NEW_TASK) {
        const int32_t parents = threads_find(threads, event->pid)->identity.process;

        thread->identity.process = parents ? parents : thread->identity.process;
    }
    return thread;
}
