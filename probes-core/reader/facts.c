#include "reader/facts.h"

enum {
    SNAPSHOT_RAW_CLOCK = 5,
    SNAPSHOT_BOOT_CLOCK = 6,
    FTRACE_RAW_CLOCK = 4,
    PHASE_START = 1,
};

struct clock_reading {
    uint64_t raw;
    uint64_t boot;
};

struct kernel_losses {
    uint64_t before;
    uint64_t after;
};

void facts_init(struct trace_facts *facts)
{
    *facts = (struct trace_facts){
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .untimed_losses = g_array_new(false, false, sizeof(struct trace_loss)),
        .first_sample = NO_TIME,
        .strings = g_string_chunk_new(4096),
        .raw_clock_readings = g_array_new(false, false, sizeof(struct clock_reading)),
        .kernel_losses = g_array_new(false, true, sizeof(struct kernel_losses))};
}

void facts_clear(struct trace_facts *facts)
{
    g_hash_table_unref(facts->threads);
    g_hash_table_unref(facts->tracks);
    g_array_unref(facts->untimed_losses);
    g_string_chunk_free(facts->strings);
    g_array_unref(facts->raw_clock_readings);
    g_array_unref(facts->kernel_losses);
}

static const char *keep(struct trace_facts *facts, const char *text)
{
    return text ? g_string_chunk_insert_const(facts->strings, text) : NULL;
}

/* The first description holds, since the events tell of later changes. */
static void describe_thread(struct trace_facts *facts, int32_t id, struct described_thread told)
{
    struct described_thread *thread = g_hash_table_lookup(facts->threads, GINT_TO_POINTER(id));

    if (!thread) {
        thread = g_new0(struct described_thread, 1);
        g_hash_table_insert(facts->threads, GINT_TO_POINTER(id), thread);
    }
    if (!thread->process)
        thread->process = told.process;
    if (told.name && (!thread->name || (thread->is_program_name && !told.is_program_name))) {
        thread->name = keep(facts, told.name);
        thread->is_program_name = told.is_program_name;
    }
}

static void learn_threads(struct trace_facts *facts, const Pftrace__ProcessTree *tree)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Pftrace__ProcessTree__Process *process = tree->processes[i];
        const char *program = process->n_cmdline ? process->cmdline[0] : NULL;
        const char *slash = program && !process->cmdline_is_comm && !process->is_kthread
                                ? strrchr(program, '/')
                                : NULL;

        describe_thread(facts, process->pid,
                        (struct described_thread){process->pid, slash ? slash + 1 : program, true});
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Pftrace__ProcessTree__Thread *thread = tree->threads[i];

        describe_thread(facts, thread->tid,
                        (struct described_thread){thread->tgid, thread->name, false});
    }
}

static void learn_track(struct trace_facts *facts, const Pftrace__TrackDescriptor *descriptor)
{
    if (g_hash_table_contains(facts->tracks, &descriptor->uuid))
        return;
    struct track *track = g_new(struct track, 1);
    *track = (struct track){.uuid = descriptor->uuid,
                            .index = FIRST_TRACK_INDEX + g_hash_table_size(facts->tracks),
                            .name = keep(facts, descriptor->name ? descriptor->name : ""),
                            .has_losses = g_strcmp0(descriptor->name, LOSS_TRACK_NAME) == 0};
    facts->has_loss_marks |= track->has_losses;
    g_hash_table_insert(facts->tracks, &track->uuid, track);
}

static void learn_clocks(struct trace_facts *facts, const Pftrace__ClockSnapshot *snapshot)
{
    struct clock_reading reading = {0};

    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        if (snapshot->clocks[i]->clock_id == SNAPSHOT_RAW_CLOCK)
            reading.raw = snapshot->clocks[i]->timestamp;
        else if (snapshot->clocks[i]->clock_id == SNAPSHOT_BOOT_CLOCK)
            reading.boot = snapshot->clocks[i]->timestamp;
    }
    if (reading.raw && reading.boot)
        g_array_append_val(facts->raw_clock_readings, reading);
}

static void learn_kernel_losses(struct trace_facts *facts, const Pftrace__FtraceStats *stats)
{
    facts->keeps_history |= stats->preserve_ftrace_buffer != 0;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) {
        const Pftrace__FtraceStats__Cpu *cpu = stats->cpu_stats[i];

        if (cpu->cpu >= MAX_CPUS)
            continue;
        if (cpu->cpu >= facts->kernel_losses->len)
            g_array_set_size(facts->kernel_losses, (guint)cpu->cpu + 1);
        struct kernel_losses *losses =
            &g_array_index(facts->kernel_losses, struct kernel_losses, cpu->cpu);
        *(stats->phase == PHASE_START ? &losses->before : &losses->after) =
            cpu->overrun + cpu->commit_overrun + cpu->dropped_events;
    }
}

static void learn_writer_losses(struct trace_facts *facts, const Pftrace__TraceStats *stats)
{
    facts->writer_losses = 0;
    for (size_t i = 0; i < stats->n_buffer_stats; i++)
        facts->writer_losses += stats->buffer_stats[i]->trace_writer_packet_loss +
                                stats->buffer_stats[i]->chunks_discarded;
}

bool facts_learn(struct trace_facts *facts, const struct packet *packet)
{
    if (packet->has_samples && packet->time) {
        facts->first_sample = MIN(facts->first_sample, packet->time);
        facts->last_sample = MAX(facts->last_sample, packet->time);
    }
    if (!packet->has_facts)
        return true;
    const size_t size = wire_size(packet->whole);
    Pftrace__Packet *told =
        size <= LARGEST_DESCRIPTION ? pftrace__packet__unpack(NULL, size, packet->whole.at) : NULL;
    if (!told)
        return false;
    if (told->system_info && told->system_info->utsname && !facts->kernel_release) {
        facts->kernel_release = keep(facts, told->system_info->utsname->release);
        facts->machine = keep(facts, told->system_info->utsname->machine);
    }
    if (told->service_event && told->service_event->tracing_started && !facts->started_at)
        facts->started_at = packet->time;
    if (told->process_tree)
        learn_threads(facts, told->process_tree);
    if (told->task_rename)
        describe_thread(facts, (int32_t)told->task_rename->tid,
                        (struct described_thread){.name = told->task_rename->name});
    if (told->track_descriptor)
        learn_track(facts, told->track_descriptor);
    if (told->clock_snapshot)
        learn_clocks(facts, told->clock_snapshot);
    if (told->ftrace_stats)
        learn_kernel_losses(facts, told->ftrace_stats);
    if (told->trace_stats)
        learn_writer_losses(facts, told->trace_stats);
    pftrace__packet__free_unpacked(told, NULL);
    return true;
}

static int compare_readings(const void *left, const void *right)
{
    const uint64_t first = ((const struct clock_reading *)left)->raw;
    const uint64_t second = ((const struct clock_reading *)right)->raw;

    return (first > second) - (first < second);
}

void facts_finish(struct trace_facts *facts)
{
    g_array_sort(facts->raw_clock_readings, compare_readings);
    if (facts->keeps_history)
        facts->started_at = 0;
    if (facts->has_loss_marks)
        return;
    for (guint cpu = 0; cpu < facts->kernel_losses->len; cpu++) {
        const struct kernel_losses *losses =
            &g_array_index(facts->kernel_losses, struct kernel_losses, cpu);
        const struct trace_loss loss = {NO_TIME, "linux.ftrace", "kernel buffer", (int32_t)cpu,
                                        losses->after - losses->before};

        if (losses->after > losses->before)
            g_array_append_val(facts->untimed_losses, loss);
    }
    /* These count packets and chunks, which hold any number of events. */
    if (facts->writer_losses || facts->dropped_runs)
        g_array_append_vals(facts->untimed_losses,
                            &(struct trace_loss){NO_TIME, "", "trace buffer", -1, 0}, 1);
}

uint64_t facts_clock_shift(const struct trace_facts *facts, const struct ftrace_clock *clock,
                           uint64_t time)
{
    const struct clock_reading *readings = (void *)facts->raw_clock_readings->data;
    guint low = 0;

    if (clock->id && clock->has_pair)
        return clock->boot_time - clock->ftrace_time;
    if (clock->id != FTRACE_RAW_CLOCK || !facts->raw_clock_readings->len)
        return 0;
    for (guint high = facts->raw_clock_readings->len; high - low > 1;) {
        const guint middle = (low + high) / 2;

        *(readings[middle].raw <= time ? &low : &high) = middle;
    }
    return readings[low].boot - readings[low].raw;
}
