#include <probesd/plugin.h>

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR + 1,
    .name = "test.future_abi",
};
