#include "config/session_options.h"

#define MILLISECONDS(name, ...) PROBESD_OPTION(name, PROBESD_INT, .max = UINT32_MAX, __VA_ARGS__)
#define BYTES(name, text) PROBESD_OPTION(name, PROBESD_INT, .max = INT64_MAX, .help = (text))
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
    PROBESD_OPTION("size_kb", PROBESD_INT, .flags = PROBESD_REQUIRED, .min = 1, .max = UINT32_MAX),
    PROBESD_OPTION("fill_policy", PROBESD_ENUM,
                   .help = "When it is full, drop the oldest data (the default) or the newest",
                   .choices = PROBESD_CHOICES({"UNSPECIFIED", 0}, {"RING_BUFFER", 1},
                                              {"DISCARD", FILL_POLICY_DISCARD})),
    PROBESD_OPTION("name", PROBESD_STRING, .help = "For a source's target_buffer_name"),
    NULL,
};

static const struct probesd_option *const compression_options[] = {
    PROBESD_OPTION("deflate", PROBESD_OBJECT,
                   .members = (const struct probesd_option *const[]){NULL},
                   .help = "Give {} to choose it"),
    PROBESD_OPTION("zstd", PROBESD_OBJECT, .help = "Faster and smaller; needs Perfetto v58",
                   .members = PROBESD_OPTIONS(PROBESD_OPTION("level", PROBESD_INT, .min = -7,
                                                             .max = 19, .default_value = "1"))),
    NULL,
};

static const struct probesd_option *const trigger_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED),
    MILLISECONDS("stop_delay_ms", .help = "How long to go on recording after it"),
    MILLISECONDS("before_ms",
                 .help = "How much of the ring to keep from before it; by default, all"),
    PROBESD_OPTION("max_per_24_h", PROBESD_INT, .max = UINT32_MAX,
                   .help = "Ignore it beyond this many times a day"),
    PROBESD_OPTION("skip_probability", PROBESD_DOUBLE, .help = "Ignore this share of it"),
    NULL,
};

static const struct probesd_option *const trigger_config_options[] = {
    PROBESD_OPTION(
        "trigger_mode", PROBESD_ENUM, .flags = PROBESD_REQUIRED, .help = "What a trigger does",
        .choices = PROBESD_CHOICES({"START_TRACING", TRIGGER_START}, {"STOP_TRACING", TRIGGER_STOP},
                                   {"CLONE_SNAPSHOT", TRIGGER_SNAPSHOT})),
    PROBESD_OPTION("triggers", PROBESD_OBJECT, .flags = PROBESD_REPEATED | PROBESD_REQUIRED,
                   .members = trigger_options, .help = "SIGUSR1 fires the first"),
    MILLISECONDS("trigger_timeout_ms", .help = "Stop if it has waited this long"),
    MILLISECONDS("rearm_ms", .help = "Ignore triggers for this long after a snapshot"),
    PROBESD_OPTION("max_snapshots", PROBESD_INT, .max = UINT32_MAX, .default_value = "100",
                   .help = "Stop after this many; 0 is no limit"),
    NULL,
};

const struct probesd_option *const session_options[] = {
    PROBESD_OPTION("$schema", PROBESD_STRING, .help = "For editors: where the JSON Schema is"),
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
    PROBESD_OPTION(
        "buffers", PROBESD_OBJECT, .flags = PROBESD_REPEATED, .members = buffer_options,
        .help = "Keep the trace in memory until a snapshot or the end, instead of streaming"),
    PROBESD_OPTION("write_into_file", PROBESD_BOOL, .help = "Stream even though there are buffers"),
    MILLISECONDS("file_write_period_ms", .help = "No effect: data is written as it comes"),
    PROBESD_OPTION("unique_session_name", PROBESD_STRING,
                   .help = "In the daemon: the session's name"),
    BYTES("max_file_size_bytes", "Stop when the file would grow past this"),
    BYTES("rotate_size_bytes", "Begin a new file when one has reached this size"),
    MILLISECONDS("rotate_period_ms", .help = "Begin a new file this often"),
    BYTES("max_total_size_bytes", "Remove the session's oldest files to stay near this size"),
    PROBESD_OPTION("deferred_start", PROBESD_BOOL,
                   .help = "In the daemon: set up now, and start when a client says so"),
    PROBESD_OPTION("trigger_config", PROBESD_OBJECT, .members = trigger_config_options),
    PROBESD_OPTION("compression", PROBESD_OBJECT, .members = compression_options),
    PROBESD_OPTION("compression_type", PROBESD_ENUM, .help = "Perfetto's older key",
                   .choices =
                       PROBESD_CHOICES({"COMPRESSION_TYPE_UNSPECIFIED", 0},
                                       {"COMPRESSION_TYPE_DEFLATE", COMPRESSION_TYPE_DEFLATE})),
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
