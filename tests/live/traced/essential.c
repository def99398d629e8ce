/* An essential source that fails as soon as it is recording. */
#include <probesd/plugin.h>

static void give_up(struct probesd_source *source, void *data)
{
    (void)data;
    probesd_fail(source, 0, "gave up");
}

static int start(struct probesd_source *source, void *state)
{
    source->host->watch_timer(source, 1, give_up, state);
    return 0;
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.essential",
    .flags = PROBESD_ESSENTIAL,
    .start = start,
};
