#include "config/options.h"

#include "config/probe_options.h"
#include "config/span_options.h"

#define NAMES(name, text) \
    PROBESD_OPTION(name, PROBESD_STRING, .flags = PROBESD_REPEATED, .help = (text))
#define SWITCH(name, text) PROBESD_OPTION(name, PROBESD_BOOL, .help = (text))
#define IDS(name, text) \
    PROBESD_OPTION(name, PROBESD_INT, .flags = PROBESD_REPEATED, .max = INT32_MAX, .help = (text))
#define NEEDED(name, text) \
    PROBESD_OPTION(name, PROBESD_STRING, .flags = PROBESD_REQUIRED, .help = (text))
#define FOR_ROOT(name, type, text) \
    PROBESD_OPTION(name, type, .flags = PROBESD_ROOT_ONLY, .help = (text))
#define UNSUPPORTED(name, reason) \
    PROBESD_OPTION(name, PROBESD_BOOL, .flags = PROBESD_UNSUPPORTED, .help = (reason))

static const struct probesd_option *const marker_rule[] = {
    PROBESD_OPTION("prefix", PROBESD_STRING, .help = "Matches text that starts with this"),
    PROBESD_OPTION("atrace_msg", PROBESD_OBJECT, .help = "Matches TYPE|pid|PREFIX...",
                   .members = PROBESD_OPTIONS(
                       NEEDED("type", "The first field, such as B or C"),
                       PROBESD_OPTION("prefix", PROBESD_STRING, .help = "How the name begins"))),
    SWITCH("allow", "Whether a match is kept"),
    NULL,
};

static const struct probesd_option *const members[] = {
    NAMES("ftrace_events", "Events as group/event, group:event, event or group; globs work"),
    SWITCH("require_events", "Fail if this kernel lacks any of ftrace_events"),
    NAMES("optional_events", "Events that are recorded if this kernel has them"),
    NAMES("atrace_categories", "Sets of kernel events: sched, freq, idle, irq, disk and others"),
    NAMES("atrace_apps", "Any name adds ftrace/print, which has the markers of every program"),
    SWITCH("disable_generic_events", "Leave out the events that Perfetto has no message for"),
    NAMES("syscall_events", "System calls by name, as in sys_read or read; globs work"),
    SWITCH("syscall_paths", "Record the paths that syscall_events are given; for root alone"),
    PROBESD_OPTION("event_filters", PROBESD_OBJECT, .flags = PROBESD_REPEATED,
                   .help = "Conditions that the kernel tests",
                   .members = PROBESD_OPTIONS(
                       NEEDED("event", "Which of the recorded events, or syscall/NAME"),
                       NEEDED("filter", "A condition, as in prev_pid == 1 && prev_state != 0"))),
    NAMES("stack_events", "Recorded events that each get a kernel stack"),
    IDS("tids_to_trace", "Record only these threads"),
    IDS("pids_to_trace", "Record only these processes, with all their threads and new children"),
    PROBESD_OPTION("cgroups_to_trace", PROBESD_STRING,
                   .flags = PROBESD_REPEATED | PROBESD_ROOT_ONLY,
                   .help = "Record only these cgroups and those below them, whoever joins later; a "
                           "directory, or a path below /sys/fs/cgroup"),
    IDS("pids_to_ignore", "Leave out these processes and their new children, but for switches and "
                          "wakings that involve others"),
    SWITCH("ignore_self", "Leave out the recorder, as pids_to_ignore would"),
    SWITCH("trace_command_only", "Record only the traced command and its children"),
    PROBESD_OPTION("cpus", PROBESD_STRING, .help = "Record only these CPUs, as in 0-3,8"),
    PROBESD_OPTION("tracing_cpumask", PROBESD_STRING,
                   .help = "Record only these CPUs, as a hexadecimal mask"),
    PROBESD_OPTION("print_filter", PROBESD_OBJECT,
                   .help = "Which markers to keep; the first rule that matches decides",
                   .members = PROBESD_OPTIONS(PROBESD_OPTION("rules", PROBESD_OBJECT,
                                                             .flags = PROBESD_REPEATED,
                                                             .members = marker_rule))),
    &kprobe_events_option,
    &uprobe_events_option,
    SWITCH("enable_function_graph", "Record the entry and return of kernel functions"),
    NAMES("function_filters", "Only these functions; globs and :mod:NAME work"),
    NAMES("function_graph_roots", "Only these functions and all that they call"),
    PROBESD_OPTION("function_graph_max_depth", PROBESD_INT, .max = 1024,
                   .help = "Only calls this deep"),

    &spans_option,
    &counters_option,
    &event_triggers_option,
    &latency_triggers_option,
    PROBESD_OPTION("latency_threshold_us", PROBESD_INT, .min = 1, .max = INT64_MAX / 1000,
                   .help = "The threshold of latency_triggers that have none of their own"),

    PROBESD_OPTION(
        "buffer_size_kb", PROBESD_INT, .max = 1 << 30,
        .help = "Kernel buffer per CPU; by default 16 MiB, or less on a large or a small machine"),
    SWITCH("buffer_size_lower_bound", "Take the default size if that is larger"),
    PROBESD_OPTION("sub_buffer_size_kb", PROBESD_INT, .max = 512,
                   .help = "Size of the kernel's pages, where it allows a choice"),
    PROBESD_OPTION("drain_period_ms", PROBESD_INT, .max = 60000, .default_value = "500",
                   .help = "How long an event may stay in the kernel"),
    /* Each wake starts with cold caches, so a few long turns cost less than many short ones. */
    PROBESD_OPTION("drain_buffer_percent", PROBESD_INT, .max = 100, .default_value = "25",
                   .help = "How full a buffer is when it wakes its reader"),
    SWITCH("use_monotonic_raw_clock", "Stamp events with mono_raw instead of boot"),
    PROBESD_OPTION(
        "tracefs_options", PROBESD_OBJECT, .flags = PROBESD_REPEATED | PROBESD_ROOT_ONLY,
        .help = "Files under options/",
        .members = PROBESD_OPTIONS(
            NEEDED("name", "The file's name"),
            PROBESD_OPTION("state", PROBESD_ENUM, .help = "What to set it to",
                           .flags = PROBESD_REQUIRED,
                           .choices = PROBESD_CHOICES({"STATE_ENABLED", OPTION_STATE_ENABLED},
                                                      {"STATE_DISABLED", 2})))),
    FOR_ROOT("instance_name", PROBESD_STRING,
             "Use this existing instance, and put its settings back afterwards"),
    FOR_ROOT("preserve_ftrace_buffer", PROBESD_BOOL,
             "Begin with what the top level, or instance_name, already holds"),
    FOR_ROOT("tracefs_path", PROBESD_STRING,
             "Where tracefs is; by default, wherever it is mounted"),
    FOR_ROOT("replay", PROBESD_STRING, "Decode this snapshot of tracefs instead of recording"),

    PROBESD_OPTION("symbolize_ksyms", PROBESD_BOOL,
                   .help = "Turn code addresses into symbols; on unless raw_pointers is"),
    FOR_ROOT("raw_pointers", PROBESD_BOOL,
             "Keep kernel addresses, which reveal the kernel's layout"),
    SWITCH("record_common_flags", "Keep each event's interrupt and preemption flags"),
    NAMES("descriptor_events",
          "Events to write with a descriptor though Perfetto has a message for them: it then shows "
          "all their fields, and builds no tracks from them"),
    PROBESD_OPTION("compact_sched", PROBESD_OBJECT,
                   .members = PROBESD_OPTIONS(
                       PROBESD_OPTION("enabled", PROBESD_BOOL, .default_value = "true",
                                      .help = "Write switches and wakings as columns"))),
    SWITCH("denser_generic_event_encoding", "No effect: descriptors are always used"),
    PROBESD_OPTION("ksyms_mem_policy", PROBESD_ENUM, .help = "No effect",
                   .choices = PROBESD_CHOICES({"KSYMS_UNSPECIFIED", 0},
                                              {"KSYMS_CLEANUP_ON_STOP", 1}, {"KSYMS_RETAIN", 2})),
    SWITCH("initialize_ksyms_synchronously_for_testing", "No effect"),
    SWITCH("debug_ftrace_abi", "No effect: it is for Android's debug builds"),
    UNSUPPORTED("throttle_rss_stat", "put a filter on kmem/rss_stat in event_filters"),
    UNSUPPORTED("atrace_userspace_only", "categories stand for kernel events only"),
    UNSUPPORTED("atrace_categories_prefer_sdk", "it is for Android"),
    NULL,
};

const struct probesd_option *const ftrace_options[] = {
    PROBESD_OPTION("ftrace_config", PROBESD_OBJECT, .members = members),
    NULL,
};
