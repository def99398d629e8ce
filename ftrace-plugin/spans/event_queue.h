/* Puts chosen events of all CPUs in order of time. Each CPU's reader adds its pages at its own
 * pace, and an event is handed on only once every CPU has been read up to it. */
#ifndef PROBESD_FTRACE_SPANS_EVENT_QUEUE_H
#define PROBESD_FTRACE_SPANS_EVENT_QUEUE_H

#include "encode/watcher.h"
#include "formats/format.h"

/* It holds all the fixed fields of its format, and a word after it can be read. */
struct queued_event {
    struct record record; /* on the boot clock */
    int32_t thread;
    uint32_t cpu;
};

typedef void queued_event_fn(void *data, const struct queued_event *event);
/* Events may be missing between the last one that was handed on and `until`. */
typedef void queue_gap_fn(void *data, uint64_t until);

struct event_queue;

struct event_queue *event_queue_new(size_t max_bytes, queue_gap_fn *on_gap, void *data);
void event_queue_free(struct event_queue *queue);

/* Before the first page. An event's subscribers are called in this order. */
void event_queue_subscribe(struct event_queue *queue, const struct format *format,
                           queued_event_fn *callback, void *data);
/* Takes pages on any thread, those of one CPU in their order. */
struct watcher *event_queue_watcher(struct event_queue *queue);
/* Hands on the events up to `time`, on one thread at a time. Returns how many it had no room for
 * since the last call. */
uint64_t event_queue_deliver(struct event_queue *queue, uint64_t time);

#endif
