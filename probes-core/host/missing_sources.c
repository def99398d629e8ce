#include "host/missing_sources.h"

#include <glib.h>

#define UNDER_TRACED "record under Perfetto's traced, with probesd --traced for the other sources"
#define FROM_PROGRAMS \
    "programs write it themselves, with Perfetto's SDK, and send it only to traced; " UNDER_TRACED
#define FOR_ANDROID "it reads Android's own services, and probesd is for Linux; remove it"
#define IN_TRACED_PROBES "only Perfetto's traced_probes has it; remove it"

/* The first that matches counts. */
static const struct {
    const char *glob;
    const char *reason;
} missing[] = {
    {"track_event", FROM_PROGRAMS ", or write slices to trace_marker and record ftrace/print"},
    {"org.chromium.*", FROM_PROGRAMS},
    {"*.v8.*", FROM_PROGRAMS},
    {"gpu.*", "a graphics driver writes it, and sends it only to traced; " UNDER_TRACED},
    {"vulkan.*", "a Vulkan layer writes it, and sends it only to traced; " UNDER_TRACED},
    {"android.heapprofd",
     "Perfetto's heapprofd writes it, and sends it only to traced; " UNDER_TRACED},
    {"android.log", FOR_ANDROID ", or record the kernel's log with linux.kmsg"},
    {"android.*", FOR_ANDROID},
    {"com.android.*", FOR_ANDROID},
    {"linux.systemd_journald", IN_TRACED_PROBES ", or record the kernel's log with linux.kmsg"},
    {"linux.sysfs_power", IN_TRACED_PROBES ", or see the CPUs' states with --preset power"},
    {"linux.frozen_ftrace",
     IN_TRACED_PROBES ", or read an existing instance with -B and --preserve"},
};

const char *missing_source_reason(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (g_pattern_match_simple(missing[i].glob, name))
            return missing[i].reason;
    return NULL;
}
