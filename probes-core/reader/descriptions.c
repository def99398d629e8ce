#include "reader/descriptions.h"

#define LOSS_TRACK_NAME "Lost data"

enum {
    /* Of one id. They are searched one by one. */
    MAX_DESCRIPTIONS = 1024
};

struct rename {
    uint64_t time;
    const char *name;
};

static void free_thread(void *thread)
{
    g_clear_pointer(&((struct described_thread *)thread)->renames, g_array_unref);
    g_free(thread);
}

static void free_process(void *first)
{
    for (struct described_process *process = first, *later; process; process = later) {
        later = process->later;
        g_free(process);
    }
}

void descriptions_init(struct trace_facts *facts)
{
    facts->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    facts->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    facts->tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

void descriptions_clear(struct trace_facts *facts)
{
    g_hash_table_unref(facts->threads);
    g_hash_table_unref(facts->processes);
    g_hash_table_unref(facts->tracks);
}

static const char *keep(GStringChunk *strings, const char *text)
{
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static struct described_thread *describe_thread(struct trace_facts *facts, GStringChunk *strings,
                                                int32_t id, struct described_thread told)
{
    struct described_thread *thread = g_hash_table_lookup(facts->threads, GINT_TO_POINTER(id));

    if (!thread) {
        thread = g_new0(struct described_thread, 1);
        g_hash_table_insert(facts->threads, GINT_TO_POINTER(id), thread);
    }
    if (!thread->process)
        thread->process = told.process;
    if (told.name && (!thread->name || (thread->is_program_name && !told.is_program_name))) {
        thread->name = keep(strings, told.name);
        thread->is_program_name = told.is_program_name;
    }
    return thread;
}

/* How many of the thread's renames there have been by `time`. */
static guint count_renames(const GArray *renames, uint64_t time)
{
    guint count = renames ? renames->len : 0;

    while (count && g_array_index(renames, struct rename, count - 1).time > time)
        count--;
    return count;
}

static void rename_thread(struct trace_facts *facts, GStringChunk *strings, uint64_t time,
                          const Pftrace__TaskRename *told)
{
    const struct rename rename = {time, keep(strings, told->name)};
    struct described_thread *thread = describe_thread(
        facts, strings, (int32_t)told->tid, (struct described_thread){.name = told->name});
    const guint count = count_renames(thread->renames, time);

    if (!thread->renames)
        thread->renames = g_array_new(false, false, sizeof rename);
    if (thread->renames->len < MAX_DESCRIPTIONS &&
        (!count || g_array_index(thread->renames, struct rename, count - 1).name != rename.name))
        g_array_insert_val(thread->renames, count, rename);
}

const char *facts_thread_name(const struct trace_facts *facts, int32_t id, uint64_t time)
{
    const struct described_thread *thread =
        g_hash_table_lookup(facts->threads, GINT_TO_POINTER(id));

    if (!thread)
        return NULL;
    const guint count = count_renames(thread->renames, time);
    return count ? g_array_index(thread->renames, struct rename, count - 1).name : thread->name;
}

static const char *keep_cmdline(GStringChunk *strings, const Pftrace__ProcessTree__Process *process)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < process->n_cmdline; i++)
        g_string_append(i ? g_string_append_c(text, ' ') : text, process->cmdline[i]);
    return process->n_cmdline ? keep(strings, text->str) : NULL;
}

/* One that is written at an exec or a move to a cgroup does not repeat what stays as it was. */
static void inherit(struct described_process *process, const struct described_process *from)
{
    if (process->parent != from->parent || process->uid >= 0)
        return;
    process->uid = from->uid;
    if (!process->program) {
        process->program = from->program;
        process->cmdline = from->cmdline;
        process->is_kernel_thread = from->is_kernel_thread;
    }
    if (process->cgroup)
        return;
    process->cgroup = from->cgroup;
    process->quota_cgroup = from->quota_cgroup;
    process->cpu_quota_us = from->cpu_quota_us;
    process->cpu_period_us = from->cpu_period_us;
}

static void add_description(struct trace_facts *facts, int32_t id, struct described_process told)
{
    struct described_process *first = g_hash_table_lookup(facts->processes, GINT_TO_POINTER(id));
    struct described_process *before = NULL;
    unsigned count = 0;

    for (struct described_process *each = first; each; each = each->later, count++)
        if (each->time <= told.time)
            before = each;
    if (first)
        inherit(&told, before ? before : first);
    if (count == MAX_DESCRIPTIONS ||
        (before && before->cmdline == told.cmdline && before->parent == told.parent &&
         before->uid == told.uid && before->cgroup == told.cgroup &&
         before->cpu_quota_us == told.cpu_quota_us))
        return;
    told.later = before ? before->later : first;
    struct described_process *added = g_memdup2(&told, sizeof told);
    if (before) {
        before->later = added;
    } else {
        g_hash_table_steal(facts->processes, GINT_TO_POINTER(id));
        g_hash_table_insert(facts->processes, GINT_TO_POINTER(id), added);
    }
}

static void describe_process(struct trace_facts *facts, GStringChunk *strings, uint64_t time,
                             const Pftrace__ProcessTree__Process *process)
{
    const struct described_process told = {
        .time = time,
        .parent = process->ppid,
        .uid = process->has_uid ? process->uid : -1,
        .is_kernel_thread = process->is_kthread,
        .program = keep(strings, process->n_cmdline ? process->cmdline[0] : NULL),
        .cmdline = keep_cmdline(strings, process),
        .cgroup = keep(strings, process->cgroup),
        .quota_cgroup = keep(strings, process->quota_cgroup),
        .cpu_quota_us = process->cpu_quota_us,
        .cpu_period_us = process->cpu_period_us};
    const char *slash = told.program && !process->cmdline_is_comm && !process->is_kthread
                            ? strrchr(told.program, '/')
                            : NULL;

    describe_thread(
        facts, strings, process->pid,
        (struct described_thread){process->pid, slash ? slash + 1 : told.program, true, NULL});
    add_description(facts, process->pid, told);
}

const struct described_process *facts_process(const struct trace_facts *facts, int32_t id,
                                              uint64_t time)
{
    const struct described_process *process =
        g_hash_table_lookup(facts->processes, GINT_TO_POINTER(id));

    while (process && process->later && process->later->time <= time)
        process = process->later;
    return process;
}

static void describe_track(struct trace_facts *facts, GStringChunk *strings,
                           const Pftrace__TrackDescriptor *told)
{
    if (g_hash_table_contains(facts->tracks, &told->uuid))
        return;
    const struct track *parent =
        told->has_parent_uuid ? g_hash_table_lookup(facts->tracks, &told->parent_uuid) : NULL;
    struct track *track = g_new(struct track, 1);
    *track = (struct track){.uuid = told->uuid,
                            .index = FIRST_TRACK_INDEX + g_hash_table_size(facts->tracks),
                            .name = keep(strings, told->name ? told->name : ""),
                            .process = told->thread    ? told->thread->pid
                                       : told->process ? told->process->pid
                                       : parent        ? parent->process
                                                       : 0,
                            .thread = told->thread ? told->thread->tid
                                      : parent     ? parent->thread
                                                   : 0,
                            .has_losses = !parent && g_strcmp0(told->name, LOSS_TRACK_NAME) == 0};
    g_hash_table_insert(facts->tracks, &track->uuid, track);
}

void descriptions_learn(struct trace_facts *facts, GStringChunk *strings,
                        const Pftrace__Packet *packet)
{
    const Pftrace__ProcessTree *tree = packet->process_tree;

    for (size_t i = 0; tree && i < tree->n_processes; i++)
        describe_process(facts, strings, packet->timestamp, tree->processes[i]);
    for (size_t i = 0; tree && i < tree->n_threads; i++)
        describe_thread(facts, strings, tree->threads[i]->tid,
                        (struct described_thread){.process = tree->threads[i]->tgid,
                                                  .name = tree->threads[i]->name});
    if (packet->task_rename)
        rename_thread(facts, strings, packet->timestamp, packet->task_rename);
    if (packet->track_descriptor)
        describe_track(facts, strings, packet->track_descriptor);
}
