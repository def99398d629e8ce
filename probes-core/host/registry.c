#include "host/registry.h"

#include "config/session_options.h"
#include "lib/error.h"
#include "lib/log.h"
#include "lib/sort.h"
#include "lib/trust.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void plugin_free(void *data)
{
    struct plugin *plugin = data;

    g_free(plugin->path);
    g_ptr_array_unref(plugin->options);
    g_free(plugin);
}

struct registry *registry_new(void)
{
    struct registry *registry = g_new0(struct registry, 1);

    registry->plugins = g_ptr_array_new_with_free_func(plugin_free);
    registry->directories = g_ptr_array_new_with_free_func(g_free);
    return registry;
}

void registry_free(struct registry *registry)
{
    g_ptr_array_unref(registry->plugins);
    g_ptr_array_unref(registry->directories);
    g_free(registry);
}

const struct plugin *registry_find(const struct registry *registry, const char *name)
{
    for (guint i = 0; i < registry->plugins->len; i++) {
        const struct plugin *plugin = registry->plugins->pdata[i];

        if (strcmp(plugin->entry.name, name) == 0)
            return plugin;
    }
    return NULL;
}

static void *open_library(const char *path, GError **error)
{
    /* A constructor may print. */
    const int out = stdout_divert();

    errno = 0;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    /* The loader's text leaves this cause out. */
    if (!library)
        fail(error, EIO, "%s", errno == ENOMEM ? g_strerror(errno) : dlerror());
    stdout_restore(out);
    return library;
}

static bool read_entry(const char *real_path, struct probesd_plugin *entry, GError **error)
{
    /* Before dlopen, which runs the file's constructors. */
    if (geteuid() == 0 && !check_tamper_proof(real_path, error)) {
        g_prefix_error(error, "it would run as root, and ");
        return false;
    }
    void *library = open_library(real_path, error);
    if (!library)
        return false;
    const struct probesd_plugin *exported = dlsym(library, "probesd_plugin_entry");
    if (!exported)
        return fail(error, EIO, "it is not a plugin: it exports no probesd_plugin_entry");
    if (exported->abi_major != PROBESD_ABI_MAJOR)
        return fail(error, EIO, "it is built for plugin ABI %u, and this is ABI %d; rebuild it",
                    exported->abi_major, PROBESD_ABI_MAJOR);
    memcpy(entry, exported, MIN(exported->size, sizeof *entry));
    if (!entry->name || !*entry->name || !g_utf8_validate(entry->name, -1, NULL))
        return fail(error, EIO, "its probesd_plugin_entry lacks a size or a name");
    if (!entry->start && !entry->sample)
        return fail(error, EIO, "it has neither a start nor a sample callback");
    if (entry->min_host_size > sizeof(struct probesd_host))
        return fail(error, EIO, "it needs a newer probesd");
    return validate_declarations(entry->options, error);
}

static void add_options(GPtrArray *all, option_list options)
{
    for (; options && *options; options++)
        g_ptr_array_add(all, (void *)*options);
}

static const struct plugin *add_plugin(struct registry *registry, const char *real_path,
                                       const struct probesd_plugin *entry)
{
    struct plugin *plugin = g_new0(struct plugin, 1);

    plugin->entry = *entry;
    plugin->path = g_strdup(real_path);
    plugin->options = g_ptr_array_new();
    /* The plugin's come first, so that it can give sample_period_ms a default of its own. */
    add_options(plugin->options, entry->options);
    if (entry->sample)
        g_ptr_array_add(plugin->options, (void *)sample_period_option);
    add_options(plugin->options, common_source_options);
    g_ptr_array_add(plugin->options, NULL);
    g_ptr_array_add(registry->plugins, plugin);
    return plugin;
}

static const struct plugin *load(struct registry *registry, const char *path, bool is_fallback,
                                 GError **error)
{
    g_autofree char *real_path = realpath(path, NULL);
    struct probesd_plugin entry = {.name = ""};

    if (!real_path)
        fail(error, EIO, "%s", g_strerror(errno));
    if (!real_path || !read_entry(real_path, &entry, error)) {
        g_prefix_error(error, "%s is not loaded: ", path);
        return NULL;
    }
    const struct plugin *namesake = registry_find(registry, entry.name);
    if (!namesake)
        return add_plugin(registry, real_path, &entry);
    if (is_fallback || strcmp(namesake->path, real_path) == 0)
        return namesake;
    fail(error, EIO, "%s is not loaded: the name \"%s\" is taken by %s", path, entry.name,
         namesake->path);
    return NULL;
}

const struct plugin *registry_load_file(struct registry *registry, const char *path, GError **error)
{
    return load(registry, path, false, error);
}

bool registry_load_directory(struct registry *registry, const char *directory, bool is_fallback,
                             GError **error)
{
    DIR *entries = opendir(directory);

    if (!entries)
        return (is_fallback && errno != ENOMEM) ||
               fail(error, EINVAL, "cannot read the plugin directory %s: %s", directory,
                    g_strerror(errno));
    if (!is_fallback)
        g_ptr_array_add(registry->directories, g_strdup(directory));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (g_str_has_suffix(entry->d_name, ".so"))
            g_ptr_array_add(paths, g_build_filename(directory, entry->d_name, NULL));
    closedir(entries);
    g_ptr_array_sort(paths, compare_strings);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) refusal = NULL;

        if (!load(registry, paths->pdata[i], is_fallback, &refusal))
            log_message("%s", refusal->message);
    }
    return true;
}
