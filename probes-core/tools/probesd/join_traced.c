#include "tools/probesd/join_traced.h"

#include "tools/probesd/service_loop.h"

static void *start(const struct registry *registry, const void *settings, GError **error)
{
    return producer_new(registry, settings, error);
}

static void shut_down(void *producer)
{
    producer_shut_down(producer);
}

static bool has_sessions(const void *producer)
{
    return producer_has_sessions(producer);
}

static void free_producer(void *producer)
{
    producer_free(producer);
}

bool join_traced(const struct registry *registry, const struct producer_settings *settings,
                 GError **error)
{
    static const struct service_kind kind = {start, shut_down, has_sessions, free_producer};

    return run_service(&kind, registry, settings, error);
}
