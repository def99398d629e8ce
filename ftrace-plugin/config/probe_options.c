#include "config/probe_options.h"

#define COMMON_OPTIONS                                                                     \
    PROBESD_OPTION("type", PROBESD_ENUM, .default_value = "KPROBE_TYPE_BOTH",              \
                   .choices = probe_types,                                                 \
                   .help = "An instant at entry, one at return, or a slice between them"), \
        PROBESD_OPTION("arguments", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,            \
                       .help = "What to fetch at entry, as in path=+0($arg2):ustring"),    \
        PROBESD_OPTION("return_arguments", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,     \
                       .help = "What to fetch at return, as in result=$retval:s32")

static const struct probesd_choice probe_types[] = {
    {"KPROBE_TYPE_KPROBE", PROBE_AT_ENTRY},
    {"KPROBE_TYPE_KRETPROBE", PROBE_AT_RETURN},
    {"KPROBE_TYPE_BOTH", PROBE_AT_BOTH},
    {NULL, 0},
};

const struct probesd_option kprobe_events_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED,
    .name = "kprobe_events",
    .help = "Kernel functions to probe",
    .members = PROBESD_OPTIONS(PROBESD_OPTION("probe", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                                              .help = "A function, or module:function"),
                               COMMON_OPTIONS),
};

const struct probesd_option uprobe_events_option = {
    .size = sizeof(struct probesd_option),
    .type = PROBESD_OBJECT,
    .flags = PROBESD_REPEATED | PROBESD_ROOT_ONLY,
    .name = "uprobe_events",
    .help = "Functions of programs and libraries to probe",
    .members = PROBESD_OPTIONS(
        PROBESD_OPTION("path", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                       .help = "An ELF file, a program in PATH, or a library as in libc"),
        PROBESD_OPTION("probe", PROBESD_STRING, .flags = PROBESD_REQUIRED,
                       .help = "A function in it, a glob, or a file offset as 0x..."),
        COMMON_OPTIONS,
        PROBESD_OPTION("kernel_return_probe", PROBESD_BOOL,
                       .help = "Use a uretprobe, which replaces the return address and so crashes "
                               "any program that throws through the function")),
};
