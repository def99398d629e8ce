#include "config/instance_spec.h"

#include "tracefs/claim.h"

#include <inttypes.h>

static void clear_setting(void *data)
{
    struct setting *setting = data;

    g_free(setting->file);
    g_free(setting->value);
}

struct instance_spec *instance_spec_new(const char *borrowed_name)
{
    struct instance_spec *spec = g_new0(struct instance_spec, 1);

    spec->borrowed_name = g_strdup(borrowed_name);
    spec->settings = g_array_new(false, false, sizeof(struct setting));
    g_array_set_clear_func(spec->settings, clear_setting);
    spec->events = g_ptr_array_new_with_free_func(g_free);
    spec->stack_events = g_ptr_array_new_with_free_func(g_free);
    return spec;
}

void instance_spec_free(struct instance_spec *spec)
{
    g_free(spec->borrowed_name);
    g_clear_pointer(&spec->cpus, g_array_unref);
    g_array_unref(spec->settings);
    g_ptr_array_unref(spec->events);
    g_ptr_array_unref(spec->stack_events);
    g_clear_pointer(&spec->cgroups, g_ptr_array_unref);
    g_clear_pointer(&spec->cgroup_threads, g_array_unref);
    g_free(spec);
}

static struct setting *find(const struct instance_spec *spec, const char *file)
{
    for (guint i = 0; i < spec->settings->len; i++)
        if (strcmp(g_array_index(spec->settings, struct setting, i).file, file) == 0)
            return &g_array_index(spec->settings, struct setting, i);
    return NULL;
}

void instance_spec_set(struct instance_spec *spec, enum setting_kind kind, const char *file,
                       const char *value)
{
    const struct setting setting = {kind, g_strdup(file), g_strdup(value)};
    struct setting *earlier = find(spec, file);

    if (earlier) {
        clear_setting(earlier);
        *earlier = setting;
    } else {
        g_array_append_val(spec->settings, setting);
    }
}

void instance_spec_set_number(struct instance_spec *spec, enum setting_kind kind, const char *file,
                              int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);

    instance_spec_set(spec, kind, file, text);
}

const char *instance_spec_get(const struct instance_spec *spec, const char *file)
{
    const struct setting *setting = find(spec, file);

    return setting ? setting->value : NULL;
}

const char *instance_spec_filter(const struct instance_spec *spec, const char *event)
{
    g_autofree char *file = g_strconcat("events/", event, "/filter", NULL);

    return instance_spec_get(spec, file);
}

bool instance_spec_is_reusable(const struct instance_spec *spec)
{
    for (guint i = 0; i < spec->settings->len; i++) {
        const struct setting *setting = &g_array_index(spec->settings, struct setting, i);

        if (setting->kind == SETTING_NEEDED && strcmp(setting->file, "trace_clock") != 0)
            return false;
    }
    for (guint i = 0; i < spec->events->len; i++)
        if (claim_has_prefix(spec->events->pdata[i]))
            return false;
    return !spec->borrowed_name && !spec->cpus && !spec->cgroups &&
           !instance_spec_get(spec, "set_event_notrace_pid");
}

char *instance_spec_key(const struct instance_spec *spec)
{
    GString *key = g_string_new(NULL);

    if (spec->borrowed_name)
        g_string_printf(key, "borrowed %s %d\n", spec->borrowed_name, spec->keeps_history);
    else
        g_string_printf(key, "private %" PRIu32 "\n", spec->drain_period_ms);
    /* perf's events are fixed when they are opened, so no other session can add to them. */
    if (spec->cgroups)
        g_string_append_printf(key, "cgroups %p\n", (const void *)spec);
    for (guint i = 0; spec->cpus && i < spec->cpus->len; i++)
        g_string_append_printf(key, "cpu%d\n", g_array_index(spec->cpus, int, i));
    for (guint i = 0; i < spec->settings->len; i++) {
        const struct setting *setting = &g_array_index(spec->settings, struct setting, i);

        if (!spec->borrowed_name || setting->kind == SETTING_NEEDED)
            g_string_append_printf(key, "%s=%s\n", setting->file, setting->value);
    }
    /* Removing a probe empties every buffer that ever had it enabled, so that one is not shared. */
    for (guint i = 0; i < spec->events->len; i++)
        if (claim_has_prefix(spec->events->pdata[i]))
            g_string_append_printf(key, "%s\n", (const char *)spec->events->pdata[i]);
    return g_string_free(key, false);
}
