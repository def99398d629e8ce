/* Fires a trigger at its start, and notes each time that it is told to describe things again. */
#include <probesd/plugin.h>

static int start(struct probesd_source *source, void *state)
{
    (void)state;
    source->host->trigger(source, "alarm");
    return probesd_emit_counter(source, "alarm", 1);
}

static void clear_state(struct probesd_source *source, void *state)
{
    (void)state;
    probesd_emit_counter(source, "alarm", 2);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.alarm",
    .start = start,
    .clear_state = clear_state,
};
