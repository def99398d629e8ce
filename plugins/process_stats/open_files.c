#include "process_stats/open_files.h"

#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "trace_fields.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

enum {
    DESCRIPTORS_PER_POLL = 256, /* on average; about half a millisecond */
    FILES_PER_PACKET = 16,
    FILE_ROOM = 32,
};

struct process {
    int32_t pid;
    clockid_t cpu_clock;
    struct timespec cpu_time; /* at its last turn */
};

struct open_file {
    int32_t fd;
    size_t size;
    char path[PATH_MAX];
};

struct open_files {
    struct probesd_source *source;
    int proc;
    struct tree *tree;
    GHashTable *processes; /* by pid */
    GQueue turns;          /* the same, in the order of their turns */
    int64_t credit;        /* how many descriptors it may still read */

    /* What is read and not yet written. */
    int32_t pid;
    uint64_t since;
    size_t count;
    struct open_file read[FILES_PER_PACKET];
};

struct open_files *open_files_new(struct probesd_source *source, int proc, struct tree *tree)
{
    struct open_files *files = g_new0(struct open_files, 1);

    files->source = source;
    files->proc = proc;
    files->tree = tree;
    files->processes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
    return files;
}

void open_files_free(struct open_files *files)
{
    g_queue_clear(&files->turns);
    g_hash_table_unref(files->processes);
    g_free(files);
}

static void write_packet(struct open_files *files)
{
    struct probesd_writer *writer = files->source->writer;
    size_t room = 2 * (size_t)FILE_ROOM;

    if (!files->count)
        return;
    /* Mending text can triple it. */
    for (size_t i = 0; i < files->count; i++)
        room += FILE_ROOM + 3 * files->read[i].size;
    uint8_t *payload =
        begin_payload(writer, room, probesd_now(files->source), PACKET_PROCESS_STATS);
    uint8_t *list = probesd_begin_nested(writer, PROCESS_STATS_OPEN_FILES);
    probesd_put_int(writer, PROCESS_STATS_OPEN_FILES_PID, tree_kernel_id(files->tree, files->pid));
    probesd_put_uint(writer, PROCESS_STATS_OPEN_FILES_SINCE, files->since);
    for (const struct open_file *file = files->read; file < files->read + files->count; file++) {
        uint8_t *entry = probesd_begin_nested(writer, PROCESS_STATS_OPEN_FILES_FILES);

        probesd_put_int(writer, PROCESS_STATS_OPEN_FILES_FILE_FD, file->fd);
        put_text(writer, PROCESS_STATS_OPEN_FILES_FILE_PATH, file->path, file->size);
        probesd_end_nested(writer, entry);
    }
    probesd_end_nested(writer, list);
    end_payload(writer, payload);
    files->count = 0;
}

static void read_descriptor(void *data, int32_t fd)
{
    struct open_files *files = data;
    struct open_file *file = &files->read[files->count];
    char link[48];

    if (!files->count)
        files->since = probesd_now(files->source);
    g_snprintf(link, sizeof link, "%d/fd/%d", files->pid, fd);
    const ssize_t size = readlinkat(files->proc, link, file->path, sizeof file->path);
    files->credit--;
    if (size <= 0)
        return;
    file->fd = fd;
    file->size = (size_t)size;
    if (++files->count == FILES_PER_PACKET)
        write_packet(files);
}

/* Returns false if the process has gone. */
static bool take_turn(struct open_files *files, struct process *process)
{
    struct timespec now;
    char directory[32];

    if (clock_gettime(process->cpu_clock, &now) != 0)
        return false;
    if (now.tv_sec == process->cpu_time.tv_sec && now.tv_nsec == process->cpu_time.tv_nsec)
        return true;
    process->cpu_time = now;
    files->pid = process->pid;
    g_snprintf(directory, sizeof directory, "%d/fd", process->pid);
    for_each_numbered(files->proc, directory, "", read_descriptor, files);
    write_packet(files);
    return true;
}

void open_files_add_thread(struct open_files *files, int32_t tid)
{
    struct process found = {0};
    int32_t parent;

    if (g_hash_table_contains(files->processes, &tid) ||
        !tree_find_process(files->tree, tid, &found.pid, &parent) ||
        g_hash_table_contains(files->processes, &found.pid) ||
        clock_getcpuclockid(found.pid, &found.cpu_clock) != 0)
        return;
    struct process *process = g_memdup2(&found, sizeof found);
    g_hash_table_insert(files->processes, &process->pid, process);
    g_queue_push_tail(&files->turns, process);
    take_turn(files, process);
}

void open_files_poll(struct open_files *files, bool is_last)
{
    files->credit = MIN(files->credit, 0) + DESCRIPTORS_PER_POLL;
    for (guint left = files->turns.length; left && (is_last || files->credit > 0); left--) {
        struct process *process = g_queue_pop_head(&files->turns);

        if (take_turn(files, process))
            g_queue_push_tail(&files->turns, process);
        else
            g_hash_table_remove(files->processes, &process->pid);
    }
}
