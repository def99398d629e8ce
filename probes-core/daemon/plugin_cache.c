#include "daemon/plugin_cache.h"

#include "host/session.h"
#include "lib/log.h"

#include <malloc.h>

enum {
    SETTLING_MS = 1000,
    IDLE_SECONDS = 30,
    TRIM_THRESHOLD = 128 << 10,
    MMAP_THRESHOLD = 1 << 20, /* above a chunk */
};

static void on_message(void *data G_GNUC_UNUSED, enum probesd_log_level level, const char *text)
{
    if (level != PROBESD_LOG_INFO)
        log_message("%s", text);
}

static void tell_plugins(const struct plugin_cache *cache, const char *action)
{
    g_autoptr(GError) error = NULL;

    if (!run_action(cache->registry, &(struct session_owner){.message = on_message}, action, "",
                    &error))
        log_message("%s", error->message);
}

void plugin_cache_begin(struct plugin_cache *cache, const struct registry *registry)
{
    /* Left to itself, glibc raises both after a large block is freed. Each thread's arena then
     * keeps the most that any session has used of it, which even malloc_trim does not release. */
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TOP_PAD, 0);
    cache->registry = registry;
    tell_plugins(cache, "keep-warm");
}

static gboolean on_idle(void *data)
{
    struct plugin_cache *cache = data;

    cache->timer = 0;
    tell_plugins(cache, "cool-down");
    return G_SOURCE_REMOVE;
}

static gboolean on_settled(void *data)
{
    struct plugin_cache *cache = data;

    cache->settling = 0;
    tell_plugins(cache, "settle");
    /* The allocator would keep what the session had used, in the arena of each of its threads. */
    malloc_trim(0);
    return G_SOURCE_REMOVE;
}

void plugin_cache_renew(struct plugin_cache *cache)
{
    if (!cache->settling)
        cache->settling = g_timeout_add(SETTLING_MS, on_settled, cache);
    g_clear_handle_id(&cache->timer, g_source_remove);
    cache->timer = g_timeout_add_seconds(IDLE_SECONDS, on_idle, cache);
}

void plugin_cache_end(struct plugin_cache *cache)
{
    g_clear_handle_id(&cache->settling, g_source_remove);
    g_clear_handle_id(&cache->timer, g_source_remove);
    tell_plugins(cache, "cool-down");
}
