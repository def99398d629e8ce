/* Looks through pages for the events that fire triggers. It is a second pass, so that sessions
 * without triggers pay nothing. Readers of all CPUs share one. */
#ifndef PROBESD_FTRACE_TRIGGERS_WATCHER_H
#define PROBESD_FTRACE_TRIGGERS_WATCHER_H

#include "encode/values.h"

#include <probesd/plugin.h>

enum watch_role {
    WATCH_FIRES,  /* at once */
    WATCH_BEGINS, /* a wait for the end with the same key */
    WATCH_ENDS,
    WATCH_CANCELS, /* a beginning that failed its test */
    WATCH_RESETS,  /* events were lost, perhaps ends among them */
};

struct watch_rule {
    enum watch_role role;
    uint32_t trigger; /* its index */
    uint16_t id;
    uint32_t least_length;
    struct integer key;
    bool hides_key; /* as it is a kernel address */
    /* A beginning counts if (tested & mask) == expected. */
    struct integer tested;
    uint64_t mask;
    uint64_t expected;
};

struct watched_trigger {
    const char *name;
    uint64_t threshold_ns;
    bool ignores_zero_key;
    bool hides_key; /* if any of its rules does */
};

struct watcher;

/* On the event loop, and all before any reader has it. */
struct watcher *watcher_new(struct probesd_source *source);
void watcher_free(struct watcher *watcher);
uint32_t watcher_add_trigger(struct watcher *watcher, struct watched_trigger trigger);
void watcher_add_rule(struct watcher *watcher, const struct watch_rule *rule);

/* The CPU of a page, and the times between which its session wants events. */
struct page_origin {
    int cpu;
    uint64_t begin;
    uint64_t end;
    uint64_t to_boot_time; /* added to a time of the page */
};

void watcher_add_page(struct watcher *watcher, struct page page, const struct page_origin *origin);
void watcher_scan(struct watcher *watcher, struct page page, uint64_t not_before);
/* Every CPU has been read up to `time`, so the events before it can be put in order and paired. */
void watcher_settle(struct watcher *watcher, uint64_t time);

#endif
