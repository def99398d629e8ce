#include "perf/sampling.h"

#include "lib/cpus.h"
#include "perf/tracepoint.h"

enum {
    /* The kernel gives a sample room for the whole copy of the stack, however little it fills. */
    LARGEST_STACK_COPY = 65528,
    TRACEPOINT_STACK_COPY = 32 << 10,
    SMALLEST_STACK_COPY = 16 << 10,
    SAMPLES_PER_RING = 64,
    SMALLEST_RING = 1 << 20,
    LARGEST_RING = 8 << 20,
    ALL_RINGS = 32 << 20,
    /* A ring holds the samples of this fraction of a second. */
    RING_FILLS_PER_SECOND = 8,
};

static size_t choose_ring_size(const struct settings *settings)
{
    const size_t asked = (size_t)probesd_get_int(settings->config, "ring_buffer_pages") * 4096;
    g_autoptr(GArray) present = cpus_present();
    uint64_t wanted = LARGEST_RING;
    size_t size = SMALLEST_RING;

    if (asked)
        return perf_buffer_size(asked);
    if (settings->frequency && !settings->off_cpu && !settings->event_stacks)
        wanted = settings->user_frames == UNWIND_DWARF
                     ? MAX(settings->frequency / RING_FILLS_PER_SECOND, SAMPLES_PER_RING) *
                           MAX_RECORD_SIZE
                     : SMALLEST_RING;
    while (size < MIN(wanted, LARGEST_RING) && 2 * size * present->len <= ALL_RINGS)
        size *= 2;
    return size;
}

static void ask_for_stack(struct perf_event_attr *attr, const struct events *events,
                          bool has_kernel_frames, enum user_frames user_frames, size_t largest_copy)
{
    const size_t ring_size = g_array_index(events_rings(events), struct ring_buffer, 0).buffer.size;

    /* Beside the copy, the kernel's walk by frame pointer serves 32-bit and very deep stacks. */
    attr->exclude_callchain_kernel = !has_kernel_frames;
    attr->exclude_callchain_user = user_frames == UNWIND_SKIP;
    if (has_kernel_frames || user_frames != UNWIND_SKIP)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (user_frames == UNWIND_DWARF && PROBESD_UNWIND_REGISTERS != 0) {
        const size_t copy = CLAMP(ring_size / SAMPLES_PER_RING, SMALLEST_STACK_COPY, largest_copy);

        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = PROBESD_UNWIND_REGISTERS;
        attr->sample_stack_user = (uint32_t)MIN(copy, ring_size / 8);
    }
}

struct event_spec sampling_tracepoint(const struct events *events, const char *name, uint64_t id,
                                      bool has_kernel_frames)
{
    /* With the period in it, a hit that counts for many makes one sample. */
    struct event_spec spec = {.name = name,
                              .attr = {.type = PERF_TYPE_TRACEPOINT,
                                       .config = id,
                                       .sample_period = 1,
                                       .sample_type = PERF_SAMPLE_PERIOD}};

    ask_for_stack(&spec.attr, events, has_kernel_frames, UNWIND_DWARF, TRACEPOINT_STACK_COPY);
    return spec;
}

static bool add_cpu_samples(struct events *events, const struct settings *settings, GError **error)
{
    const struct counter_spec *timebase = &settings->counters[0];
    struct event_spec spec = {.name = timebase->name,
                              .attr = timebase->attr,
                              .scope = SCOPE_SESSION,
                              .type = RECORD_CPU_SAMPLE,
                              .filter = timebase->filter,
                              .followers = timebase + 1,
                              .follower_count = settings->counter_count - 1};

    spec.attr.freq = settings->frequency != 0;
    spec.attr.sample_period = settings->frequency ? settings->frequency : settings->period;
    if (settings->has_counts) {
        spec.attr.sample_type |= PERF_SAMPLE_READ;
        spec.attr.read_format = PERF_FORMAT_GROUP;
    }
    ask_for_stack(&spec.attr, events, settings->kernel_frames, settings->user_frames,
                  LARGEST_STACK_COPY);
    return events_add(events, &spec, error) != NULL;
}

/* A waker may be any process, and one that joins a cgroup has made its mappings outside. */
static bool add_process_records(struct events *events, const struct settings *settings,
                                GError **error)
{
    const struct event_spec spec = {
        .name = "mappings",
        .attr = {.type = PERF_TYPE_SOFTWARE,
                 .config = PERF_COUNT_SW_DUMMY,
                 .exclude_kernel = true,
                 .mmap = true,
                 .mmap2 = true,
                 .comm = true,
                 .comm_exec = true,
                 .task = true},
        .scope = settings->off_cpu || settings->cgroups->len ? SCOPE_MACHINE : SCOPE_THREADS};

    return events_add(events, &spec, error) != NULL;
}

struct events *sampling_open(const struct settings *settings, GError **error)
{
    struct events *events = events_new(settings, choose_ring_size(settings), error);

    if (events && (!add_process_records(events, settings, error) ||
                   (settings->samples_cpu && !add_cpu_samples(events, settings, error))))
        g_clear_pointer(&events, events_free);
    return events;
}

bool sampling_add_switches(struct events *events, struct event_spec *leaving,
                           struct event_spec *waking, GError **error)
{
    const struct event_spec switch_records = {
        .name = "context switches",
        .attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .context_switch = true},
        .scope = SCOPE_THREADS};
    struct tracepoint sched_switch;
    struct tracepoint sched_waking;

    if (!tracepoint_find("sched/sched_switch", "prev_state", &sched_switch, error) ||
        !tracepoint_find("sched/sched_waking", "pid", &sched_waking, error))
        return false;
    /* These are for all threads: a waker may be any, and inherited events cannot be refiltered. */
    *leaving = sampling_tracepoint(events, "sched_switch", sched_switch.id, true);
    leaving->attr.sample_type |= PERF_SAMPLE_RAW;
    leaving->scope = SCOPE_CPUS;
    leaving->type = RECORD_BLOCK_STACK;
    leaving->filter = "prev_state & 15";
    leaving->field_offset = sched_switch.field_offset;

    struct event_spec sparse = *leaving;
    sparse.type = RECORD_SPARSE_BLOCK_STACK;
    sparse.attr.sample_period = SPARSE_PERIOD;
    sparse.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;

    *waking = sampling_tracepoint(events, "sched_waking", sched_waking.id, true);
    waking->attr.sample_type |= PERF_SAMPLE_RAW;
    waking->scope = SCOPE_MACHINE;
    waking->type = RECORD_WAKING;
    waking->field_offset = sched_waking.field_offset;

    return events_add(events, &switch_records, error) && events_add(events, &sparse, error);
}
