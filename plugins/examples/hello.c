/* A counter, sampled ten times a second.
 *
 *   cc -shared -fPIC $(pkg-config --cflags --libs probesd-plugin) -o hello.so hello.c
 */
#include <probesd/plugin.h>

struct hello {
    int64_t ticks;
};

static int sample(struct probesd_source *source, void *state)
{
    struct hello *hello = state;

    return probesd_emit_counter(source, "hello.ticks", ++hello->ticks);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "example.hello",
    .state_size = sizeof(struct hello),
    .sample = sample,
};
