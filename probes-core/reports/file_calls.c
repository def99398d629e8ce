#include "reports/file_calls.h"

#include "model/descriptors.h"
#include "reports/call_subscription.h"
#include "reports/match.h"

#include <linux/close_range.h>

enum {
    CACHED_CALLS = 1024,
    MAX_WAITING_CALLS = 256 * 1024,
    NO_FD = -1,
};

enum effect {
    EFFECT_NONE,
    EFFECT_ACCESS,
    EFFECT_OPEN,
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE,
    EFFECT_DUPLICATE,
};

struct call_kind {
    const char *names; /* a glob */
    enum effect effect;
    int fd_arguments[FILE_OPERATION_COUNT]; /* which argument it reads, writes and syncs */
};

/* The first that matches applies. */
static const struct call_kind call_kinds[] = {
    {"read", EFFECT_ACCESS, {0, NO_FD, NO_FD}},
    {"readv", EFFECT_ACCESS, {0, NO_FD, NO_FD}},
    {"pread*", EFFECT_ACCESS, {0, NO_FD, NO_FD}},
    {"write*", EFFECT_ACCESS, {NO_FD, 0, NO_FD}},
    {"pwrite*", EFFECT_ACCESS, {NO_FD, 0, NO_FD}},
    {"f*sync", EFFECT_ACCESS, {NO_FD, NO_FD, 0}},
    {"sync_file_range*", EFFECT_ACCESS, {NO_FD, NO_FD, 0}},
    {"sendfile*", EFFECT_ACCESS, {1, 0, NO_FD}},
    {"copy_file_range", EFFECT_ACCESS, {0, 2, NO_FD}},
    {"splice", EFFECT_ACCESS, {0, 2, NO_FD}},
    {"open*", .effect = EFFECT_OPEN},
    {"creat", .effect = EFFECT_OPEN},
    {"close", .effect = EFFECT_CLOSE},
    {"close_range", .effect = EFFECT_CLOSE_RANGE},
    {"dup*", .effect = EFFECT_DUPLICATE},
    {"*", .effect = EFFECT_NONE},
};

/* What other events have said within a thread's present call. */
struct evidence {
    struct inode_key inodes[FILE_OPERATION_COUNT];
    struct inode_key direct; /* read or written past the page cache */
    const char *opened;      /* where the kernel gives paths */
};

struct file_calls {
    Analysis *analysis;
    file_call_fn *take; /* NULL after the end */
    void *data;
    const struct syscalls *syscalls;
    struct descriptors *descriptors;
    struct file_names *names;
    GArray *evidence; /* by thread */
    size_t waiting_count;
    bool has_paths;
    const struct call_kind *kinds[CACHED_CALLS];
};

static const struct call_kind *kind_of(struct file_calls *calls, uint64_t number)
{
    /* Higher numbers are those of other ABIs. */
    if (number >= CACHED_CALLS)
        return &call_kinds[G_N_ELEMENTS(call_kinds) - 1];
    if (!calls->kinds[number]) {
        const char *name = facts_syscall_name(calls->analysis->facts, number);
        const struct call_kind *kind = call_kinds;

        while (!g_pattern_match_simple(kind->names, name ? name : ""))
            kind++;
        calls->kinds[number] = kind;
    }
    return calls->kinds[number];
}

static bool has_unique_inode(const struct open_file *file)
{
    return file->inode && inode_key_is_unique(file->inode->key);
}

static const struct file_name *best_name(struct file_calls *calls, const struct open_file *file)
{
    struct inode *inode = file->inode;
    const char *path = file->path ? file->path : file->opened_as;

    if (path && !has_unique_inode(file))
        return file_names_path(calls->names, path);
    if (!inode)
        return file_names_descriptor(calls->names, file->fd);
    inode_offer_name(inode, path, file->path ? NAMED_BY_DESCRIPTOR : NAMED_BY_OPEN);
    return &inode->name;
}

static void release_waiting(void *data, struct open_file *file)
{
    struct file_calls *calls = data;
    g_autoptr(GArray) waiting = g_steal_pointer(&file->waiting);

    if (!waiting || !calls->take)
        return;
    const struct file_name *name = best_name(calls, file);
    calls->waiting_count -= waiting->len;
    for (guint i = 0; i < waiting->len; i++)
        calls->take(calls->data, &g_array_index(waiting, struct file_call, i), name);
}

static void add_call(struct file_calls *calls, struct open_file *file, const struct file_call *call)
{
    if (!file->name && (file->path || has_unique_inode(file))) {
        release_waiting(calls, file);
        file->name = best_name(calls, file);
    }
    if (calls->waiting_count >= MAX_WAITING_CALLS)
        release_waiting(calls, file);
    if (file->name || calls->waiting_count >= MAX_WAITING_CALLS) {
        calls->take(calls->data, call, file->name ? file->name : best_name(calls, file));
        return;
    }
    if (!file->waiting)
        file->waiting = g_array_new(false, false, sizeof *call);
    g_array_append_vals(file->waiting, call, 1);
    calls->waiting_count++;
}

static struct open_file *find_file(struct file_calls *calls, const struct file_call *call,
                                   int32_t fd, struct inode_key key)
{
    struct open_file *file = descriptors_find(calls->descriptors, call->thread, fd);

    if (!key.device || (file->inode && memcmp(&file->inode->key, &key, sizeof key) == 0) ||
        (has_unique_inode(file) && !inode_key_is_unique(key)))
        return file;
    /* It was closed in a way that the trace does not show. */
    if (has_unique_inode(file)) {
        descriptors_forget(calls->descriptors, call->thread, (uint32_t)fd, (uint32_t)fd,
                           call->start);
        file = descriptors_find(calls->descriptors, call->thread, fd);
    }
    file->inode = file_names_inode(calls->names, key);
    file->name = NULL;
    return file;
}

static void add_access(struct file_calls *calls, const struct event_match *match,
                       const struct syscall *finished, const struct call_kind *kind)
{
    const struct evidence *evidence =
        thread_entry(calls->evidence, match->thread, sizeof *evidence);
    const bool is_copy =
        kind->fd_arguments[FILE_READ] != NO_FD && kind->fd_arguments[FILE_WRITE] != NO_FD;

    for (enum file_operation operation = 0; operation < FILE_OPERATION_COUNT; operation++) {
        const int argument = kind->fd_arguments[operation];

        if (argument == NO_FD || (uint32_t)argument >= finished->argument_count)
            continue;
        const struct file_call call = {
            match->thread,    finished->start,   finished->end - finished->start,
            finished->result, match->event->cpu, operation};
        const struct inode_key key =
            evidence->direct.device && !is_copy ? evidence->direct : evidence->inodes[operation];
        add_call(calls, find_file(calls, &call, (int32_t)finished->arguments[argument], key),
                 &call);
    }
}

static struct evidence *evidence_of(void *calls, const struct event_match *match)
{
    return thread_entry(((struct file_calls *)calls)->evidence, match->thread,
                        sizeof(struct evidence));
}

static void note_path(void *data, const struct event_match *match)
{
    struct file_calls *calls = data;
    const char *path =
        analysis_intern_bytes(calls->analysis, field_text(match->event, match->fields[0]));

    /* The kernel does not wait for a page that is not in memory. */
    evidence_of(calls, match)->opened = *path && strcmp(path, "(fault)") != 0 ? path : NULL;
}

static void note_open(struct file_calls *calls, const struct event_match *match,
                      const struct syscall *finished)
{
    if (!finished) {
        if (match->fields[0])
            note_path(calls, match);
        return;
    }
    const char *path = g_steal_pointer(&evidence_of(calls, match)->opened);
    const int32_t fd = (int32_t)finished->result;

    if (fd < 0)
        return;
    descriptors_forget(calls->descriptors, match->thread, (uint32_t)fd, (uint32_t)fd,
                       finished->end);
    descriptors_find(calls->descriptors, match->thread, fd)->opened_as = path;
    calls->has_paths |= path != NULL;
}

/* A close counts at both of its ends, since another thread may get the descriptor between them. */
static void note_syscall(void *data, const struct event_match *match,
                         const struct syscall *finished)
{
    struct file_calls *calls = data;
    const struct syscall *call =
        finished ? finished : syscalls_current(calls->syscalls, match->event->pid);

    if (!call || !call->argument_count)
        return;
    const struct call_kind *kind = kind_of(calls, call->number);
    const uint32_t fd = (uint32_t)call->arguments[0];
    if (kind->effect == EFFECT_ACCESS && finished)
        add_access(calls, match, finished, kind);
    else if (kind->effect == EFFECT_ACCESS)
        *evidence_of(calls, match) = (struct evidence){0};
    else if (kind->effect == EFFECT_OPEN)
        note_open(calls, match, finished);
    else if (kind->effect == EFFECT_CLOSE)
        descriptors_forget(calls->descriptors, match->thread, fd, fd, match->event->time);
    else if (kind->effect == EFFECT_CLOSE_RANGE && !(call->arguments[2] & CLOSE_RANGE_CLOEXEC))
        descriptors_forget(calls->descriptors, match->thread, fd, (uint32_t)call->arguments[1],
                           match->event->time);
    else if (kind->effect == EFFECT_DUPLICATE && finished && finished->result >= 0)
        descriptors_duplicate(calls->descriptors, match->thread, (int32_t)fd,
                              (int32_t)finished->result, match->event->time);
}

/* The first is the call's own file; later ones may come from a fault on its buffer. */
static void note_inode(struct inode_key *known, const struct event_match *match)
{
    if (known->device && inode_key_is_unique(*known))
        return;
    const struct inode_key key = inode_key_of(match);
    if (!known->device || (inode_key_is_unique(key) && key.number == known->number))
        *known = key;
}

static void note_read(void *calls, const struct event_match *match)
{
    note_inode(&evidence_of(calls, match)->inodes[FILE_READ], match);
}

/* Before Linux 6.12, only a read that misses the cache has an event. But so has a filesystem's
 * read of its own blocks, through a device that is no disk. */
static void note_cache_miss(void *calls, const struct event_match *match)
{
    if (inode_key_is_unique(inode_key_of(match)))
        note_read(calls, match);
}

static void note_write(void *calls, const struct event_match *match)
{
    note_inode(&evidence_of(calls, match)->inodes[FILE_WRITE], match);
}

static void note_sync(void *calls, const struct event_match *match)
{
    note_inode(&evidence_of(calls, match)->inodes[FILE_SYNC], match);
}

static void note_direct(void *calls, const struct event_match *match)
{
    note_inode(&evidence_of(calls, match)->direct, match);
}

static void note_new_task(void *data, const struct event_match *match)
{
    struct file_calls *calls = data;
    struct thread *child = threads_find(calls->analysis->threads, match->event->task.pid);

    if (child->creator && child->identity.process == child->identity.id)
        descriptors_inherit(calls->descriptors, child);
}

/* The trace does not tell which descriptors close on exec, but the standard three do not. */
static void note_exec(void *data, const struct event_match *match)
{
    descriptors_forget(((struct file_calls *)data)->descriptors, match->thread, 3, UINT32_MAX,
                       match->event->time);
}

static void note_exit(void *data, const struct event_match *match)
{
    if (match->thread->identity.id == match->thread->identity.process)
        descriptors_end_process(((struct file_calls *)data)->descriptors, match->thread);
}

static void note_poll(struct file_calls *calls, const Pftrace__ProcessStats__OpenFiles *polled)
{
    struct thread *leader = threads_find(calls->analysis->threads, polled->pid);

    calls->has_paths = true;
    for (size_t i = 0; i < polled->n_files; i++) {
        struct open_file *file = descriptors_find_unchanged(calls->descriptors, leader,
                                                            polled->files[i]->fd, polled->since);

        if (!file || file->path || !polled->files[i]->path)
            continue;
        file->path = analysis_intern(calls->analysis, polled->files[i]->path);
        best_name(calls, file);
        release_waiting(calls, file);
    }
}

static void note_stats(void *calls, const struct trace_record *record)
{
    const Pftrace__ProcessStats *stats = record->stats->process_stats;

    for (size_t i = 0; stats && i < stats->n_open_files; i++)
        note_poll(calls, stats->open_files[i]);
}

static void note_gap(void *data, const struct trace_record *record)
{
    descriptors_close_all(((struct file_calls *)data)->descriptors, record->time);
}

static const struct subscription subscriptions[] = {
    {"*/sys_path_open* */sys_path_creat", "filename|pathname", note_path},
    {"filemap/mm_filemap_get_pages xfs/xfs_file_buffered_read btrfs/btrfs_get_extent", INODE_FIELDS,
     note_read},
    {"filemap/mm_filemap_add_to_page_cache", INODE_FIELDS, note_cache_miss},
    {"ext4/ext4_*write_begin xfs/xfs_file_buffered_write f2fs/f2fs_write_begin "
     "btrfs/btrfs_inode_mod_outstanding_extents",
     INODE_FIELDS, note_write},
    {"ext4/ext4_sync_file_enter xfs/xfs_file_fsync f2fs/f2fs_sync_file_enter btrfs/btrfs_sync_file",
     INODE_FIELDS, note_sync},
    {"iomap/iomap_dio_rw_begin", INODE_FIELDS, note_direct},
    {"task/task_newtask", "", note_new_task},
    {"sched/sched_process_exec", "", note_exec},
    {"sched/sched_process_exit", "", note_exit},
    {0},
};

struct file_calls *file_calls_new(Analysis *analysis, file_call_fn *take, void *data)
{
    struct file_calls *calls = g_new0(struct file_calls, 1);

    calls->analysis = analysis;
    calls->take = take;
    calls->data = data;
    calls->syscalls = analysis_on_calls(analysis, 3, note_syscall, calls);
    calls->descriptors = descriptors_new(analysis->threads, release_waiting, calls);
    calls->names = file_names_new(analysis);
    calls->evidence = g_array_new(false, true, sizeof(struct evidence));
    subscribe_all(analysis, subscriptions, calls);
    analysis_on_records(analysis, RECORD_STATS, note_stats, calls);
    analysis_on_gaps(analysis, note_gap, calls);
    return calls;
}

uint64_t file_calls_finish(struct file_calls *calls)
{
    descriptors_close_all(calls->descriptors, 0);
    return syscalls_dropped(calls->syscalls);
}

bool file_calls_have_names(const struct file_calls *calls)
{
    return calls->has_paths || file_names_has_paths(calls->names);
}

void file_calls_free(struct file_calls *calls)
{
    calls->take = NULL;
    descriptors_free(calls->descriptors);
    file_names_free(calls->names);
    g_array_unref(calls->evidence);
    g_free(calls);
}
