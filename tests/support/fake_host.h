/* A host without threads or timers, which gathers what a source writes into a trace in memory.
 * Each packet's room is an allocation of its own, so that ASan sees a byte too many. */
#ifndef PROBESD_TESTS_FAKE_HOST_H
#define PROBESD_TESTS_FAKE_HOST_H

#include <glib.h>
#include <probesd/plugin.h>

typedef struct fake_host {
    struct probesd_source source;
    /* These two may be set before the first packet. */
    size_t spare_room;       /* what a packet gets beyond what it asks for */
    uint32_t refusal_period; /* every so many packets, there is no room; 0 for never */

    GByteArray *trace;
    GString *messages;
    uint64_t counted_events;
    uint64_t lost_count; /* the sum of what was reported */
    uint64_t spoilt_packets;

    GPtrArray *writers;
    GMutex lock;
    GAsyncQueue *finishing;
} FakeHost;

/* `options` may be NULL, and must outlive the host. */
FakeHost *fake_host_new(const struct probesd_value *options);
void fake_host_free(FakeHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeHost, fake_host_free)

/* Returns once the source has asked the session to stop. */
void fake_host_await_finish(FakeHost *host);
/* Whether their traces have the same bytes. */
bool fake_hosts_agree(const FakeHost *one, const FakeHost *other);

#endif
