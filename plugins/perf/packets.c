#include "perf/packets.h"

#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "trace_fields.h"

enum {
    /* For all but names. */
    PACKET_ROOM = 1024
};

static const struct {
    const char *source;
    const char *weight;
    const char *unit; /* not Perfetto's "ns", which would count these among the CPU samples */
} descriptions[STREAM_COUNT] = {
    [STREAM_BLOCKS] = {"off-cpu", "Off-CPU time", "ns off CPU"},
    [STREAM_WAKINGS] = {"wakers", "Blocked time of the woken", "ns off CPU"},
    [STREAM_EVENTS] = {"events", "Events", "events"},
};

void packets_init(struct packets *packets, struct probesd_source *source,
                  const struct cpu_defaults *cpu, const bool is_used[STREAM_COUNT])
{
    *packets = (struct packets){.source = source, .cpu = *cpu, .stacks = probesd_stacks(source)};
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (is_used[stream])
            packets->writers[stream] = source->host->new_writer(source);
}

void packets_commit(const struct packets *packets)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (packets->writers[stream])
            packets->source->host->commit(packets->writers[stream]);
}

static void put_unless_zero(struct probesd_writer *writer, uint32_t field, uint64_t value)
{
    if (value)
        probesd_put_uint(writer, field, value);
}

static void put_cpu_defaults(struct probesd_writer *writer, const struct cpu_defaults *cpu)
{
    uint8_t *defaults = probesd_begin_nested(writer, PACKET_DEFAULTS_PERF_SAMPLE_DEFAULTS);
    uint8_t *timebase = probesd_begin_nested(writer, PERF_SAMPLE_DEFAULTS_TIMEBASE);

    put_unless_zero(writer, PERF_SAMPLE_DEFAULTS_TIMEBASE_PERIOD, cpu->period);
    put_unless_zero(writer, PERF_SAMPLE_DEFAULTS_TIMEBASE_FREQUENCY, cpu->frequency);
    put_unless_zero(writer, PERF_SAMPLE_DEFAULTS_TIMEBASE_COUNTER, cpu->counter);
    probesd_put_string(writer, PERF_SAMPLE_DEFAULTS_TIMEBASE_NAME, cpu->names[0]);
    probesd_end_nested(writer, timebase);
    for (uint32_t i = 1; i < cpu->name_count; i++) {
        uint8_t *follower = probesd_begin_nested(writer, PERF_SAMPLE_DEFAULTS_FOLLOWERS);

        probesd_put_string(writer, PERF_SAMPLE_DEFAULTS_FOLLOWER_NAME, cpu->names[i]);
        probesd_end_nested(writer, follower);
    }
    put_unless_zero(writer, PERF_SAMPLE_DEFAULTS_CPU_TIME, cpu->cpu_time);
    probesd_end_nested(writer, defaults);
}

static void put_stack_defaults(struct probesd_writer *writer, enum stream stream)
{
    uint8_t *defaults = probesd_begin_nested(writer, PACKET_DEFAULTS_STACK_SAMPLE_DEFAULTS);

    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_SOURCE, descriptions[stream].source);
    uint8_t *weight = probesd_begin_nested(writer, STACK_SAMPLE_DEFAULTS_PRIMARY_DESCRIPTOR);
    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_COUNTER_NAME, descriptions[stream].weight);
    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_COUNTER_UNIT_STR, descriptions[stream].unit);
    probesd_end_nested(writer, weight);
    probesd_end_nested(writer, defaults);
}

static void put_name(struct probesd_writer *writer, enum stream stream, struct task *task,
                     uint64_t time)
{
    if (!task || !*task->name || (writer->epoch && task->named_in[stream] == writer->epoch))
        return;
    uint8_t *rename = begin_payload(writer, PACKET_ROOM, time, PACKET_TASK_RENAME);

    probesd_put_int(writer, TASK_RENAME_TID, task->kernel_tid);
    put_text(writer, TASK_RENAME_NAME, task->name, strlen(task->name));
    end_payload(writer, rename);
    task->named_in[stream] = writer->epoch;
}

/* An open sample. */
struct draft {
    struct probesd_writer *writer;
    enum stream stream;
    struct task *task;
    uint64_t time;
    uint8_t *payload;
};

static struct draft begin_sample(struct packets *packets, enum stream stream, struct task *task,
                                 uint64_t time, const struct probesd_stack *stack)
{
    const struct cpu_defaults *cpu = &packets->cpu;
    struct probesd_writer *writer = packets->writers[stream];
    const bool is_cpu = stream == STREAM_CPU;
    size_t room = PACKET_ROOM;

    for (uint32_t i = 0; i < cpu->name_count; i++)
        room += strlen(cpu->names[i]);
    put_name(writer, stream, task, time);
    const uint64_t callstack =
        packets->stacks->begin_packet(writer, room, stack ? stack : &(struct probesd_stack){0});

    probesd_put_uint(writer, PACKET_TIMESTAMP, time);
    if (writer->cursor && packets->epochs[stream] != writer->epoch) {
        uint8_t *defaults = probesd_begin_nested(writer, PACKET_DEFAULTS);

        if (is_cpu)
            put_cpu_defaults(writer, cpu);
        else
            put_stack_defaults(writer, stream);
        probesd_end_nested(writer, defaults);
        packets->epochs[stream] = writer->epoch;
    }
    uint8_t *payload =
        probesd_begin_nested(writer, is_cpu ? PACKET_PERF_SAMPLE : PACKET_STACK_SAMPLE);
    put_unless_zero(writer, is_cpu ? PERF_SAMPLE_CALLSTACK_IID : STACK_SAMPLE_CALLSTACK_IID,
                    callstack);
    return (struct draft){writer, stream, task, time, payload};
}

static void end_sample(struct draft draft)
{
    probesd_end_nested(draft.writer, draft.payload);
    if (probesd_end_packet(draft.writer))
        probesd_count_events(draft.writer, 1, draft.time);
    /* In case the sample began a new epoch. */
    put_name(draft.writer, draft.stream, draft.task, draft.time);
}

void packets_put_cpu_sample(struct packets *packets, struct task *task, const struct record *record,
                            const struct probesd_stack *stack, const uint64_t *counts,
                            uint64_t cpu_time)
{
    const struct draft draft = begin_sample(packets, STREAM_CPU, task, record->time, stack);
    struct probesd_writer *writer = draft.writer;

    probesd_put_int(writer, PERF_SAMPLE_CPU, record->cpu);
    probesd_put_int(writer, PERF_SAMPLE_PID, task->kernel_pid);
    probesd_put_int(writer, PERF_SAMPLE_TID, task->kernel_tid);
    /* A stack tells the mode, in no more bytes. */
    if (!stack || !stack->count)
        probesd_put_uint(writer, PERF_SAMPLE_CPU_MODE,
                         record->sample->is_in_kernel ? PERF_SAMPLE_MODE_KERNEL
                                                      : PERF_SAMPLE_MODE_USER);
    for (uint32_t i = 0; counts && i < packets->cpu.name_count; i++)
        probesd_put_uint(writer, i ? PERF_SAMPLE_FOLLOWER_COUNTS : PERF_SAMPLE_TIMEBASE_COUNT,
                         counts[i]);
    if (cpu_time != packets->cpu.cpu_time)
        probesd_put_uint(writer, PERF_SAMPLE_CPU_TIME, cpu_time);
    end_sample(draft);
}

static struct draft begin_stack_sample(struct packets *packets, enum stream stream,
                                       struct task *task, uint64_t time,
                                       const struct probesd_stack *stack, uint64_t weight)
{
    const struct draft draft = begin_sample(packets, stream, task, time, stack);
    uint8_t *context = probesd_begin_nested(draft.writer, STACK_SAMPLE_TASK_CONTEXT);

    probesd_put_int(draft.writer, STACK_SAMPLE_TASK_PID, task ? task->kernel_pid : 0);
    probesd_put_int(draft.writer, STACK_SAMPLE_TASK_TID, task ? task->kernel_tid : 0);
    probesd_end_nested(draft.writer, context);
    probesd_put_uint(draft.writer, STACK_SAMPLE_PRIMARY_WEIGHT, weight);
    return draft;
}

void packets_put_block(struct packets *packets, struct task *task, const struct record *record)
{
    const struct block *block = &record->block;
    const struct draft draft =
        begin_stack_sample(packets, STREAM_BLOCKS, task, record->time,
                           block->has_stack ? task->block_stack : NULL, block->weight);
    struct probesd_writer *writer = draft.writer;
    uint8_t *details = probesd_begin_nested(writer, STACK_SAMPLE_BLOCK);

    put_unless_zero(writer, STACK_SAMPLE_BLOCK_AGE, block->age);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_DURATION, block->duration);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_STATE, (uint8_t)block->state);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_BEGAN_EARLIER, block->began_earlier);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_IS_UNFINISHED, block->is_unfinished);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_HAS_WAKING, block->has_waking);
    put_unless_zero(writer, STACK_SAMPLE_BLOCK_LEFT_OUT, block->left_out);
    probesd_end_nested(writer, details);
    end_sample(draft);
}

void packets_put_waking(struct packets *packets, struct task *task, const struct record *record,
                        const struct probesd_stack *stack)
{
    const struct draft draft = begin_stack_sample(packets, STREAM_WAKINGS, task, record->time,
                                                  stack, record->sample->weight);
    uint8_t *details = probesd_begin_nested(draft.writer, STACK_SAMPLE_WAKING);

    probesd_put_uint(draft.writer, STACK_SAMPLE_WAKING_WAKEE_TID, record->sample->field);
    put_unless_zero(draft.writer, STACK_SAMPLE_WAKING_IN_INTERRUPT, !task);
    probesd_end_nested(draft.writer, details);
    end_sample(draft);
}

void packets_put_event(struct packets *packets, struct task *task, const struct record *record,
                       const struct probesd_stack *stack)
{
    const struct draft draft =
        begin_stack_sample(packets, STREAM_EVENTS, task, record->time, stack, 1);

    probesd_put_string(draft.writer, STACK_SAMPLE_EVENT, record->sample->event);
    end_sample(draft);
}
