/* Counts the readers that have yet to carry out a request. The last acknowledges it to the host. */
#ifndef PROBESD_FTRACE_RECEIPT_H
#define PROBESD_FTRACE_RECEIPT_H

#include <glib.h>
#include <probesd/plugin.h>
#include <stdatomic.h>

struct receipt {
    struct probesd_source *source;
    uint64_t ticket;
    atomic_uint holders;
};

/* The caller is its first holder. */
static inline struct receipt *receipt_new(struct probesd_source *source, uint64_t ticket)
{
    struct receipt *receipt = g_new(struct receipt, 1);

    *receipt = (struct receipt){source, ticket, 1};
    return receipt;
}

static inline void receipt_hold(struct receipt *receipt)
{
    atomic_fetch_add(&receipt->holders, 1);
}

static inline void receipt_sign(struct receipt *receipt)
{
    if (atomic_fetch_sub(&receipt->holders, 1) == 1) {
        receipt->source->host->acknowledge(receipt->source, receipt->ticket);
        g_free(receipt);
    }
}

#endif
