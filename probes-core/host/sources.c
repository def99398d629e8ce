#include "host/sources.h"

#include "host/service_packets.h"
#include "lib/clock.h"

static bool advance(struct session *session, bool (*step)(struct source *, GError **),
                    GError **error)
{
    guint alive = 0;

    for (guint i = 0; i < session->sources->len; i++)
        alive += source_at(session, i)->phase != SOURCE_DESTROYED;
    for (guint i = 0; i < session->sources->len; i++) {
        struct source *source = source_at(session, i);
        g_autoptr(GError) failure = NULL;

        if (source->phase == SOURCE_DESTROYED || step(source, &failure))
            continue;
        if (!has_outer_service(session) &&
            (--alive == 0 || step == source_check || failure->code == EINVAL ||
             source->plugin->flags & PROBESD_ESSENTIAL)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        session_tell(session, SESSION_LOG_FAULT, "%s; recording without it", failure->message);
        session->has_failed = true;
        source_destroy(source);
    }
    return true;
}

bool sources_check(struct session *session, GError **error)
{
    return advance(session, source_check, error);
}

bool sources_setup(struct session *session, GError **error)
{
    return advance(session, source_setup, error);
}

bool sources_start(struct session *session, GError **error)
{
    session->start_time = trace_time();
    write_service_event(session, SERVICE_TRACING_STARTED);
    writer_commit(&session->writer->public);
    if (!advance(session, source_start, error))
        return false;
    write_service_event(session, SERVICE_SOURCES_STARTED);
    sources_commit(session);
    return true;
}

void sources_destroy(struct session *session)
{
    for (guint i = 0; i < session->sources->len; i++)
        source_destroy(source_at(session, i));
}

void sources_count_losses(struct session *session)
{
    for (guint i = 0; i < session->sources->len; i++)
        source_count_losses(source_at(session, i));
}

void sources_commit(struct session *session)
{
    sources_count_losses(session);
    losses_mark(session->losses, &session->writer->public);
    for (guint i = 0; i < session->sources->len; i++)
        writer_commit(source_at(session, i)->public.writer);
    writer_commit(&session->writer->public);
}

void sources_describe_again(struct session *session)
{
    write_machine(session);
    for (guint i = 0; i < session->sources->len; i++)
        if (source_at(session, i)->phase == SOURCE_RUNNING)
            source_clear_state(source_at(session, i));
}

uint64_t sources_events(const struct session *session)
{
    uint64_t events = 0;

    for (guint i = 0; i < session->sources->len; i++)
        events += source_events(source_at(session, i));
    return events;
}

bool sources_have_content(const struct session *session)
{
    bool has_only_observers = true;

    for (guint i = 0; i < session->sources->len; i++) {
        const struct source *source = source_at(session, i);

        if (!source->is_observer && source_events(source))
            return true;
        has_only_observers &= source->is_observer;
    }
    return has_only_observers && sources_events(session);
}
