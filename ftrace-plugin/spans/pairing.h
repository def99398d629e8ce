/* Pairs each end with the latest beginning that has its key. Latency triggers, configured spans and
 * probed calls all go through here, in order of time and on one thread at a time. */
#ifndef PROBESD_FTRACE_SPANS_PAIRING_H
#define PROBESD_FTRACE_SPANS_PAIRING_H

#include "spans/event_queue.h"

enum {
    SPAN_KEY_WORDS = 4
};

enum span_outcome {
    SPAN_ENDED,
    SPAN_CANCELLED, /* or its key began again */
    /* Lost events may have held its end and another beginning, or too many were open. */
    SPAN_LOST,
    SPAN_UNFINISHED, /* when the session stopped */
};

struct open_span;

/* A kind of span, at the start of its owner's own struct. */
struct span {
    /* Called once for each that began. `end` is the event that had its key, or NULL. */
    void (*close)(struct span *span, struct open_span *open, enum span_outcome outcome,
                  const struct queued_event *end);
};

struct span_key {
    struct span *span;
    uint64_t words[SPAN_KEY_WORDS];
};

/* At the start of its owner's own struct. */
struct open_span {
    struct span_key key;
    struct queued_event begin;
    GList link;
    size_t size;
};

struct pairing;

/* What is open may take `max_bytes`. Beyond that the oldest are lost. */
struct pairing *pairing_new(size_t max_bytes);
void pairing_free(struct pairing *pairing);

/* Returns the new one, with `size` zeroed bytes of which the first are its struct open_span. The
 * record of `begin` is kept only if `keeps_record`. */
void *pairing_begin(struct pairing *pairing, const struct span_key *key,
                    const struct queued_event *begin, size_t size, bool keeps_record);
/* Returns NULL unless the key is open. */
void *pairing_find(const struct pairing *pairing, const struct span_key *key);
/* These two close and free it. */
void pairing_end(struct pairing *pairing, struct open_span *open, const struct queued_event *end);
void pairing_cancel(struct pairing *pairing, struct open_span *open);

/* A queue_gap_fn, whose data is the pairing. */
void pairing_note_gap(void *data, uint64_t until);
/* Closes all that is open, the oldest first. */
void pairing_finish(struct pairing *pairing);

struct pairing_losses {
    uint64_t to_limit;
    uint64_t to_gaps;
};

/* Those since the last call. */
struct pairing_losses pairing_take_losses(struct pairing *pairing);

#endif
