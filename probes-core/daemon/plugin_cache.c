#include "daemon/plugin_cache.h"

#include "host/session.h"
#include "lib/log.h"

#include <malloc.h>

enum {
    SETTLING_MS = 1000,
    WARM_SECONDS = 30,
};

static void on_message(void *data G_GNUC_UNUSED, enum probesd_log_level level, const char *text)
{
    if (level != PROBESD_LOG_INFO)
        log_message("%s", text);
}

static void tell_plugins(const struct warmth *warmth, const char *action)
{
    g_autoptr(GError) error = NULL;

    if (!run_action(warmth->registry, &(struct session_owner){.message = on_message}, action, "",
                    &error))
        log_message("%s", error->message);
}

void warmth_begin(struct warmth *warmth, const struct registry *registry)
{
    warmth->registry = registry;
    tell_plugins(warmth, "keep-warm");
}

static gboolean on_idle(void *data)
{
    struct warmth *warmth = data;

    warmth->timer = 0;
    tell_plugins(warmth, "cool-down");
    return G_SOURCE_REMOVE;
}

static gboolean on_settled(void *data)
{
    struct warmth *warmth = data;

    warmth->settling = 0;
    tell_plugins(warmth, "settle");
    /* The allocator would keep what the session had used, in the arena of each of its threads. */
    malloc_trim(0);
    return G_SOURCE_REMOVE;
}

void warmth_renew(struct warmth *warmth)
{
    if (!warmth->settling)
        warmth->settling = g_timeout_add(SETTLING_MS, on_settled, warmth);
    g_clear_handle_id(&warmth->timer, g_source_remove);
    warmth->timer = g_timeout_add_seconds(WARM_SECONDS, on_idle, warmth);
}

void warmth_end(struct warmth *warmth)
{
    g_clear_handle_id(&warmth->settling, g_source_remove);
    g_clear_handle_id(&warmth->timer, g_source_remove);
    tell_plugins(warmth, "cool-down");
}
