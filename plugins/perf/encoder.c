#include "perf/encoder.h"

#include "lib/lock.h"
#include "lib/recording_thread.h"
#include "perf/packets.h"

#include <probesd/topics.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    DEFAULT_QUEUE_KB = 16 << 10,
    COMMIT_PERIOD_US = 1000000,
    /* Reading a program's symbols takes tens of milliseconds, for which the workload must not be
     * shut out. Only a queue that is filling up gets the highest priority. */
    USUAL_PRIORITY = -5,
    URGENT_SHARE_OF_QUEUE = 4,
    LONGEST_TICK_NS = 10000000,
    MAX_REMEMBERED_READINGS = 1 << 16,
};

struct batch {
    GArray *records; /* NULL ends the thread */
    uint64_t ticket;
    size_t size;
};

struct cpu {
    uint64_t sampled_at;
    uint64_t throttled_at;
    uint64_t totals[1 + MAX_FOLLOWERS];
};

/* An event's counts at its last sample. */
struct reading {
    uint64_t key;
    uint64_t counts[1 + MAX_FOLLOWERS];
};

struct encoder {
    const struct settings *settings;
    struct probesd_source *source;
    const struct probesd_unwinder_service *unwinding;
    struct probesd_kernel_symbols *symbols;
    struct probesd_unwinder *unwinder;
    struct tasks *tasks;
    struct packets packets;
    GArray *cpus;
    GHashTable *readings;
    GArray *new_threads;
    pthread_mutex_t lock; /* of the queue */
    pthread_cond_t has_batch;
    GQueue queue;
    id_t thread_id; /* 0 until it runs */
    bool is_urgent;

    atomic_size_t queued_size;
    size_t max_queued_size;
    GThread *thread;
};

static struct cpu *cpu_of(struct encoder *encoder, const struct record *record)
{
    g_array_set_size(encoder->cpus, MAX(encoder->cpus->len, (guint)record->cpu + 1));
    return &g_array_index(encoder->cpus, struct cpu, record->cpu);
}

static bool is_kernel_frame_of(const struct probesd_frame *frame, const char *const *prefixes)
{
    for (; frame->kind == PROBESD_FRAME_KERNEL && frame->function && *prefixes; prefixes++)
        if (g_str_has_prefix(frame->function, *prefixes))
            return true;
    return false;
}

static bool is_scheduler(const struct probesd_frame *frame)
{
    return frame->kind == PROBESD_FRAME_KERNEL && (g_strcmp0(frame->function, "__schedule") == 0 ||
                                                   g_strcmp0(frame->function, "schedule") == 0);
}

static struct probesd_stack unwind(struct encoder *encoder, const struct task *task,
                                   const struct sample *sample)
{
    static const char *const tracing[] = {"perf_trace_", "__traceiter_", NULL};
    struct probesd_sample captured = sample->captured;

    if (!tasks_may_unwind(encoder->tasks, task, sample)) {
        captured.registers = NULL;
        captured.user_count = captured.stack_size = 0;
    }
    struct probesd_stack stack = *encoder->unwinding->unwind(encoder->unwinder, &captured);
    for (; stack.count > 1 && is_kernel_frame_of(stack.frames, tracing); stack.count--)
        stack.frames++;
    return stack;
}

/* Leaves only the handler's frames, if the stack is that of an interrupt. */
static bool cut_to_interrupt(struct probesd_stack *stack)
{
    static const char *const entries[] = {
        "common_interrupt", "sysvec_", "fred_sysvec_", "el1_interrupt",
        "el0_interrupt",    "el1_irq", "el0_irq",      NULL};

    for (uint32_t i = 0; i < stack->count; i++) {
        if (is_kernel_frame_of(&stack->frames[i], entries)) {
            *stack = (struct probesd_stack){.frames = stack->frames, .count = i + 1};
            return true;
        }
    }
    return false;
}

/* The kernel counts for each event, and for each thread that inherits one. Perfetto wants a total
 * for each CPU. */
static const uint64_t *add_counts(struct encoder *encoder, const struct record *record)
{
    const struct sample *sample = record->sample;
    const uint64_t key = sample->event_id << 32 | (sample->origin > 0 ? (uint32_t)record->tid : 0);
    struct reading *last = g_hash_table_lookup(encoder->readings, &key);
    uint64_t *totals = cpu_of(encoder, record)->totals;

    if (!last) {
        last = g_new0(struct reading, 1);
        last->key = key;
        g_hash_table_add(encoder->readings, last);
    }
    for (uint32_t i = 0; i < encoder->settings->counter_count; i++) {
        /* A count that has gone down is that of another thread with the same id. */
        totals[i] +=
            sample->counts[i] - (sample->counts[i] < last->counts[i] ? 0 : last->counts[i]);
        last->counts[i] = sample->counts[i];
    }
    return totals;
}

static gboolean is_of_gone_thread(void *reading, void *value G_GNUC_UNUSED,
                                  void *data G_GNUC_UNUSED)
{
    const pid_t tid = (pid_t)(uint32_t)((const struct reading *)reading)->key;

    return tid && kill(tid, 0) != 0 && errno == ESRCH;
}

static void publish(struct encoder *encoder, struct task *task)
{
    if (!task->is_published && task->tid > 0)
        g_array_append_val(encoder->new_threads, task->kernel_tid);
    task->is_published = true;
}

static void take_cpu_sample(struct encoder *encoder, struct task *task, const struct record *record)
{
    const struct settings *settings = encoder->settings;
    struct cpu *cpu = cpu_of(encoder, record);
    uint64_t cpu_time = settings->cpu_time;

    if (tasks_is_twin(task, STREAM_CPU, record->sample))
        return;
    /* The kernel finds the period for a frequency of cycles by trial, starting far too short. */
    if (settings->counters[0].counter == COUNTER_CPU_CYCLES)
        cpu_time = MIN(cpu_time, MAX(record->time - cpu->sampled_at, 1));
    cpu->sampled_at = record->time;

    const uint64_t *counts = record->sample->counts ? add_counts(encoder, record) : NULL;
    if (!tasks_is_in_scope(encoder->tasks, task))
        return;
    struct probesd_stack stack = unwind(encoder, task, record->sample);
    /* An idle CPU spends no time, except on interrupts. */
    if (!task->pid && cpu_time && !counts && !cut_to_interrupt(&stack))
        return;
    publish(encoder, task);
    packets_put_cpu_sample(&encoder->packets, task, record, &stack, counts, cpu_time);
}

static uint32_t first_user_frame(const struct probesd_stack *stack)
{
    uint32_t index = 0;

    while (index < stack->count && stack->frames[index].kind == PROBESD_FRAME_KERNEL)
        index++;
    return index;
}

/* Whether the user frames of a truncated stack are the innermost of a whole one. */
static bool is_start_of(const struct probesd_stack *cut, const struct probesd_stack *whole)
{
    uint32_t at = first_user_frame(whole);

    for (uint32_t i = first_user_frame(cut); i < cut->count; i++, at++)
        if (at == whole->count || cut->frames[i].digest != whole->frames[at].digest)
            return false;
    return true;
}

static void take_block_stack(struct encoder *encoder, struct task *task,
                             const struct sample *sample)
{
    const uint64_t *known = sample->captured.registers;
    struct probesd_stack stack = unwind(encoder, task, sample);

    /* /proc gives no frame pointer. In the same functions as last time, it is as far up the stack.
     */
    if (known && !known[FRAME_POINTER] && stack.is_truncated && task->frame_distance &&
        is_start_of(&stack, task->block_stack)) {
        uint64_t registers[MAX_REGISTERS];
        struct sample mended = *sample;

        mended.captured.registers = memcpy(registers, known, REGISTER_COUNT * sizeof *known);
        registers[FRAME_POINTER] = known[STACK_POINTER] + task->frame_distance;
        stack = unwind(encoder, task, &mended);
    } else {
        task->frame_distance =
            known && known[FRAME_POINTER] > known[STACK_POINTER] && !stack.is_truncated
                ? known[FRAME_POINTER] - known[STACK_POINTER]
                : 0;
    }
    /* /proc leaves these out, and a block looks the same whichever way it was sampled. */
    for (; stack.count > 1 && is_scheduler(stack.frames); stack.count--)
        stack.frames++;
    tasks_set_block_stack(encoder->tasks, task, &stack);
}

static void take_sample(struct encoder *encoder, const struct record *record)
{
    /* A thread that is being reaped has no ids any more. */
    if (record->tid < 0 || record->pid < 0)
        return;
    struct task *task = tasks_get(encoder->tasks, record->pid, record->tid);

    if (record->type == RECORD_CPU_SAMPLE) {
        take_cpu_sample(encoder, task, record);
        return;
    }
    if (record->type == RECORD_BLOCK_STACK) {
        take_block_stack(encoder, task, record->sample);
        return;
    }
    struct probesd_stack stack = unwind(encoder, task, record->sample);
    if (record->type == RECORD_WAKING) {
        const bool is_interrupt = cut_to_interrupt(&stack);

        if (!is_interrupt)
            publish(encoder, task);
        packets_put_waking(&encoder->packets, is_interrupt ? NULL : task, record, &stack);
    } else if (stack.count && !tasks_is_twin(task, STREAM_EVENTS, record->sample)) {
        packets_put_event(&encoder->packets, task, record, &stack);
    }
}

/* The kernel throttles an event until its next tick. */
static void take_unthrottle(struct encoder *encoder, const struct record *record)
{
    const uint64_t since = cpu_of(encoder, record)->throttled_at;
    const uint64_t period = encoder->settings->cpu_time;

    encoder->source->host->report_loss(
        encoder->source, since ? since : record->time, record->cpu,
        "throttled by kernel.perf_event_max_sample_rate",
        period ? MAX(MIN(record->time - since, LONGEST_TICK_NS) / period, 1) : 0);
}

static void take(struct encoder *encoder, const struct record *record)
{
    struct task *task;

    switch (record->type) {
    case RECORD_MAPPING:
        encoder->unwinding->add_mapping(encoder->unwinder, record->mapping);
        break;
    case RECORD_FORK:
    case RECORD_EXIT:
    case RECORD_COMM:
        tasks_note(encoder->tasks, record);
        break;
    case RECORD_LOST:
        encoder->unwinding->note_loss(encoder->unwinder);
        encoder->source->host->report_loss(
            encoder->source, record->time, record->cpu,
            record->lost.is_by_hotplug ? "CPU coming online" : "kernel buffer", record->lost.count);
        break;
    case RECORD_THROTTLE:
        cpu_of(encoder, record)->throttled_at = record->time;
        break;
    case RECORD_UNTHROTTLE:
        take_unthrottle(encoder, record);
        break;
    case RECORD_BLOCK:
        task = tasks_get(encoder->tasks, record->pid, record->tid);
        publish(encoder, task);
        packets_put_block(&encoder->packets, task, record);
        break;
    default:
        take_sample(encoder, record);
    }
}

static void take_batch(struct encoder *encoder, const struct batch *batch)
{
    const struct record *records = (const struct record *)batch->records->data;
    struct probesd_source *source = encoder->source;

    for (guint i = 0; i < batch->records->len; i++)
        if (records[i].type == RECORD_MAPPING)
            encoder->unwinding->prefetch(encoder->unwinder, records[i].mapping);
    for (guint i = 0; i < batch->records->len; i++) {
        take(encoder, &records[i]);
        record_clear(&records[i]);
    }
    g_array_unref(batch->records);
    atomic_fetch_sub(&encoder->queued_size, batch->size);
    if (g_hash_table_size(encoder->readings) > MAX_REMEMBERED_READINGS)
        g_hash_table_foreach_remove(encoder->readings, is_of_gone_thread, NULL);
    if (encoder->new_threads->len)
        source->host->publish(source, PROBESD_TOPIC_THREADS, encoder->new_threads->data,
                              encoder->new_threads->len * sizeof(int32_t));
    g_array_set_size(encoder->new_threads, 0);
}

/* Call with the lock. */
static void set_urgency(struct encoder *encoder, bool is_urgent)
{
    if (!encoder->thread_id || is_urgent == encoder->is_urgent)
        return;
    encoder->is_urgent = is_urgent;
    setpriority(PRIO_PROCESS, encoder->thread_id, is_urgent ? RECORDING_PRIORITY : USUAL_PRIORITY);
}

static void push_batch(struct encoder *encoder, struct batch batch)
{
    LOCK_IN_BLOCK(&encoder->lock);

    if (atomic_load(&encoder->queued_size) > encoder->max_queued_size / URGENT_SHARE_OF_QUEUE)
        set_urgency(encoder, true);

    g_queue_push_tail(&encoder->queue, g_memdup2(&batch, sizeof batch));
    pthread_cond_signal(&encoder->has_batch);
}

/* NULL if none has come within the commit period. */
static struct batch *pop_batch(struct encoder *encoder)
{
    const gint64 due = g_get_monotonic_time() + COMMIT_PERIOD_US;
    const struct timespec deadline = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000};
    LOCK_IN_BLOCK(&encoder->lock);

    if (!encoder->queue.length) {
        set_urgency(encoder, false);
        pthread_cond_clockwait(&encoder->has_batch, &encoder->lock, CLOCK_MONOTONIC, &deadline);
    }
    return g_queue_pop_head(&encoder->queue);
}

static void *run(void *data)
{
    struct encoder *encoder = data;
    gint64 committed_at = g_get_monotonic_time();

    become_recording_thread("probesd-unwind");
    pthread_mutex_lock(&encoder->lock);
    encoder->thread_id = (id_t)gettid();
    encoder->is_urgent = true;
    pthread_mutex_unlock(&encoder->lock);
    for (;;) {
        g_autofree struct batch *batch = pop_batch(encoder);
        const uint64_t ticket = batch ? batch->ticket : 0;

        if (batch && !batch->records)
            return NULL;
        if (batch)
            take_batch(encoder, batch);
        if (ticket || g_get_monotonic_time() - committed_at >= COMMIT_PERIOD_US) {
            packets_commit(&encoder->packets);
            committed_at = g_get_monotonic_time();
        }
        if (ticket)
            encoder->source->host->acknowledge(encoder->source, ticket);
    }
}

static void init_packets(struct packets *packets, const struct settings *settings)
{
    const bool is_used[STREAM_COUNT] = {[STREAM_CPU] = settings->samples_cpu,
                                        [STREAM_BLOCKS] = settings->off_cpu,
                                        [STREAM_WAKINGS] = settings->off_cpu,
                                        [STREAM_EVENTS] = settings->event_stacks};
    struct cpu_defaults cpu = {.period = settings->period,
                               .frequency = settings->frequency,
                               .cpu_time = settings->cpu_time,
                               .counter = settings->counters[0].counter,
                               .name_count = settings->counter_count};

    for (uint32_t i = 0; i < cpu.name_count; i++)
        cpu.names[i] = settings->counters[i].name;
    packets_init(packets, settings->source, &cpu, is_used);
}

struct encoder *encoder_new(const struct settings *settings)
{
    struct probesd_source *source = settings->source;
    const int64_t queue_kb = probesd_get_int(settings->config, "max_enqueued_footprint_kb");
    struct encoder *encoder = g_new(struct encoder, 1);
    const char *reason = NULL;

    *encoder = (struct encoder){
        .settings = settings,
        .source = source,
        .unwinding = probesd_unwinding(source),
        .cpus = g_array_new(false, true, sizeof(struct cpu)),
        .readings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .new_threads = g_array_new(false, false, sizeof(int32_t)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_batch = PTHREAD_COND_INITIALIZER,
        .max_queued_size = (size_t)(queue_kb ? queue_kb : DEFAULT_QUEUE_KB) * 1024};
    if (settings->kernel_frames || settings->off_cpu)
        encoder->symbols = probesd_kallsyms(source)->open(&reason);
    if (reason)
        probesd_log(source, PROBESD_LOG_WARNING, "kernel frames will have no names: kallsyms %s",
                    reason);
    g_assert(encoder->unwinding); /* every host that ships this plugin has the service */
    encoder->unwinder = encoder->unwinding->create(source, encoder->symbols);
    encoder->tasks = tasks_new(settings, encoder->unwinder);
    init_packets(&encoder->packets, settings);
    return encoder;
}

bool encoder_start(struct encoder *encoder, GError **error)
{
    encoder->thread = g_thread_try_new(NULL, run, encoder, error);
    return encoder->thread != NULL;
}

void encoder_free(struct encoder *encoder)
{
    if (encoder->thread) {
        push_batch(encoder, (struct batch){0});
        g_thread_join(encoder->thread);
    }
    tasks_free(encoder->tasks);
    encoder->unwinding->destroy(encoder->unwinder);
    probesd_kallsyms(encoder->source)->close(encoder->symbols);
    pthread_cond_destroy(&encoder->has_batch);
    pthread_mutex_destroy(&encoder->lock);
    g_array_unref(encoder->new_threads);
    g_hash_table_unref(encoder->readings);
    g_array_unref(encoder->cpus);
    g_free(encoder);
}

void encoder_submit(struct encoder *encoder, GArray *records, uint64_t ticket)
{
    struct batch batch = {records, ticket, records->len * sizeof(struct record)};

    for (guint i = 0; i < records->len; i++) {
        const struct record *record = &g_array_index(records, struct record, i);

        batch.size += record_has_sample(record) ? record->sample->size : 0;
    }
    atomic_fetch_add(&encoder->queued_size, batch.size);
    push_batch(encoder, batch);
}

bool encoder_is_full(const struct encoder *encoder)
{
    return atomic_load(&encoder->queued_size) > encoder->max_queued_size;
}
