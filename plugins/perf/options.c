#include "perf/options.h"

#define SWITCH(name, text) PROBESD_OPTION(name, PROBESD_BOOL, .help = (text))
#define IDS(name, text) \
    PROBESD_OPTION(name, PROBESD_INT, .flags = PROBESD_REPEATED, .max = INT32_MAX, .help = (text))
#define NAMES(name, text) \
    PROBESD_OPTION(name, PROBESD_STRING, .flags = PROBESD_REPEATED, .help = (text))
#define NUMBER(name, text) PROBESD_OPTION(name, PROBESD_INT, .help = (text))
#define UNSUPPORTED(name, reason) \
    PROBESD_OPTION(name, PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED, .help = (reason))
#define MOVED_TO_SCOPE "this form is deprecated; put it in callstack_sampling.scope"

static const struct probesd_choice counters[] = {
    {"SW_CPU_CLOCK", COUNTER_CPU_CLOCK},
    {"SW_PAGE_FAULTS", COUNTER_PAGE_FAULTS},
    {"SW_TASK_CLOCK", COUNTER_TASK_CLOCK},
    {"SW_CONTEXT_SWITCHES", 4},
    {"SW_CPU_MIGRATIONS", 5},
    {"SW_PAGE_FAULTS_MIN", 6},
    {"SW_PAGE_FAULTS_MAJ", 7},
    {"SW_ALIGNMENT_FAULTS", 8},
    {"SW_EMULATION_FAULTS", 9},
    {"SW_DUMMY", COUNTER_DUMMY},
    {"HW_CPU_CYCLES", COUNTER_CPU_CYCLES},
    {"HW_INSTRUCTIONS", 11},
    {"HW_CACHE_REFERENCES", 12},
    {"HW_CACHE_MISSES", 13},
    {"HW_BRANCH_INSTRUCTIONS", 14},
    {"HW_BRANCH_MISSES", 15},
    {"HW_BUS_CYCLES", 16},
    {"HW_STALLED_CYCLES_FRONTEND", 17},
    {"HW_STALLED_CYCLES_BACKEND", 18},
    {"HW_REF_CPU_CYCLES", 19},
    {NULL, 0},
};

static const struct probesd_choice modifiers[] = {
    {"EVENT_MODIFIER_COUNT_USERSPACE", COUNT_USERSPACE},
    {"EVENT_MODIFIER_COUNT_KERNEL", COUNT_KERNEL},
    {"EVENT_MODIFIER_COUNT_HYPERVISOR", COUNT_HYPERVISOR},
    {NULL, 0},
};

static const struct probesd_option *const tracepoint[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The tracepoint, as group/event or group:event"),
    PROBESD_OPTION("filter", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                   .help = "A condition that the kernel tests"),
    NULL,
};

static const struct probesd_option *const raw_event[] = {
    PROBESD_OPTION("type", PROBESD_INT, .max = UINT32_MAX, .help = "The type in perf_event_attr"),
    NUMBER("config", "The config in perf_event_attr"),
    NUMBER("config1", "The config1 in perf_event_attr"),
    NUMBER("config2", "The config2 in perf_event_attr"),
    PROBESD_OPTION("pmu_name", PROBESD_STRING,
                   .help = "In place of the type: a name in /sys/bus/event_source/devices"),
    NULL,
};

#define EVENT_OPTIONS                                                                              \
    PROBESD_OPTION(                                                                                \
        "counter", PROBESD_ENUM, .choices = counters,                                              \
        .help = "What to count; by default cycles, or the CPU clock where there is no PMU"),       \
        PROBESD_OPTION("tracepoint", PROBESD_OBJECT, .members = tracepoint,                        \
                       .help = "Count this tracepoint"),                                           \
        PROBESD_OPTION("raw_event", PROBESD_OBJECT, .flags = PROBESD_ROOT_ONLY,                    \
                       .members = raw_event, .help = "Count this event of a PMU"),                 \
        PROBESD_OPTION("modifiers", PROBESD_ENUM, .flags = PROBESD_REPEATED, .choices = modifiers, \
                       .help = "Count only in these modes"),                                       \
        PROBESD_OPTION("name", PROBESD_STRING, .help = "What the trace calls it")

static const struct probesd_option *const timebase[] = {
    PROBESD_OPTION("frequency", PROBESD_INT, .min = 1, .max = INT32_MAX,
                   .help = "Samples a second; by default 99, or 999 for chosen programs"),
    PROBESD_OPTION("period", PROBESD_INT, .flags = PROBESD_ROOT_ONLY, .min = 1, .max = INT64_MAX,
                   .help = "One sample for this many events, in place of a frequency"),
    EVENT_OPTIONS,
    PROBESD_OPTION(
        "timestamp_clock", PROBESD_ENUM, .help = "No effect: times are boot time",
        .choices = PROBESD_CHOICES({"PERF_CLOCK_REALTIME", 1}, {"PERF_CLOCK_MONOTONIC", 2},
                                   {"PERF_CLOCK_MONOTONIC_RAW", 3}, {"PERF_CLOCK_BOOTTIME", 4})),
    UNSUPPORTED("poll_period_ms", "sample SW_CPU_CLOCK, with the counters as followers"),
    NULL,
};

static const struct probesd_option *const scope[] = {
    IDS("target_pid", "Keep the samples of these processes"),
    NAMES("target_cmdline", "Keep the samples of programs with these names or paths; globs work"),
    IDS("exclude_pid", "Drop the samples of these processes"),
    NAMES("exclude_cmdline", "Drop the samples of these programs; globs work"),
    UNSUPPORTED("additional_cmdline_count", "every process can be unwound"),
    UNSUPPORTED("process_shard_count", "every process can be unwound"),
    NULL,
};

static const struct probesd_option *const callstack_sampling[] = {
    PROBESD_OPTION("scope", PROBESD_OBJECT, .members = scope),
    SWITCH("kernel_frames", "Stacks go on into the kernel"),
    PROBESD_OPTION(
        "user_frames", PROBESD_ENUM, .default_value = "UNWIND_DWARF",
        .help = "How user stacks are unwound",
        .choices = PROBESD_CHOICES({"UNWIND_SKIP", UNWIND_SKIP}, {"UNWIND_DWARF", UNWIND_DWARF},
                                   {"UNWIND_FRAME_POINTER", UNWIND_FRAME_POINTER},
                                   {"UNWIND_KERNEL_FRAME_POINTER", UNWIND_KERNEL_FRAME_POINTER})),
    NULL,
};

static const struct probesd_option *const members[] = {
    PROBESD_OPTION("timebase", PROBESD_OBJECT, .members = timebase,
                   .help = "What is sampled, and how often"),
    PROBESD_OPTION("followers", PROBESD_OBJECT, .flags = PROBESD_REPEATED,
                   .members = PROBESD_OPTIONS(EVENT_OPTIONS),
                   .help = "Counters that are read with each sample"),
    PROBESD_OPTION("callstack_sampling", PROBESD_OBJECT, .members = callstack_sampling,
                   .help = "Each sample has a stack"),
    SWITCH("off_cpu", "Record the stacks of threads that block, and of those that wake them"),
    SWITCH("event_stacks", "Add user frames to linux.ftrace's stack_events"),

    IDS("pids_to_trace", "Record only these processes, with all their threads and new children"),
    SWITCH("trace_command_only", "Record only the traced command and its children"),
    PROBESD_OPTION("cgroups_to_trace", PROBESD_STRING,
                   .flags = PROBESD_REPEATED | PROBESD_ROOT_ONLY,
                   .help = "Record only these cgroups and those below them"),
    PROBESD_OPTION("cpus", PROBESD_STRING, .help = "Record only these CPUs, as in 0-3,8"),
    IDS("target_cpu", "Record only these CPUs, as a list of numbers"),

    SWITCH("ignore_open_failure", "Only warn if the kernel refuses the events"),
    PROBESD_OPTION("ring_buffer_pages", PROBESD_INT, .flags = PROBESD_ROOT_ONLY, .max = 1 << 18,
                   .help = "Kernel buffer per CPU, in 4 KiB; a power of two"),
    PROBESD_OPTION("ring_buffer_read_period_ms", PROBESD_INT, .max = 60000,
                   .help = "How long a sample may stay in the kernel; by default 100"),
    PROBESD_OPTION("max_enqueued_footprint_kb", PROBESD_INT, .flags = PROBESD_ROOT_ONLY,
                   .max = 1 << 24,
                   .help = "Memory for samples that wait to be unwound; by default 16 MiB"),
    NUMBER("remote_descriptor_timeout_ms", "No effect: it is for Android"),
    NUMBER("unwind_state_clear_period_ms", "No effect: the unwinder bounds its own memory"),
    NUMBER("max_daemon_memory_kb", "No effect: memory is bounded"),
    UNSUPPORTED("cpuid", "choose CPUs with target_cpu"),
    UNSUPPORTED("target_installed_by", "it is for Android"),
    UNSUPPORTED("all_cpus", "this form is deprecated; use timebase and callstack_sampling"),
    UNSUPPORTED("sampling_frequency", "this form is deprecated; use timebase.frequency"),
    UNSUPPORTED("kernel_frames", "this form is deprecated; put it in callstack_sampling"),
    UNSUPPORTED("target_pid", MOVED_TO_SCOPE),
    UNSUPPORTED("target_cmdline", MOVED_TO_SCOPE),
    UNSUPPORTED("exclude_pid", MOVED_TO_SCOPE),
    UNSUPPORTED("exclude_cmdline", MOVED_TO_SCOPE),
    UNSUPPORTED("additional_cmdline_count", "every process can be unwound"),
    NULL,
};

const struct probesd_option *const perf_options[] = {
    PROBESD_OPTION("perf_event_config", PROBESD_OBJECT, .members = members),
    NULL,
};
