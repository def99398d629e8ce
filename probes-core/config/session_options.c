#include "config/session_options.h"

#define MILLISECONDS(name, ...) PROBESD_OPTION(name, PROBESD_INT, .max = UINT32_MAX, __VA_ARGS__)
#define UNSUPPORTED(name, reason) \
    PROBESD_OPTION(name, PROBESD_OBJECT, .flags = PROBESD_UNSUPPORTED, .help = (reason))

static const struct probesd_option *const builtin_options[] = {
    PROBESD_OPTION("disable_clock_snapshotting", PROBESD_BOOL,
                   .help = "Compare the machine's clocks at the start only"),
    PROBESD_OPTION("disable_system_info", PROBESD_BOOL,
                   .help =
                       "Leave out the kernel's version, which Perfetto needs for thread states"),
    PROBESD_OPTION("disable_service_events", PROBESD_BOOL,
                   .help = "Leave out the times at which the session started and stopped"),
    PROBESD_OPTION("disable_trace_config", PROBESD_BOOL,
                   .help = "No effect: the configuration is never copied into the trace"),
    MILLISECONDS("snapshot_interval_ms", .default_value = "10000",
                 .help = "How often to compare the machine's clocks"),
    PROBESD_OPTION("primary_trace_clock", PROBESD_ENUM,
                   .choices = PROBESD_CHOICES({"BUILTIN_CLOCK_BOOTTIME", 6}),
                   .help = "The clock of the timeline"),
    NULL,
};

static const struct probesd_option *const buffer_options[] = {
    PROBESD_OPTION("size_kb", PROBESD_INT, .max = UINT32_MAX),
    PROBESD_OPTION("fill_policy", PROBESD_ENUM,
                   .choices =
                       PROBESD_CHOICES({"UNSPECIFIED", 0}, {"RING_BUFFER", 1}, {"DISCARD", 2})),
    PROBESD_OPTION("name", PROBESD_STRING, .flags = 0),
    NULL,
};

const struct probesd_option *const session_options[] = {
    PROBESD_OPTION(
        "data_sources", PROBESD_OBJECT, .flags = PROBESD_REPEATED, .help = "What to record",
        .members = PROBESD_OPTIONS(
            PROBESD_OPTION("config", PROBESD_OBJECT, .flags = PROBESD_REQUIRED,
                           .help = "A plugin's \"name\" and its options"),
            UNSUPPORTED("producer_name_filter", "plugins are chosen by name alone"),
            UNSUPPORTED("producer_name_regex_filter", "plugins are chosen by name alone"))),
    MILLISECONDS("duration_ms", .help = "Stop after this long"),
    PROBESD_OPTION("output_path", PROBESD_STRING,
                   .help = "Where the trace goes; - is standard output"),
    PROBESD_OPTION("fail_on_loss", PROBESD_BOOL, .help = "Exit with status 3 if any data was lost"),
    MILLISECONDS("flush_period_ms", .help = "Flush every source this often"),
    MILLISECONDS("flush_timeout_ms", .default_value = "5000",
                 .help = "How long a source has to flush"),
    MILLISECONDS("data_source_stop_timeout_ms", .default_value = "5000",
                 .help = "How long a source has to stop, and a stalled output to move again"),
    PROBESD_OPTION(
        "incremental_state_config", PROBESD_OBJECT,
        .members = PROBESD_OPTIONS(MILLISECONDS(
            "clear_period_ms", .help = "Repeat names, symbols and descriptors this often"))),
    PROBESD_OPTION("builtin_data_sources", PROBESD_OBJECT, .members = builtin_options,
                   .help = "What the host itself records"),
    PROBESD_OPTION("buffers", PROBESD_OBJECT, .flags = PROBESD_REPEATED, .members = buffer_options,
                   .help = "Accepted with write_into_file only, where it has no effect"),
    PROBESD_OPTION("write_into_file", PROBESD_BOOL,
                   .help = "Stream to the output, as is the default"),
    MILLISECONDS("file_write_period_ms", .help = "No effect: data is written as it comes"),
    PROBESD_OPTION("unique_session_name", PROBESD_STRING, .help = "No effect on a single session"),
    UNSUPPORTED("max_file_size_bytes", "limit the session with duration_ms"),
    UNSUPPORTED("deferred_start", "a session starts at once"),
    UNSUPPORTED("trigger_config", "a session ends by its duration, its command or a signal"),
    UNSUPPORTED("compression_type", "pipe \"-o -\" through gzip, which Perfetto also opens"),
    UNSUPPORTED("compression", "pipe \"-o -\" through gzip, which Perfetto also opens"),
    UNSUPPORTED("prefer_suspend_clock_for_duration", "durations do not count suspend"),
    UNSUPPORTED("write_flush_mode", "use flush_period_ms"),
    UNSUPPORTED("fflush_post_write", "the file is not synced while recording"),
    UNSUPPORTED("trace_filter", "packets are not filtered"),
    UNSUPPORTED("producers", "plugins run inside probesd"),
    UNSUPPORTED("enable_extra_guardrails", "it is for Android"),
    UNSUPPORTED("statsd_metadata", "it is for Android"),
    NULL,
};

const struct probesd_option *const common_source_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED),
    PROBESD_OPTION("target_buffer", PROBESD_INT, .max = UINT32_MAX),
    PROBESD_OPTION("target_buffer_name", PROBESD_STRING, .flags = 0),
    NULL,
};

const struct probesd_option *const sample_period_option = MILLISECONDS(
    "sample_period_ms", .min = 1, .default_value = "100", .help = "How often to sample");
