/* The loaded plugins. They are never unloaded, so that stack traces keep their names. */
#ifndef PROBESD_HOST_REGISTRY_H
#define PROBESD_HOST_REGISTRY_H

#include "config/validate.h"

#include <probesd/plugin.h>

struct plugin {
    struct probesd_plugin entry; /* a copy, in which members that the plugin predates are zero */
    char *path;
    GPtrArray *options; /* all that its "config" may hold, the host's keys included */
};

struct registry {
    GPtrArray *plugins;
    GPtrArray *directories; /* that were loaded, but for the fallback */
};

struct registry *registry_new(void);
void registry_free(struct registry *registry);

/* Loads each *.so in `directory`, and logs those that it must refuse. The plugins of a fallback
 * directory give way silently to those that are already loaded. */
bool registry_load_directory(struct registry *registry, const char *directory, bool is_fallback,
                             GError **error);
const struct plugin *registry_load_file(struct registry *registry, const char *path,
                                        GError **error);
const struct plugin *registry_find(const struct registry *registry, const char *name);

static inline option_list plugin_options(const struct plugin *plugin)
{
    return (option_list)plugin->options->pdata;
}

#endif
