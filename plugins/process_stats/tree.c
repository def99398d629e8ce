#include "process_stats/tree.h"

#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "process_stats/stat_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    PACKET_PROCESS_TREE = 2,
    TREE_PROCESS = 1,
    TREE_THREAD = 2,
    PROCESS_PID = 1,
    PROCESS_PARENT = 2,
    PROCESS_COMMAND_LINE = 3,
    PROCESS_UID = 5,
    PROCESS_NAMESPACE_PID = 6,
    PROCESS_START_TIME = 7,
    PROCESS_IS_KERNEL_THREAD = 8,
    PROCESS_IS_NAMED_BY_COMM = 9,
    THREAD_TID = 1,
    THREAD_NAME = 2,
    THREAD_PID = 3,
    THREAD_NAMESPACE_TID = 4,
};

enum {
    PID_LIMIT = 4 << 20, /* the kernel's */
    KERNEL_THREAD_PARENT = 2,
    FIXED_ROOM = 1024,
    LONGEST_COMMAND_LINE = 32 * 1024,
};

struct tree {
    struct probesd_source *source;
    int proc;
    bool wants_arguments;
    bool wants_thread_names;
    bool wants_main_threads;
    bool wants_age;
    uint8_t *described; /* a bit for each id */
    GString *status;
    GString *text;
    int32_t scanned_pid;
    bool has_scanned;
    bool has_warned;
};

struct tree *tree_new(struct probesd_source *source, const struct probesd_value *config, int proc)
{
    struct tree *tree = g_new(struct tree, 1);

    *tree = (struct tree){
        .source = source,
        .proc = proc,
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
    g_free(tree->described);
    g_string_free(tree->status, true);
    g_string_free(tree->text, true);
    g_free(tree);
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

    /* The first is the outermost, which is already known. */
    for (bool is_first = true; next_number(&ids, &id); is_first = false)
        if (!is_first)
            probesd_put_uint(tree->source->writer, field, id);
}

static void put_command_line(const struct tree *tree)
{
    struct probesd_writer *writer = tree->source->writer;
    const GString *line = tree->text;

    /* A program that rewrites its title runs its arguments together with its name. */
    if (!*line->str || (!tree->wants_arguments && strchr(line->str, ' '))) {
        put_name(tree, PROCESS_COMMAND_LINE);
        probesd_put_uint(writer, PROCESS_IS_NAMED_BY_COMM, true);
        return;
    }
    for (const char *word = line->str; word < line->str + (tree->wants_arguments ? line->len : 1);
         word += strlen(word) + 1)
        put_text(writer, PROCESS_COMMAND_LINE, word, strlen(word));
}

static void put_process(struct tree *tree, int32_t pid)
{
    struct probesd_writer *writer = tree->source->writer;
    uint8_t *process = probesd_begin_nested(writer, TREE_PROCESS);
    struct stat_file stat;
    uint64_t number;

    probesd_put_int(writer, PROCESS_PID, pid);
    put_command_line(tree);
    put_namespace_ids(tree, PROCESS_NAMESPACE_PID);
    if (status_number(tree, "Uid:", &number))
        probesd_put_uint(writer, PROCESS_UID, number);
    if (status_number(tree, "PPid:", &number)) {
        probesd_put_uint(writer, PROCESS_PARENT, number);
        probesd_put_uint(writer, PROCESS_IS_KERNEL_THREAD,
                         !tree->text->len &&
                             (pid == KERNEL_THREAD_PARENT || number == KERNEL_THREAD_PARENT));
    }
    if (tree->wants_age && stat_file_read(tree->text, tree->proc, pid, &stat))
        probesd_put_uint(writer, PROCESS_START_TIME, stat.start_ns);
    probesd_end_nested(writer, process);
}

static void put_thread(const struct tree *tree, int32_t tid, int32_t pid, bool with_name)
{
    struct probesd_writer *writer = tree->source->writer;
    uint8_t *thread = probesd_begin_nested(writer, TREE_THREAD);

    probesd_put_int(writer, THREAD_TID, tid);
    probesd_put_int(writer, THREAD_PID, pid);
    if (with_name)
        put_name(tree, THREAD_NAME);
    if (tid != pid)
        put_namespace_ids(tree, THREAD_NAMESPACE_TID);
    probesd_end_nested(writer, thread);
}

/* From the status in hand. */
static void write_entry(struct tree *tree, int32_t tid, int32_t pid)
{
    struct probesd_writer *writer = tree->source->writer;

    g_string_truncate(tree->text, 0);
    if (tid == pid && text_read(tree->text, tree->proc, "%d/cmdline", pid))
        g_string_truncate(tree->text, LONGEST_COMMAND_LINE);
    /* Mending text can triple it. */
    uint8_t *payload = begin_payload(writer, FIXED_ROOM + 4 * tree->text->len,
                                     probesd_now(tree->source), PACKET_PROCESS_TREE);
    if (tid == pid)
        put_process(tree, pid);
    if (tid != pid || tree->wants_main_threads)
        put_thread(tree, tid, pid, tree->wants_thread_names);
    end_payload(writer, payload);
    note_described(tree, tid);
}

/* A thread that has ended is no news, but a lack of descriptors would leave all of them nameless.
 */
static void warn_if_still_there(struct tree *tree, int32_t tid)
{
    char path[32];

    g_snprintf(path, sizeof path, "%d/status", tid);
    const int fd = tree->has_warned ? -1 : openat(tree->proc, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
    } else if (!tree->has_warned && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
        probesd_log(tree->source, PROBESD_LOG_WARNING, "some threads will lack their process: %s",
                    g_strerror(errno));
        tree->has_warned = true;
    }
}

static bool read_status(struct tree *tree, int32_t tid, int32_t *pid)
{
    uint64_t number;

    if (!text_read(tree->status, tree->proc, "%d/status", tid)) {
        warn_if_still_there(tree, tid);
        return false;
    }
    if (!status_number(tree, "Tgid:", &number) || number == 0 || number >= PID_LIMIT)
        return false;
    *pid = (int32_t)number;
    return true;
}

void tree_describe_thread(struct tree *tree, int32_t tid)
{
    int32_t pid;
    int32_t same;

    if (is_described(tree, tid) || !read_status(tree, tid, &pid))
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
