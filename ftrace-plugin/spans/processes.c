#include "spans/processes.h"

#include "encode/values.h"
#include "lib/files.h"
#include "lib/pid_namespace.h"

#include <fcntl.h>
#include <sched.h>

enum {
    /* Thread ids are below this on every kernel. */
    THREAD_ID_LIMIT = 4 << 20,
    NOT_LOOKED_UP = 0,
    UNKNOWN = -1,
};

struct thread_groups {
    int32_t *by_thread; /* little of it is ever touched */
    bool sees_kernel_ids;
    struct integer child;
    struct integer clone_flags;
};

struct thread_groups *thread_groups_new(int32_t command)
{
    struct thread_groups *processes = g_new0(struct thread_groups, 1);

    processes->by_thread = g_new0(int32_t, THREAD_ID_LIMIT);
    processes->sees_kernel_ids = !is_in_inner_pid_namespace();
    struct pid_map *map = command ? pid_map_new(NULL) : NULL;
    if (map) {
        const int32_t id = pid_map_to_kernel(map, command);

        processes->by_thread[id % THREAD_ID_LIMIT] = id;
        pid_map_free(map);
    }
    return processes;
}

void thread_groups_free(struct thread_groups *processes)
{
    g_free(processes->by_thread);
    g_free(processes);
}

static void note_new_task(void *data, const struct queued_event *event)
{
    struct thread_groups *processes = data;
    const uint64_t child = read_integer(&processes->child, event->record.bytes) % THREAD_ID_LIMIT;

    processes->by_thread[child] =
        read_integer(&processes->clone_flags, event->record.bytes) & CLONE_THREAD
            ? thread_groups_find(processes, event->thread)
            : (int32_t)child;
}

void thread_groups_follow(struct thread_groups *processes, struct event_queue *queue,
                          const struct format *new_task)
{
    const struct field *child = fields_find(new_task->fields, "pid");
    const struct field *flags = fields_find(new_task->fields, "clone_flags");

    if (!child || !flags)
        return;
    processes->child = integer_at(child->offset, sizeof(int32_t), false);
    processes->clone_flags = integer_at(flags->offset, sizeof(int32_t), false);
    event_queue_subscribe(queue, new_task, note_new_task, processes);
}

static int32_t look_up(int32_t thread)
{
    static const char label[] = "\nTgid:";
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread);
    g_autofree char *status = file_read(AT_FDCWD, path);
    const char *line = status ? strstr(status, label) : NULL;

    return line ? (int32_t)strtol(line + strlen(label), NULL, 10) : UNKNOWN;
}

int32_t thread_groups_find(struct thread_groups *processes, int32_t thread)
{
    if (thread <= 0 || thread >= THREAD_ID_LIMIT)
        return 0;
    if (processes->by_thread[thread] == NOT_LOOKED_UP && processes->sees_kernel_ids)
        processes->by_thread[thread] = look_up(thread);
    return MAX(processes->by_thread[thread], 0);
}
