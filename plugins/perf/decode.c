#include "perf/decode.h"

/* COMMON_SAMPLE_TYPE, as a sample begins and as any other record ends. */
struct sample_start {
    struct perf_event_header header;
    uint64_t id;
    int32_t pid, tid;
    uint64_t time;
    uint64_t rest[];
};

struct record_end {
    int32_t pid, tid;
    uint64_t time;
    uint64_t id;
};

struct mmap2_record {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t start, length, file_offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

struct task_record {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
    struct perf_event_header header;
    int32_t pid, tid;
    char name[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static const struct record_end *end_of(const struct perf_event_header *header)
{
    return (const struct record_end *)((const uint8_t *)header + header->size) - 1;
}

uint64_t decode_time(const struct perf_event_header *header)
{
    return header->type == PERF_RECORD_SAMPLE ? ((const struct sample_start *)header)->time
                                              : end_of(header)->time;
}

static const void *append(uint8_t **cursor, const void *bytes, size_t size)
{
    if (!size)
        return NULL;
    *cursor += size;
    return memcpy(*cursor - size, bytes, size);
}

struct sample *sample_new(const struct probesd_sample *captured, const uint64_t *counts,
                          size_t count_count)
{
    const size_t word = sizeof(uint64_t);
    const size_t registers = captured->registers ? REGISTER_COUNT : 0;
    const size_t size =
        sizeof(struct sample) + captured->stack_size +
        word * (count_count + captured->kernel_count + captured->user_count + registers);
    struct sample *sample = g_malloc(size);
    struct probesd_sample *copy = &sample->captured;
    uint8_t *cursor = (uint8_t *)sample->data;

    *sample = (struct sample){.size = size, .captured = *captured};
    copy->size = sizeof *copy;
    sample->counts = append(&cursor, counts, word * count_count);
    copy->kernel_addresses =
        append(&cursor, captured->kernel_addresses, word * captured->kernel_count);
    copy->user_addresses = append(&cursor, captured->user_addresses, word * captured->user_count);
    copy->registers = append(&cursor, captured->registers, word * registers);
    copy->stack = append(&cursor, captured->stack, captured->stack_size);
    return sample;
}

/* Each part of a call chain begins with a mark. */
static void split_callchain(const uint64_t *chain, uint64_t length, struct probesd_sample *captured)
{
    for (uint64_t begin = 0, end; begin < length; begin = end) {
        for (end = begin + 1; end < length && chain[end] < (uint64_t)PERF_CONTEXT_MAX;)
            end++;
        if (chain[begin] == (uint64_t)PERF_CONTEXT_KERNEL) {
            captured->kernel_addresses = &chain[begin + 1];
            captured->kernel_count = end - begin - 1;
        } else if (chain[begin] == (uint64_t)PERF_CONTEXT_USER) {
            captured->user_addresses = &chain[begin + 1];
            captured->user_count = end - begin - 1;
        }
    }
}

static void read_user_state(const uint64_t *at, struct probesd_sample *captured)
{
    const uint64_t abi = *at++;

    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    captured->registers = at;
    at += REGISTER_COUNT;
    const uint64_t room = *at++;
    captured->stack = at;
    captured->stack_size = room ? at[room / sizeof *at] : 0;
}

static bool decode_sample(const struct events *events, const struct sample_start *start,
                          struct record *record)
{
    struct event *event = events_find(events, start->id);

    if (!event)
        return false;
    const struct event_spec *spec = &event->set->spec;
    const uint64_t parts = spec->attr.sample_type;
    const uint64_t *at = start->rest + (parts & PERF_SAMPLE_PERIOD ? 1 : 0);
    const size_t count_count = parts & PERF_SAMPLE_READ ? *at++ : 0;
    const uint64_t *counts = at;
    struct probesd_sample captured = {.pid = start->pid};
    uint32_t field = 0;

    at += count_count;
    if (parts & PERF_SAMPLE_CALLCHAIN) {
        split_callchain(at + 1, *at, &captured);
        at += 1 + *at;
    }
    if (parts & PERF_SAMPLE_RAW) {
        const uint32_t *size = (const uint32_t *)at;

        if (spec->field_offset + sizeof field <= *size)
            memcpy(&field, (const uint8_t *)(size + 1) + spec->field_offset, sizeof field);
        at += (sizeof *size + *size) / sizeof *at;
    }
    if (parts & PERF_SAMPLE_REGS_USER)
        read_user_state(at, &captured);

    struct sample *sample = sample_new(&captured, counts, count_count);
    sample->event = spec->name;
    sample->event_id = event->id;
    sample->origin = event->origin;
    sample->field = field;
    sample->is_in_kernel =
        (start->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    event->credit -= spec->is_rationed;
    *record =
        (struct record){.type = spec->type, .pid = start->pid, .tid = start->tid, .sample = sample};
    return true;
}

static struct probesd_mapping *decode_mapping(const struct mmap2_record *record)
{
    const size_t path_size = strlen(record->path) + 1;
    struct probesd_mapping *mapping = g_malloc(sizeof *mapping + path_size);

    *mapping = (struct probesd_mapping){.size = sizeof *mapping,
                                        .pid = record->pid,
                                        .start = record->start,
                                        .length = record->length,
                                        .file_offset = record->file_offset,
                                        .device_major = record->major,
                                        .device_minor = record->minor,
                                        .inode = record->inode,
                                        .inode_generation = record->inode_generation,
                                        .path = memcpy(mapping + 1, record->path, path_size)};
    return mapping;
}

bool decode_record(const struct events *events, const struct perf_event_header *header,
                   struct record *record)
{
    const struct task_record *task = (const struct task_record *)header;
    const struct comm_record *comm = (const struct comm_record *)header;

    if (header->type == PERF_RECORD_SAMPLE)
        return decode_sample(events, (const struct sample_start *)header, record);
    *record = (struct record){.pid = end_of(header)->pid, .tid = end_of(header)->tid};
    switch (header->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->type = header->misc & PERF_RECORD_MISC_SWITCH_OUT ? RECORD_SLEEP : RECORD_RESUME;
        return record->tid > 0 && !(header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    case PERF_RECORD_MMAP2:
        record->type = RECORD_MAPPING;
        record->mapping = decode_mapping((const struct mmap2_record *)header);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        *record =
            (struct record){.type = header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT,
                            .pid = task->pid,
                            .tid = task->tid,
                            .parent = {task->parent_pid, task->parent_tid}};
        return true;
    case PERF_RECORD_COMM:
        *record = (struct record){.type = RECORD_COMM,
                                  .pid = comm->pid,
                                  .tid = comm->tid,
                                  .comm.is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC};
        g_strlcpy(record->comm.name, comm->name, sizeof record->comm.name);
        return true;
    case PERF_RECORD_LOST:
        record->type = RECORD_LOST;
        record->lost.count = ((const struct lost_record *)header)->count;
        return true;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        record->type = header->type == PERF_RECORD_THROTTLE ? RECORD_THROTTLE : RECORD_UNTHROTTLE;
        return true;
    default:
        return false;
    }
}
