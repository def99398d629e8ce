#include "tools/probesd/service_loop.h"

#include "lib/descriptor_limit.h"
#include "tools/common/signals.h"

#include <signal.h>

enum {
    /* Clients choose their sessions' own deadlines, so those do not bound a shutdown. */
    SHUTDOWN_SECONDS = 15,
};

struct life {
    const struct service_kind *kind;
    void *service;
    guint deadline; /* 0 until it is told to end */
    bool is_out_of_patience;
};

static gboolean on_deadline(void *data)
{
    ((struct life *)data)->is_out_of_patience = true;
    return G_SOURCE_CONTINUE;
}

static void on_signal(void *data, int signal_number)
{
    struct life *life = data;

    if (signal_number != SIGTERM && signal_number != SIGINT && signal_number != SIGHUP)
        return;
    if (life->deadline) {
        life->is_out_of_patience = true;
    } else {
        life->deadline = g_timeout_add_seconds(SHUTDOWN_SECONDS, on_deadline, life);
        life->kind->shut_down(life->service);
    }
}

static bool is_over(const struct life *life)
{
    return life->is_out_of_patience || (life->deadline && !life->kind->has_sessions(life->service));
}

bool run_service(const struct service_kind *kind, const struct registry *registry,
                 const void *settings, GError **error)
{
    struct life life = {.kind = kind};
    guint signals = watch_signals(on_signal, &life, error);

    raise_descriptor_limit();
    life.service = signals ? kind->start(registry, settings, error) : NULL;
    const bool has_started = life.service != NULL;
    if (has_started) {
        while (!is_over(&life))
            g_main_context_iteration(NULL, true);
        kind->free(life.service);
    }
    g_clear_handle_id(&life.deadline, g_source_remove);
    g_clear_handle_id(&signals, g_source_remove);
    return has_started;
}
