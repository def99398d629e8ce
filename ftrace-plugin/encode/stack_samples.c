#include "encode/stack_samples.h"

#include "trace_fields.h"

enum {
    SAMPLE_ROOM = 192,
};

struct stack_samples stack_samples_new(struct probesd_source *source)
{
    return (struct stack_samples){probesd_stacks(source), source->host->new_writer(source), 0};
}

static void put_defaults(struct probesd_writer *writer)
{
    uint8_t *defaults = probesd_begin_nested(writer, PACKET_DEFAULTS);
    uint8_t *samples = probesd_begin_nested(writer, PACKET_DEFAULTS_STACK_SAMPLE_DEFAULTS);

    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_SOURCE, "linux.ftrace");
    uint8_t *counter = probesd_begin_nested(writer, STACK_SAMPLE_DEFAULTS_PRIMARY_DESCRIPTOR);
    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_COUNTER_NAME, "kernel stacks");
    probesd_put_string(writer, STACK_SAMPLE_DEFAULTS_COUNTER_UNIT_STR, "events");
    probesd_end_nested(writer, counter);
    probesd_end_nested(writer, samples);
    probesd_end_nested(writer, defaults);
}

void stack_samples_add(struct stack_samples *samples, uint64_t boot_time, uint32_t tid,
                       const struct probesd_stack *stack)
{
    struct probesd_writer *writer = samples->writer;
    const uint64_t id = samples->service->begin_packet(writer, SAMPLE_ROOM, stack);

    if (writer->cursor && samples->epoch != writer->epoch) {
        samples->epoch = writer->epoch;
        put_defaults(writer);
    }
    probesd_put_uint(writer, PACKET_TIMESTAMP, boot_time);
    uint8_t *sample = probesd_begin_nested(writer, PACKET_STACK_SAMPLE);
    uint8_t *task = probesd_begin_nested(writer, STACK_SAMPLE_TASK_CONTEXT);
    probesd_put_uint(writer, STACK_SAMPLE_TASK_TID, tid);
    probesd_end_nested(writer, task);
    probesd_put_uint(writer, STACK_SAMPLE_CALLSTACK_IID, id);
    probesd_put_uint(writer, STACK_SAMPLE_PRIMARY_WEIGHT, 1);
    probesd_end_nested(writer, sample);
    probesd_end_packet(writer);
    /* The bundle has counted the event. */
    probesd_count_events(writer, 0, boot_time);
}
