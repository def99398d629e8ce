#include "perf/tasks.h"

#include "lib/clock.h"
#include "lib/pid_namespace.h"
#include "lib/text_file.h"
#include "perf/settings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>

/* The kernel gives out no higher id. */
#define PID_LIMIT (1 << 22)

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_NO,
    VERDICT_YES,
};

/* Until its next exec. */
struct process {
    enum verdict is_in_scope;
    enum verdict is_owned;
};

struct exit {
    int32_t pid;
    int32_t tid;
    uint64_t time;
};

struct tasks {
    const struct settings *settings;
    const struct probesd_value *scope;
    const struct probesd_unwinder_service *unwinding;
    struct probesd_unwinder *unwinder;
    GHashTable *threads;
    GHashTable *processes;
    GQueue exits; /* a thread is sampled for a moment after its exit record */
    GString *text;
    struct pid_map *pid_map; /* NULL without the rights, which ftrace then lacks too */
    bool has_tried_pid_map;
    bool owns_followed_processes;
};

/* The kernel gives root the files of a process that its user may not debug. */
static bool is_owned(const struct tasks *tasks, int32_t id)
{
    const uint32_t owner = tasks->settings->source->owner_uid;
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", id);
    const char *uids = text_read(tasks->text, AT_FDCWD, "/proc/%d/status", id)
                           ? find_line(tasks->text->str, "Uid:")
                           : NULL;
    struct stat status;
    uint64_t uid = UINT64_MAX;

    while (next_number(&uids, &uid))
        if (uid != owner)
            return false;
    return uid == owner && stat(maps, &status) == 0 && status.st_uid == owner;
}

struct tasks *tasks_new(const struct settings *settings, struct probesd_unwinder *unwinder)
{
    struct tasks *tasks = g_new(struct tasks, 1);

    *tasks = (struct tasks){
        .settings = settings,
        .scope = probesd_get(probesd_get(settings->config, "callstack_sampling"), "scope"),
        .unwinding = probesd_unwinding(settings->source),
        .unwinder = unwinder,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .text = g_string_new(NULL),
        .owns_followed_processes = true};
    for (guint i = 0; i < settings->pids->len; i++)
        tasks->owns_followed_processes &=
            is_owned(tasks, g_array_index(settings->pids, int32_t, i));
    return tasks;
}

void tasks_set_block_stack(struct tasks *tasks, struct task *task,
                           const struct probesd_stack *stack)
{
    const struct probesd_stack *old = task->block_stack;

    task->block_stack = stack ? tasks->unwinding->keep(tasks->unwinder, stack) : NULL;
    if (old)
        tasks->unwinding->release(tasks->unwinder, old);
}

void tasks_free(struct tasks *tasks)
{
    GHashTableIter iterator;
    void *task;

    g_hash_table_iter_init(&iterator, tasks->threads);
    while (g_hash_table_iter_next(&iterator, NULL, &task))
        tasks_set_block_stack(tasks, task, NULL);
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_queue_clear_full(&tasks->exits, g_free);
    g_string_free(tasks->text, true);
    g_clear_pointer(&tasks->pid_map, pid_map_free);
    g_free(tasks);
}

static struct task *find_task(const struct tasks *tasks, int32_t tid)
{
    return g_hash_table_lookup(tasks->threads, GINT_TO_POINTER(tid));
}

static void remove_task(struct tasks *tasks, int32_t tid)
{
    struct task *task = find_task(tasks, tid);

    if (task)
        tasks_set_block_stack(tasks, task, NULL);
    g_hash_table_remove(tasks->threads, GINT_TO_POINTER(tid));
}

/* A thread that has gone before it could be looked up gets an id that no other has. */
static int32_t to_kernel_id(struct tasks *tasks, int32_t id)
{
    if (!tasks->has_tried_pid_map)
        tasks->pid_map = pid_map_new(NULL);
    tasks->has_tried_pid_map = true;
    const int32_t found = tasks->pid_map && id > 0 ? pid_map_to_kernel(tasks->pid_map, id) : id;

    return found || !id ? found : PID_LIMIT + id;
}

static struct task *add_task(struct tasks *tasks, int32_t pid, int32_t tid, const char *name)
{
    struct task *task = g_new0(struct task, 1);

    remove_task(tasks, tid);
    task->pid = pid;
    task->tid = tid;
    task->kernel_tid = to_kernel_id(tasks, tid);
    task->kernel_pid = pid == tid ? task->kernel_tid : to_kernel_id(tasks, pid);
    g_strlcpy(task->name, name, sizeof task->name);
    g_hash_table_insert(tasks->threads, GINT_TO_POINTER(tid), task);
    return task;
}

static const char *read_name(const struct tasks *tasks, int32_t tid)
{
    text_read(tasks->text, AT_FDCWD, "/proc/%d/comm", tid);
    return g_string_truncate(tasks->text, MIN(tasks->text->len - 1, COMM_SIZE - 1))->str;
}

struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid)
{
    struct task *task = find_task(tasks, tid);

    return task ? task : add_task(tasks, pid, tid, tid ? read_name(tasks, tid) : "swapper");
}

static void forget_exited(struct tasks *tasks, uint64_t now)
{
    for (const struct exit *exit;
         (exit = g_queue_peek_head(&tasks->exits)) && exit->time + NS_PER_SECOND < now;
         g_free(g_queue_pop_head(&tasks->exits))) {
        const struct task *task = find_task(tasks, exit->tid);

        if (task && task->exit_time == exit->time)
            remove_task(tasks, exit->tid);
        /* No record says that a thread was its process's last. */
        if (kill(exit->pid, 0) != 0 && errno == ESRCH) {
            tasks->unwinding->note_exit(tasks->unwinder, exit->pid);
            g_hash_table_remove(tasks->processes, GINT_TO_POINTER(exit->pid));
        }
    }
}

void tasks_note(struct tasks *tasks, const struct record *record)
{
    const bool is_new_program = record->type == RECORD_COMM
                                    ? record->comm.is_exec
                                    : record->type == RECORD_FORK && record->pid == record->tid;

    if (is_new_program)
        g_hash_table_remove(tasks->processes, GINT_TO_POINTER(record->pid));
    if (record->type == RECORD_FORK) {
        const struct task parent = *tasks_get(tasks, record->parent.pid, record->parent.tid);

        add_task(tasks, record->pid, record->tid, parent.name);
        if (is_new_program)
            tasks->unwinding->note_fork(tasks->unwinder, record->parent.pid, record->pid);
    } else if (record->type == RECORD_COMM) {
        struct task *task = tasks_get(tasks, record->pid, record->tid);

        g_strlcpy(task->name, record->comm.name, sizeof task->name);
        memset(task->named_in, 0, sizeof task->named_in);
        task->is_published = false;
        task->exit_time = 0;
        if (is_new_program)
            tasks->unwinding->note_exec(tasks->unwinder, record->pid);
    } else {
        const struct exit exit = {record->pid, record->tid, record->time};

        tasks_get(tasks, record->pid, record->tid)->exit_time = record->time;
        g_queue_push_tail(&tasks->exits, g_memdup2(&exit, sizeof exit));
        forget_exited(tasks, record->time);
    }
}

bool tasks_is_twin(struct task *task, enum stream stream, const struct sample *sample)
{
    if (sample->origin > 0 && !task->origins[stream])
        task->origins[stream] = sample->origin;
    return sample->origin > 0 && task->origins[stream] != sample->origin;
}

static struct process *get_process(struct tasks *tasks, int32_t pid)
{
    struct process *process = g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));

    if (!process) {
        process = g_new0(struct process, 1);
        g_hash_table_insert(tasks->processes, GINT_TO_POINTER(pid), process);
    }
    return process;
}

static bool is_listed(const struct tasks *tasks, const char *pids, const char *programs,
                      int32_t pid, const char *program)
{
    const char *slash = strrchr(program, '/');

    PROBESD_FOR_EACH (listed, tasks->scope, pids)
        if (listed->integer == pid)
            return true;
    PROBESD_FOR_EACH (glob, tasks->scope, programs)
        if (fnmatch(glob->string, *glob->string == '/' || !slash ? program : slash + 1, 0) == 0)
            return true;
    return false;
}

bool tasks_is_in_scope(struct tasks *tasks, const struct task *task)
{
    if (!tasks->scope->is_set)
        return true;
    struct process *process = get_process(tasks, task->pid);

    if (process->is_in_scope == VERDICT_UNKNOWN) {
        text_read(tasks->text, AT_FDCWD, "/proc/%d/cmdline", task->pid);
        const char *program = tasks->text->len ? tasks->text->str : task->name;
        const bool has_targets = probesd_get(tasks->scope, "target_pid")->count ||
                                 probesd_get(tasks->scope, "target_cmdline")->count;
        const bool is_wanted =
            (!has_targets ||
             is_listed(tasks, "target_pid", "target_cmdline", task->pid, program)) &&
            !is_listed(tasks, "exclude_pid", "exclude_cmdline", task->pid, program);

        process->is_in_scope = is_wanted ? VERDICT_YES : VERDICT_NO;
    }
    return process->is_in_scope == VERDICT_YES;
}

bool tasks_may_unwind(struct tasks *tasks, const struct task *task, const struct sample *sample)
{
    /* The kernel takes inherited events away from a process that gains privileges. */
    if (!tasks->settings->source->is_restricted ||
        (sample->origin > 0 && tasks->owns_followed_processes))
        return true;
    struct process *process = get_process(tasks, task->pid);

    /* /proc is ahead of the samples. If the name differs, it shows a later program. */
    if (process->is_owned == VERDICT_UNKNOWN) {
        if (!is_owned(tasks, task->tid))
            process->is_owned = VERDICT_NO;
        else if (strcmp(read_name(tasks, task->tid), task->name) == 0)
            process->is_owned = VERDICT_YES;
    }
    return process->is_owned == VERDICT_YES;
}
