/* What is done to all of a session's sources at once. */
#ifndef PROBESD_HOST_SOURCES_H
#define PROBESD_HOST_SOURCES_H

#include "host/source.h"

static inline struct source *source_at(const struct session *session, guint index)
{
    return session->sources->pdata[index];
}

/* In these, a source that fails is left out, unless the session would be wrong or empty without it.
 */
bool sources_check(struct session *session, GError **error);
bool sources_setup(struct session *session, GError **error);
bool sources_start(struct session *session, GError **error);
void sources_destroy(struct session *session);

/* Counts the packets that their writers have dropped since the last call. */
void sources_count_losses(struct session *session);
/* Hands the output what was written on the event loop, with the marks of losses. */
void sources_commit(struct session *session);
/* Writes again what a file that begins here would lack. */
void sources_describe_again(struct session *session);

/* Events are counted when their writer commits. */
uint64_t sources_events(const struct session *session);
/* Whether there are any, but for those that only describe others'. */
bool sources_have_content(const struct session *session);

#endif
