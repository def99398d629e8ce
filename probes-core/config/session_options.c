#include "config/session_options.h"

#define MILLISECONDS(name, ...) PROBESD_OPTION(name, PROBESD_INT, .max = UINT32_MAX, __VA_ARGS__)
#define BYTES(name, text) PROBESD_OPTION(name, PROBESD_INT, .max = INT64_MAX, .help = (text))
#define UNSUPPORTED(name, reason) \
    PROBESD_OPTION(name, PROBESD_OBJECT, .flags = PROBESD_UNSUPPORTED, .help = (reason))
/* For an enum, whose first value asks for nothing. */
#define UNSUPPORTED_MODE(name, nothing, reason)                      \
    PROBESD_OPTION(name, PROBESD_ENUM, .flags = PROBESD_UNSUPPORTED, \
                   .choices = PROBESD_CHOICES({nothing, 0}), .help = (reason))
/* Perfetto's keys that cannot change what probesd records. */
#define NO_EFFECT(name, type, reason) PROBESD_OPTION(name, type, .help = "No effect: " reason)
#define NO_EFFECT_MODE(name, reason, ...)                                       \
    PROBESD_OPTION(name, PROBESD_ENUM, .choices = PROBESD_CHOICES(__VA_ARGS__), \
                   .help = "No effect: " reason)
#define FOR_ANDROID "it is for Android"
#define FILLED_IN "Perfetto's service fills it in"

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
                   .choices =
                       PROBESD_CHOICES({"BUILTIN_CLOCK_UNKNOWN", 0}, {"BUILTIN_CLOCK_BOOTTIME", 6}),
                   .help = "The clock of the timeline, which is always the boot clock"),
    NO_EFFECT("disable_chunk_usage_histograms", PROBESD_BOOL, "none are written"),
    NO_EFFECT("disable_extension_descriptors", PROBESD_BOOL, "none are written"),
    UNSUPPORTED("prefer_suspend_clock_for_snapshot", "periods do not count suspend"),
    UNSUPPORTED("enable_concurrent_session_events", "a trace says nothing of other sessions"),
    NULL,
};

static const struct probesd_option *const buffer_options[] = {
    PROBESD_OPTION("size_kb", PROBESD_INT, .flags = PROBESD_REQUIRED, .min = 1, .max = UINT32_MAX,
                   .help = "The buffer's size"),
    PROBESD_OPTION("fill_policy", PROBESD_ENUM,
                   .help = "When it is full, drop the oldest data (the default) or the newest",
                   .choices = PROBESD_CHOICES({"UNSPECIFIED", 0}, {"RING_BUFFER", 1},
                                              {"DISCARD", FILL_POLICY_DISCARD})),
    PROBESD_OPTION("name", PROBESD_STRING, .help = "For a source's target_buffer_name"),
    NO_EFFECT_MODE("experimental_mode", "there is one kind of buffer", {"MODE_UNSPECIFIED", 0},
                   {"TRACE_BUFFER_V2", 1}),
    UNSUPPORTED("transfer_on_clone", "a snapshot leaves the buffer as it is"),
    UNSUPPORTED("clear_before_clone", "a snapshot leaves the buffer as it is"),
    NULL,
};

static const struct probesd_option *const compression_options[] = {
    PROBESD_OPTION("deflate", PROBESD_OBJECT,
                   .members = (const struct probesd_option *const[]){NULL},
                   .help = "Give {} to choose it"),
    PROBESD_OPTION("zstd", PROBESD_OBJECT, .help = "Faster and smaller; needs Perfetto v58",
                   .members = PROBESD_OPTIONS(PROBESD_OPTION(
                       "level", PROBESD_INT, .min = -7, .max = 19, .default_value = "1",
                       .help = "Higher is smaller and slower"))),
    NULL,
};

static const struct probesd_option *const trigger_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The name that fires it"),
    MILLISECONDS("stop_delay_ms", .help = "How long to go on recording after it"),
    MILLISECONDS("before_ms",
                 .help = "How much of the ring to keep from before it; by default, all"),
    PROBESD_OPTION(
        "max_per_24_h", PROBESD_INT, .max = UINT32_MAX,
        .help = "Ignore it beyond this many times a day, in all of your sessions in a daemon"),
    PROBESD_OPTION("skip_probability", PROBESD_DOUBLE, .help = "Ignore this share of it"),
    UNSUPPORTED("producer_name_regex", "a trigger is known by its name alone"),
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
    PROBESD_OPTION("use_clone_snapshot_if_available", PROBESD_BOOL,
                   .help = "Makes CLONE_SNAPSHOT of STOP_TRACING"),
    NULL,
};

const struct probesd_option *const session_options[] = {
    PROBESD_OPTION("$schema", PROBESD_STRING, .help = "For editors: where the JSON Schema is"),
    PROBESD_OPTION(
        "data_sources", PROBESD_OBJECT, .flags = PROBESD_REPEATED, .help = "What to record",
        .members = PROBESD_OPTIONS(
            PROBESD_OPTION("config", PROBESD_OBJECT, .flags = PROBESD_REQUIRED,
                           .help = "A plugin's \"name\" and its options"),
            PROBESD_OPTION("producer_name_filter", PROBESD_ENUM, .flags = PROBESD_REPEATED,
                           .choices = PROBESD_CHOICES({"perfetto.traced_probes", 0}),
                           .help = "No effect: probesd stands for that producer"),
            UNSUPPORTED("machine_name_filter", "only this machine is recorded"),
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
    UNSUPPORTED_MODE("write_flush_mode", "WRITE_FLUSH_UNSPECIFIED", "use flush_period_ms"),
    UNSUPPORTED_MODE("fflush_post_write", "FFLUSH_UNSPECIFIED",
                     "the file is not synced while recording"),
    UNSUPPORTED_MODE("lockdown_mode", "LOCKDOWN_UNCHANGED",
                     "the daemon's --group says who may use it"),
    UNSUPPORTED("trace_filter", "packets are not filtered"),
    UNSUPPORTED("activate_triggers", "use probesctl trigger"),
    UNSUPPORTED("cmd_trace_start_delay", "a session starts at once, or with deferred_start"),
    UNSUPPORTED("session_semaphores", "use unique_session_name, or the daemon's --max-sessions"),
    UNSUPPORTED("exclusive_prio", "sessions do not displace each other"),
    UNSUPPORTED("priority_boost", "the readers raise their own priority"),
    UNSUPPORTED("trace_all_machines", "only this machine is recorded"),
    UNSUPPORTED("trace_attributes", "a trace has no attributes"),
    UNSUPPORTED("trace_uuid_msb", "a trace's id cannot be chosen"),
    UNSUPPORTED("trace_uuid_lsb", "a trace's id cannot be chosen"),
    UNSUPPORTED("enable_extra_guardrails", FOR_ANDROID),
    UNSUPPORTED("statsd_metadata", FOR_ANDROID),
    UNSUPPORTED("incident_report_config", FOR_ANDROID),
    UNSUPPORTED("android_report_config", FOR_ANDROID),
    PROBESD_OPTION(
        "producers", PROBESD_OBJECT, .flags = PROBESD_REPEATED,
        .members = PROBESD_OPTIONS(PROBESD_OPTION("producer_name", PROBESD_STRING, .flags = 0),
                                   PROBESD_OPTION("shm_size_kb", PROBESD_INT, .max = UINT32_MAX),
                                   PROBESD_OPTION("page_size_kb", PROBESD_INT, .max = UINT32_MAX)),
        .help = "No effect: plugins run inside probesd, and share no memory with it"),
    PROBESD_OPTION(
        "guardrail_overrides", PROBESD_OBJECT, .help = "No effect: " FOR_ANDROID,
        .members = PROBESD_OPTIONS(
            PROBESD_OPTION("max_upload_per_day_bytes", PROBESD_INT, .max = INT64_MAX),
            PROBESD_OPTION("max_tracing_buffer_size_kb", PROBESD_INT, .max = UINT32_MAX))),
    NO_EFFECT("allow_user_build_tracing", PROBESD_BOOL, FOR_ANDROID),
    NO_EFFECT("notify_traceur", PROBESD_BOOL, FOR_ANDROID),
    NO_EFFECT("bugreport_score", PROBESD_INT, FOR_ANDROID),
    NO_EFFECT("bugreport_filename", PROBESD_STRING, FOR_ANDROID),
    NO_EFFECT_MODE("statsd_logging", FOR_ANDROID, {"STATSD_LOGGING_UNSPECIFIED", 0},
                   {"STATSD_LOGGING_ENABLED", 1}, {"STATSD_LOGGING_DISABLED", 2}),
    NULL,
};

const struct probesd_option *const common_source_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED, .help = "The data source"),
    PROBESD_OPTION("target_buffer", PROBESD_INT, .max = UINT32_MAX,
                   .help = "Which of the buffers it writes to, from 0"),
    PROBESD_OPTION("target_buffer_name", PROBESD_STRING,
                   .help = "Which of the buffers it writes to, by name"),
    NO_EFFECT("trace_duration_ms", PROBESD_INT, FILLED_IN),
    NO_EFFECT("stop_timeout_ms", PROBESD_INT, FILLED_IN),
    NO_EFFECT("tracing_session_id", PROBESD_INT, FILLED_IN),
    UNSUPPORTED_MODE("session_initiator", "SESSION_INITIATOR_UNSPECIFIED", FOR_ANDROID),
    UNSUPPORTED_MODE("buffer_exhausted_policy", "BUFFER_EXHAUSTED_UNSPECIFIED",
                     "a source waits while the output moves, and then counts a loss"),
    UNSUPPORTED("enable_extra_guardrails", FOR_ANDROID),
    UNSUPPORTED("prefer_suspend_clock_for_duration", "durations do not count suspend"),
    UNSUPPORTED("priority_boost", "the readers raise their own priority"),
    UNSUPPORTED("legacy_config",
                "write its keys beside \"name\"; only --traced needs them in here"),
    UNSUPPORTED("protovm_config", "packets are kept as they are written"),
    UNSUPPORTED("interceptor_config", "packets are kept as they are written"),
    NULL,
};

const struct probesd_option *const sample_period_option = MILLISECONDS(
    "sample_period_ms", .min = 1, .default_value = "100", .help = "How often to sample");
