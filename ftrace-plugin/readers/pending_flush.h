/* Counts the readers that have yet to carry out a request. The last acknowledges it to the host. */
#ifndef PROBESD_FTRACE_READERS_PENDING_FLUSH_H
#define PROBESD_FTRACE_READERS_PENDING_FLUSH_H

#include "triggers/watcher.h"

#include <glib.h>
#include <probesd/plugin.h>
#include <stdatomic.h>

struct receipt {
    struct probesd_source *source;
    uint64_t ticket;         /* 0 if the host did not ask */
    struct watcher *watcher; /* to settle up to the time of the request; or NULL */
    uint64_t time;
    atomic_uint holders;
};

/* The caller is its first holder. */
static inline struct receipt *receipt_new(struct probesd_source *source, uint64_t ticket,
                                          struct watcher *watcher)
{
    struct receipt *receipt = g_new(struct receipt, 1);

    *receipt = (struct receipt){source, ticket, watcher, probesd_now(source), 1};
    return receipt;
}

static inline void receipt_hold(struct receipt *receipt)
{
    atomic_fetch_add(&receipt->holders, 1);
}

static inline void receipt_sign(struct receipt *receipt)
{
    if (atomic_fetch_sub(&receipt->holders, 1) == 1) {
        if (receipt->watcher)
            watcher_settle(receipt->watcher, receipt->time);
        if (receipt->ticket)
            receipt->source->host->acknowledge(receipt->source, receipt->ticket);
        g_free(receipt);
    }
}

#endif
