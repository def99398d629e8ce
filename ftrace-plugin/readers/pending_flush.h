/* Counts the readers that have yet to carry out a request. The last acknowledges it to the host. */
#ifndef PROBESD_FTRACE_READERS_PENDING_FLUSH_H
#define PROBESD_FTRACE_READERS_PENDING_FLUSH_H

#include "spans/spans.h"

#include <glib.h>
#include <probesd/plugin.h>
#include <stdatomic.h>

struct pending_flush {
    struct probesd_source *source;
    uint64_t ticket;     /* 0 if the host did not ask */
    struct spans *spans; /* to settle up to the time of the request; or NULL */
    uint64_t time;
    atomic_uint references;
};

/* The caller is its first holder. */
static inline struct pending_flush *
pending_flush_new(struct probesd_source *source, uint64_t ticket, struct spans *spans, bool is_last)
{
    struct pending_flush *flush = g_new(struct pending_flush, 1);

    *flush =
        (struct pending_flush){source, ticket, spans, is_last ? SPANS_END : probesd_now(source), 1};
    return flush;
}

static inline void pending_flush_ref(struct pending_flush *flush)
{
    atomic_fetch_add(&flush->references, 1);
}

static inline void pending_flush_unref(struct pending_flush *flush)
{
    if (atomic_fetch_sub(&flush->references, 1) == 1) {
        if (flush->spans)
            spans_settle(flush->spans, flush->time);
        if (flush->ticket)
            flush->source->host->acknowledge(flush->source, flush->ticket);
        g_free(flush);
    }
}

#endif
