#include "process_stats/tree.h"

#include "lib/payload_packet.h"
#include "lib/pid_namespace.h"
#include "lib/text_file.h"
#include "process_stats/stat_file.h"
#include "trace_fields.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

enum {
    PID_LIMIT = 4 << 20, /* the kernel's */
    KERNEL_THREAD_PARENT = 2,
    FIXED_ROOM = 1024,
};

struct tree {
    struct probesd_source *source;
    int proc;
    bool is_live; /* rather than a recorded tree, whose pids mean nothing here */
    struct cgroups *cgroups;
    struct pid_map *ids; /* NULL where they need no translation */
    bool wants_arguments;
    bool wants_thread_names;
    bool wants_main_threads;
    bool wants_age;
    uint8_t *described; /* a bit for each id */
    GString *status;
    uint64_t status_time; /* from before it was read, and so before the thread's end */
    GString *text;
    int32_t scanned_pid;
    bool has_scanned;
    bool has_warned;
};

struct tree *tree_new(struct probesd_source *source, const struct probesd_value *config, int proc,
                      struct cgroups *cgroups)
{
    struct tree *tree = g_new(struct tree, 1);

    *tree = (struct tree){
        .source = source,
        .proc = proc,
        .is_live = !probesd_get(config, "proc_path")->is_set,
        .cgroups = cgroups,
        .wants_arguments = probesd_get_bool(config, "record_arguments"),
        .wants_thread_names = probesd_get_bool(config, "record_thread_names"),
        .wants_main_threads = !probesd_get_bool(config, "skip_main_thread_message"),
        .wants_age = probesd_get_bool(config, "record_process_age"),
        .described = g_malloc0(PID_LIMIT / 8),
        .status = g_string_new(NULL),
        .text = g_string_new(NULL),
    };
    return tree;
}

void tree_free(struct tree *tree)
{
    g_clear_pointer(&tree->ids, pid_map_free);
    g_free(tree->described);
    g_string_free(tree->status, true);
    g_string_free(tree->text, true);
    g_free(tree);
}

bool tree_use_kernel_ids(struct tree *tree, GError **error)
{
    if (!proc_has_own_pids())
        return fail(error, EIO, "/proc belongs to another pid namespace; mount a new one");
    tree->ids = pid_map_new(error);
    return tree->ids != NULL;
}

int32_t tree_kernel_id(const struct tree *tree, int32_t local)
{
    return tree->ids && local ? pid_map_to_kernel(tree->ids, local) : local;
}

int32_t tree_local_id(const struct tree *tree, int32_t kernel)
{
    return tree->ids ? pid_map_to_local(tree->ids, kernel) : kernel;
}

static bool is_described(const struct tree *tree, int32_t id)
{
    return id <= 0 || id >= PID_LIMIT || tree->described[id / 8] & 1 << id % 8;
}

static void note_described(struct tree *tree, int32_t id)
{
    tree->described[id / 8] |= (uint8_t)(1 << id % 8);
}

void tree_forget_thread(struct tree *tree, int32_t tid)
{
    if (tid > 0 && tid < PID_LIMIT)
        tree->described[tid / 8] &= (uint8_t) ~(1 << tid % 8);
}

void tree_forget_all(struct tree *tree)
{
    g_free(tree->described);
    tree->described = g_malloc0(PID_LIMIT / 8);
}

static bool status_number(const struct tree *tree, const char *key, uint64_t *number)
{
    const char *value = find_line(tree->status->str, key);

    return next_number(&value, number);
}

static bool may_be_kernel_thread(const struct tree *tree, int32_t pid)
{
    uint64_t parent;

    return !tree->ids && (pid == KERNEL_THREAD_PARENT || (status_number(tree, "PPid:", &parent) &&
                                                          parent == KERNEL_THREAD_PARENT));
}

/* In this file, a name has its newlines and backslashes escaped. */
static void put_name(const struct tree *tree, uint32_t field)
{
    const char *at = find_line(tree->status->str, "Name:\t");
    char name[128];
    size_t length = 0;

    for (; at && *at != '\n' && length < sizeof name; at++) {
        const bool is_escape = *at == '\\' && (at[1] == 'n' || at[1] == '\\');

        at += is_escape;
        name[length++] = (char)(is_escape && *at == 'n' ? '\n' : *at);
    }
    if (at)
        put_text(tree->source->writer, field, name, length);
}

static void put_namespace_ids(const struct tree *tree, uint32_t field)
{
    const char *ids = find_line(tree->status->str, "NSpid:");
    uint64_t id;

    /* The first is that of /proc, which is already known unless it was translated. */
    for (bool is_first = true; next_number(&ids, &id); is_first = false)
        if (!is_first || tree->ids)
            probesd_put_uint(tree->source->writer, field, id);
}

/* The words are ended by zeros, but for a last one that was cut. */
static void put_words(struct probesd_writer *writer, const char *words, size_t size)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(words + at, size - at);
        put_text(writer, PROCESS_TREE_PROCESS_CMDLINE, words + at, length);
    }
}

static void put_command_line(const struct tree *tree)
{
    struct probesd_writer *writer = tree->source->writer;
    const GString *line = tree->text;

    /* A program that rewrites its title runs its arguments together with its name. */
    if (!*line->str || (!tree->wants_arguments && strchr(line->str, ' '))) {
        put_name(tree, PROCESS_TREE_PROCESS_CMDLINE);
        probesd_put_uint(writer, PROCESS_TREE_PROCESS_CMDLINE_IS_COMM, true);
        return;
    }
    put_words(writer, line->str, tree->wants_arguments ? line->len : strlen(line->str));
}

static void put_cgroup(struct probesd_writer *writer, const struct cgroup *cgroup)
{
    put_text(writer, PROCESS_TREE_PROCESS_CGROUP, cgroup->path, strlen(cgroup->path));
    if (!cgroup->quota_path)
        return;
    probesd_put_uint(writer, PROCESS_TREE_PROCESS_CPU_QUOTA_US, cgroup->quota_us);
    probesd_put_uint(writer, PROCESS_TREE_PROCESS_CPU_PERIOD_US, cgroup->period_us);
    put_text(writer, PROCESS_TREE_PROCESS_QUOTA_CGROUP, cgroup->quota_path,
             strlen(cgroup->quota_path));
}

static void put_process(struct tree *tree, int32_t pid, const struct cgroup *cgroup)
{
    struct probesd_writer *writer = tree->source->writer;
    uint8_t *process = probesd_begin_nested(writer, PROCESS_TREE_PROCESSES);
    struct stat_file stat;
    uint64_t number;

    probesd_put_int(writer, PROCESS_TREE_PROCESS_PID, tree_kernel_id(tree, pid));
    put_command_line(tree);
    if (cgroup)
        put_cgroup(writer, cgroup);
    put_namespace_ids(tree, PROCESS_TREE_PROCESS_NSPID);
    if (status_number(tree, "Uid:", &number))
        probesd_put_uint(writer, PROCESS_TREE_PROCESS_UID, number);
    if (status_number(tree, "PPid:", &number)) {
        probesd_put_int(writer, PROCESS_TREE_PROCESS_PPID, tree_kernel_id(tree, (int32_t)number));
        probesd_put_uint(writer, PROCESS_TREE_PROCESS_IS_KTHREAD,
                         !tree->text->len && may_be_kernel_thread(tree, pid));
    }
    if (tree->wants_age && stat_file_read(tree->text, tree->proc, pid, &stat))
        probesd_put_uint(writer, PROCESS_TREE_PROCESS_PROCESS_START_FROM_BOOT, stat.start_ns);
    probesd_end_nested(writer, process);
}

static void put_thread(const struct tree *tree, int32_t tid, int32_t pid, bool with_name)
{
    struct probesd_writer *writer = tree->source->writer;
    uint8_t *thread = probesd_begin_nested(writer, PROCESS_TREE_THREADS);

    probesd_put_int(writer, PROCESS_TREE_THREAD_TID, tree_kernel_id(tree, tid));
    probesd_put_int(writer, PROCESS_TREE_THREAD_TGID, tree_kernel_id(tree, pid));
    if (with_name)
        put_name(tree, PROCESS_TREE_THREAD_NAME);
    if (tid != pid)
        put_namespace_ids(tree, PROCESS_TREE_THREAD_NSTID);
    probesd_end_nested(writer, thread);
}

/* Mending text can triple it, and a command line may be all empty words. */
static size_t room_for(size_t text_size, const struct cgroup *cgroup)
{
    return FIXED_ROOM + 4 * (text_size + (cgroup ? 2 * strlen(cgroup->path) : 0));
}

/* From the status in hand. */
static void write_entry(struct tree *tree, int32_t tid, int32_t pid)
{
    struct probesd_writer *writer = tree->source->writer;
    struct cgroup *cgroup = tid == pid ? cgroups_find(tree->cgroups, pid) : NULL;

    g_string_truncate(tree->text, 0);
    if (tid == pid && text_read(tree->text, tree->proc, "%d/cmdline", pid))
        g_string_truncate(tree->text, MAX_COMMAND_LINE);
    uint8_t *payload = begin_payload(writer, room_for(tree->text->len, cgroup), tree->status_time,
                                     PACKET_PROCESS_TREE);
    if (tid == pid)
        put_process(tree, pid, cgroup);
    if (tid != pid || tree->wants_main_threads)
        put_thread(tree, tid, pid, tree->wants_thread_names);
    end_payload(writer, payload);
    note_described(tree, tid);
    cgroup_unref(cgroup);
}

void tree_write_change(const struct tree *tree, const struct task_event *event, int32_t parent,
                       const struct cgroup *cgroup)
{
    struct probesd_writer *writer = tree->source->writer;
    uint8_t *payload =
        begin_payload(writer, room_for(event->path_size, cgroup), event->time, PACKET_PROCESS_TREE);
    uint8_t *process = probesd_begin_nested(writer, PROCESS_TREE_PROCESSES);

    probesd_put_int(writer, PROCESS_TREE_PROCESS_PID, event->tid);
    probesd_put_int(writer, PROCESS_TREE_PROCESS_PPID, parent);
    if (event->kind != TASK_MOVE)
        put_words(writer, event->path, event->path_size);
    if (cgroup)
        put_cgroup(writer, cgroup);
    probesd_end_nested(writer, process);
    end_payload(writer, payload);
}

/* A thread that has ended is no news, but a lack of descriptors would leave all of them nameless.
 */
static void warn_of_shortage(struct tree *tree)
{
    const int fd = tree->has_warned ? -1 : openat(tree->proc, ".", O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        close(fd);
    } else if (!tree->has_warned && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
        probesd_log(tree->source, PROBESD_LOG_WARNING, "some threads will lack their process: %s",
                    g_strerror(errno));
        tree->has_warned = true;
    }
}

/* Asking the scheduler costs a small part of a failed open in /proc, and in a storm of forks nearly
 * every thread has gone by the time its events are read. */
static bool has_gone(const struct tree *tree, int32_t tid)
{
    return tree->is_live && sched_getscheduler(tid) < 0 && errno == ESRCH;
}

static bool read_status(struct tree *tree, int32_t tid, int32_t *pid)
{
    uint64_t number;

    if (has_gone(tree, tid))
        return false;
    tree->status_time = probesd_now(tree->source);
    if (!text_read(tree->status, tree->proc, "%d/status", tid)) {
        warn_of_shortage(tree);
        return false;
    }
    if (!status_number(tree, "Tgid:", &number) || number == 0 || number >= PID_LIMIT)
        return false;
    *pid = (int32_t)number;
    return true;
}

bool tree_find_process(struct tree *tree, int32_t tid, int32_t *pid, int32_t *parent)
{
    uint64_t number;

    if (tid <= 0 || !read_status(tree, tid, pid))
        return false;
    *parent = status_number(tree, "PPid:", &number) ? (int32_t)number : 0;
    return true;
}

/* It has lost its command line, and the trace may have ended it already. */
static bool is_exiting(const struct tree *tree, int32_t pid)
{
    uint64_t threads;

    return !find_line(tree->status->str, "VmSize:") && !may_be_kernel_thread(tree, pid) &&
           status_number(tree, "Threads:", &threads) && threads == 1;
}

void tree_describe_thread(struct tree *tree, int32_t tid)
{
    int32_t pid;
    int32_t same;

    if (is_described(tree, tid) || !read_status(tree, tid, &pid) || is_exiting(tree, pid))
        return;
    /* Perfetto needs a process's namespaces before its threads'. */
    if (pid != tid && !is_described(tree, pid)) {
        if (read_status(tree, pid, &same) && same == pid)
            write_entry(tree, pid, pid);
        if (!is_described(tree, pid) || !read_status(tree, tid, &same))
            return;
    }
    write_entry(tree, tid, pid);
}

static void describe_thread_of_scanned(void *data, int32_t tid)
{
    struct tree *tree = data;

    if (!is_described(tree, tid) &&
        text_read(tree->status, tree->proc, "%d/task/%d/status", tree->scanned_pid, tid))
        write_entry(tree, tid, tree->scanned_pid);
}

static void describe_process(void *data, int32_t pid)
{
    struct tree *tree = data;
    char path[32];
    uint64_t threads;

    if (pid == tree->source->command_pid && !tree->has_scanned)
        return;
    tree_describe_thread(tree, pid);
    if (!is_described(tree, pid) || (status_number(tree, "Threads:", &threads) && threads == 1))
        return;
    tree->scanned_pid = pid;
    g_snprintf(path, sizeof path, "%d/task", pid);
    for_each_numbered(tree->proc, path, "", describe_thread_of_scanned, tree);
}

void tree_describe_command(struct tree *tree)
{
    struct probesd_source *source = tree->source;

    if (!source->command_pid)
        return;
    uint8_t *payload =
        begin_payload(source->writer, FIXED_ROOM, probesd_now(source), PACKET_PROCESS_TREE);
    put_thread(tree, source->command_pid, source->command_pid, false);
    end_payload(source->writer, payload);
}

void tree_describe_all(struct tree *tree)
{
    tree_forget_all(tree);
    for_each_numbered(tree->proc, ".", "", describe_process, tree);
    tree->has_scanned = true;
}
