#include "process_stats/counters.h"

#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "process_stats/stat_file.h"
#include "trace_fields.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum {
    FIELD_LIMIT = PROCESS_STATS_PROCESS_SMR_SWAP_PSS + 1,
    PROCESS_ROOM = 96 + FIELD_LIMIT * 12,
    PACKET_ROOM = 16 * 1024,
};

struct counter_line {
    const char *key;
    uint32_t field;
};

static const struct counter_line status_lines[] = {
    {"VmSize:", PROCESS_STATS_PROCESS_VM_SIZE},
    {"VmRSS:", PROCESS_STATS_PROCESS_VM_RSS},
    {"RssAnon:", PROCESS_STATS_PROCESS_RSS_ANON},
    {"RssFile:", PROCESS_STATS_PROCESS_RSS_FILE},
    {"RssShmem:", PROCESS_STATS_PROCESS_RSS_SHMEM},
    {"VmSwap:", PROCESS_STATS_PROCESS_VM_SWAP},
    {"VmLck:", PROCESS_STATS_PROCESS_VM_LOCKED},
    {"VmHWM:", PROCESS_STATS_PROCESS_VM_HWM},
    {NULL, 0},
};
static const struct counter_line rollup_lines[] = {
    {"Rss:", PROCESS_STATS_PROCESS_SMR_RSS},
    {"Pss:", PROCESS_STATS_PROCESS_SMR_PSS},
    {"Pss_Anon:", PROCESS_STATS_PROCESS_SMR_PSS_ANON},
    {"Pss_File:", PROCESS_STATS_PROCESS_SMR_PSS_FILE},
    {"Pss_Shmem:", PROCESS_STATS_PROCESS_SMR_PSS_SHMEM},
    {"SwapPss:", PROCESS_STATS_PROCESS_SMR_SWAP_PSS},
    {NULL, 0},
};

/* The files that are read at every poll, and so are worth keeping open. */
enum kept_file {
    STATM,
    OOM_SCORE,
    KEPT_FILE_COUNT,
};

struct process {
    int32_t pid;
    uint32_t last_poll;
    int fds[KEPT_FILE_COUNT];
    clockid_t cpu_clock;
    bool has_cpu_clock;
    struct timespec cpu_time;
    char statm[96];
    uint32_t known; /* a bit for each field */
    uint32_t changed;
    int64_t values[FIELD_LIMIT];
    uint64_t minor_faults;
    uint64_t major_faults;
    bool has_new_faults;
};

struct counters {
    struct probesd_source *source;
    int proc;
    bool is_live; /* rather than a recorded tree, whose pids mean nothing here */
    struct tree *tree;
    bool wants_rollup;
    bool wants_runtime;
    bool wants_faults;
    int descriptor_limit;
    GHashTable *processes;
    GString *text;
    uint32_t poll;
    bool repeats_all;
    GPtrArray *to_write;
};

static void close_files(struct process *process)
{
    for (size_t i = 0; i < KEPT_FILE_COUNT; i++) {
        if (process->fds[i] >= 0)
            close(process->fds[i]);
        process->fds[i] = -1;
    }
}

static void free_process(void *process)
{
    close_files(process);
    g_free(process);
}

struct counters *counters_new(struct probesd_source *source, const struct probesd_value *config,
                              int proc, struct tree *tree)
{
    struct counters *counters = g_new(struct counters, 1);
    struct statfs filesystem;
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    *counters = (struct counters){
        .source = source,
        .proc = proc,
        .is_live = fstatfs(proc, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC &&
                   !probesd_get(config, "proc_path")->is_set,
        .tree = tree,
        .wants_rollup = probesd_get_bool(config, "scan_smaps_rollup"),
        .wants_runtime = probesd_get_bool(config, "record_process_runtime"),
        .wants_faults = probesd_get_bool(config, "record_page_faults"),
        .descriptor_limit = (int)MIN(limit.rlim_cur / 2, 16384),
        .processes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_process),
        .text = g_string_new(NULL),
        .to_write = g_ptr_array_new(),
    };
    return counters;
}

void counters_free(struct counters *counters)
{
    g_hash_table_unref(counters->processes);
    g_string_free(counters->text, true);
    g_ptr_array_unref(counters->to_write);
    g_free(counters);
}

static bool read_kept(struct counters *counters, struct process *process, enum kept_file file)
{
    int *fd = &process->fds[file];
    char path[48];

    if (*fd < 0) {
        g_snprintf(path, sizeof path, "%d/%s", process->pid,
                   file == STATM ? "statm" : "oom_score_adj");
        *fd = openat(counters->proc, path, O_RDONLY | O_CLOEXEC);
    }
    const bool is_read = text_read_fd(counters->text, *fd);
    /* The upper half of the descriptors is left to others. */
    if (*fd >= 0 && (!is_read || !counters->is_live || *fd >= counters->descriptor_limit)) {
        close(*fd);
        *fd = -1;
    }
    return is_read;
}

static void set_value(struct process *process, uint32_t field, int64_t value)
{
    if (!(process->known & 1U << field) || process->values[field] != value)
        process->changed |= 1U << field;
    process->known |= 1U << field;
    process->values[field] = value;
}

static void read_lines(struct counters *counters, struct process *process, const char *file,
                       const struct counter_line *lines)
{
    text_read(counters->text, counters->proc, "%d/%s", process->pid, file);
    for (; lines->key; lines++) {
        const char *value = find_line(counters->text->str, lines->key);
        uint64_t number;

        if (next_number(&value, &number))
            set_value(process, lines->field, (int64_t)number);
        else
            process->known &= ~(1U << lines->field);
    }
}

/* A process that has not run can have changed only by losing pages, which statm shows. Both are far
 * cheaper to ask than status is, and most processes are asleep. */
static bool may_have_changed(const struct counters *counters, struct process *process)
{
    struct timespec now = {0};
    const bool has_run = !process->has_cpu_clock || clock_gettime(process->cpu_clock, &now) != 0 ||
                         now.tv_nsec != process->cpu_time.tv_nsec ||
                         now.tv_sec != process->cpu_time.tv_sec;
    const bool has_other_pages = strcmp(process->statm, counters->text->str) != 0;

    process->cpu_time = now;
    g_strlcpy(process->statm, counters->text->str, sizeof process->statm);
    return has_run || has_other_pages;
}

static void read_stat(struct counters *counters, struct process *process)
{
    struct stat_file stat;

    if (!stat_file_read(counters->text, counters->proc, process->pid, &stat))
        return;
    if (counters->wants_runtime) {
        set_value(process, PROCESS_STATS_PROCESS_RUNTIME_USER_MODE, (int64_t)stat.user_ns);
        set_value(process, PROCESS_STATS_PROCESS_RUNTIME_KERNEL_MODE, (int64_t)stat.kernel_ns);
    }
    if (counters->wants_faults) {
        process->has_new_faults = stat.minor_faults != process->minor_faults ||
                                  stat.major_faults != process->major_faults;
        process->minor_faults = stat.minor_faults;
        process->major_faults = stat.major_faults;
    }
}

static void read_process(struct counters *counters, struct process *process)
{
    const bool has_memory = !g_str_has_prefix(counters->text->str, "0 ");

    if (may_have_changed(counters, process)) {
        if (has_memory)
            read_lines(counters, process, "status", status_lines);
        if (counters->wants_runtime || counters->wants_faults)
            read_stat(counters, process);
    }
    /* Other processes can change these two. */
    if (has_memory && counters->wants_rollup)
        read_lines(counters, process, "smaps_rollup", rollup_lines);
    if (has_memory && read_kept(counters, process, OOM_SCORE) && strchr(counters->text->str, '\n'))
        set_value(process, PROCESS_STATS_PROCESS_OOM_SCORE_ADJ,
                  strtol(counters->text->str, NULL, 10));
}

static void poll_process(void *data, int32_t pid)
{
    struct counters *counters = data;
    struct process *process = g_hash_table_lookup(counters->processes, &pid);

    /* A kept descriptor fails once its process is gone, even if another has taken the pid. */
    if (!process || (process->fds[STATM] >= 0 && !read_kept(counters, process, STATM))) {
        if (process)
            tree_forget_thread(counters->tree, pid);
        process = g_new(struct process, 1);
        *process = (struct process){.pid = pid, .fds = {-1, -1}};
        process->has_cpu_clock =
            counters->is_live && clock_getcpuclockid(pid, &process->cpu_clock) == 0;
        g_hash_table_replace(counters->processes, &process->pid, process);
    }
    if (process->fds[STATM] < 0)
        read_kept(counters, process, STATM);
    process->last_poll = counters->poll;
    process->changed = 0;
    process->has_new_faults = false;
    read_process(counters, process);
    process->changed = counters->repeats_all ? process->known : process->changed & process->known;
    if (process->changed || process->has_new_faults) {
        tree_describe_thread(counters->tree, pid);
        g_ptr_array_add(counters->to_write, process);
    }
}

static void put_process(const struct counters *counters, const struct process *process)
{
    struct probesd_writer *writer = counters->source->writer;
    const int32_t pid = tree_kernel_id(counters->tree, process->pid);

    if (!pid)
        return;
    uint8_t *message = probesd_begin_nested(writer, PROCESS_STATS_PROCESSES);
    probesd_put_int(writer, PROCESS_STATS_PROCESS_PID, pid);
    for (uint32_t field = 0; field < FIELD_LIMIT; field++)
        if (process->changed & 1U << field)
            probesd_put_int(writer, field, process->values[field]);
    probesd_end_nested(writer, message);
    if (!process->minor_faults && !process->major_faults)
        return;
    message = probesd_begin_nested(writer, PROCESS_STATS_FAULTS);
    probesd_put_int(writer, PROCESS_STATS_FAULTS_PID, pid);
    probesd_put_uint(writer, PROCESS_STATS_FAULTS_MINOR, process->minor_faults);
    probesd_put_uint(writer, PROCESS_STATS_FAULTS_MAJOR, process->major_faults);
    probesd_end_nested(writer, message);
}

static gboolean is_gone(void *pid G_GNUC_UNUSED, void *process, void *data)
{
    struct counters *counters = data;
    const struct process *known = process;

    if (known->last_poll != counters->poll)
        tree_forget_thread(counters->tree, known->pid);
    return known->last_poll != counters->poll;
}

void counters_poll(struct counters *counters, bool repeats_all)
{
    struct probesd_writer *writer = counters->source->writer;
    const uint64_t time = probesd_now(counters->source);

    counters->poll++;
    counters->repeats_all = repeats_all;
    g_ptr_array_set_size(counters->to_write, 0);
    for_each_numbered(counters->proc, ".", "", poll_process, counters);
    for (guint i = 0; i < counters->to_write->len;) {
        uint8_t *payload = begin_payload(writer, PACKET_ROOM, time, PACKET_PROCESS_STATS);

        do
            put_process(counters, counters->to_write->pdata[i++]);
        while (i < counters->to_write->len && probesd_has_room(writer, PROCESS_ROOM));
        end_payload(writer, payload);
    }
    g_hash_table_foreach_remove(counters->processes, is_gone, counters);
}
