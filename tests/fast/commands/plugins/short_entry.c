/* A plugin as if built against an earlier header, in which the entry ended before flush. */
#include <probesd/plugin.h>

#include <stdlib.h>

static int sample(struct probesd_source *source, void *state)
{
    int64_t *samples = state;

    if (++*samples == 3)
        source->host->finish(source);
    return probesd_emit_counter(source, "samples", *samples);
}

static void beyond_the_entry(struct probesd_source *source, void *state)
{
    (void)source;
    (void)state;
    abort();
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = offsetof(struct probesd_plugin, flush),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "test.short_entry",
    .state_size = sizeof(int64_t),
    .sample = sample,
    .destroy = beyond_the_entry,
};
