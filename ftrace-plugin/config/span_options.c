#include "config/span_options.h"

static const struct probesd_option *const edge_options[] = {
    PROBESD_OPTION("event", PROBESD_STRING, .flags = PROBESD_REQUIRED, .help = "One tracepoint"),
    PROBESD_OPTION("key", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The field that pairs a beginning with its end, or several with commas; "
                           "common_pid and common_cpu work"),
    PROBESD_OPTION("field", PROBESD_STRING,
                   .help = "Count the event only if this field & mask == equals"),
    PROBESD_OPTION("mask", PROBESD_INT, .default_value = "-1", .help = "The bits of field to test"),
    PROBESD_OPTION("equals", PROBESD_INT, .help = "What those bits of field must be"),
    PROBESD_OPTION("otherwise", PROBESD_ENUM, .default_value = "CANCEL",
                   .help = "What an event that does not count does to the open span of its key",
                   .choices =
                       PROBESD_CHOICES({"CANCEL", OTHERWISE_CANCEL}, {"IGNORE", OTHERWISE_IGNORE},
                                       {"RESTART", OTHERWISE_RESTART})),
    PROBESD_OPTION("arguments", PROBESD_STRING, .flags = PROBESD_REPEATED,
                   .help = "Fields to show with the span"),
    NULL,
};

static const struct probesd_option *const span_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The name of the slices, and of the trigger to fire"),
    PROBESD_OPTION("threshold_us", PROBESD_INT, .max = INT64_MAX / 1000,
                   .help = "Fire the trigger when one is longer; in latency_triggers, "
                           "latency_threshold_us by default"),
    PROBESD_OPTION("begin", PROBESD_OBJECT, .help = "The events that begin a span",
                   .flags = PROBESD_REPEATED, .members = edge_options),
    PROBESD_OPTION("end", PROBESD_OBJECT, .help = "The events that end it",
                   .flags = PROBESD_REPEATED, .members = edge_options),
    PROBESD_OPTION("ignore_zero_key", PROBESD_BOOL,
                   .help = "Pair nothing whose key is 0, which as a pid is every idle CPU"),
    NULL,
};

const struct probesd_option spans_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED,
    .name = "spans",
    .help = "Make a slice of each beginning and end that have the same key",
    .members = span_options,
};

const struct probesd_option latency_triggers_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED,
    .name = "latency_triggers",
    .help = "Fire a trigger when two events with the same key are too far apart",
    .members = span_options,
};

static const struct probesd_option *const counter_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The name of the counter's track"),
    PROBESD_OPTION("event", PROBESD_STRING, .flags = PROBESD_REQUIRED, .help = "One tracepoint"),
    PROBESD_OPTION("field", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The integer field that has the value"),
    PROBESD_OPTION("key", PROBESD_STRING,
                   .help =
                       "A counter for each value of this field; common_pid and common_cpu work"),
    NULL,
};

const struct probesd_option counters_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED,
    .name = "counters",
    .help = "Make a counter of a field of an event",
    .members = counter_options,
};

static const struct probesd_option *const trigger_options[] = {
    PROBESD_OPTION("name", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                   .help = "The trigger to fire"),
    PROBESD_OPTION("event", PROBESD_STRING, .flags = PROBESD_REQUIRED, .help = "One tracepoint"),
    PROBESD_OPTION("filter", PROBESD_STRING, .help = "A condition, as in sig == 9"),
    NULL,
};

const struct probesd_option event_triggers_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED,
    .name = "event_triggers",
    .help = "Fire a trigger when an event passes a filter",
    .members = trigger_options,
};
