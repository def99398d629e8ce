/* What a trace says apart from its events, wherever in the file it says it. */
#ifndef PROBESD_READER_FACTS_H
#define PROBESD_READER_FACTS_H

#include "reader/bundle.h"
#include "reader/loss.h"
#include "reader/packet.h"

struct described_thread {
    int32_t process;      /* 0 if it is not known */
    const char *name;     /* may be NULL */
    bool is_program_name; /* which stands in until the thread's own turns up */
};

/* The first two are for tracks that no trace describes. */
enum {
    TRIGGER_TRACK_INDEX,
    UNKNOWN_TRACK_INDEX,
    FIRST_TRACK_INDEX,
};

struct track {
    uint64_t uuid;
    uint32_t index; /* counts the tracks of a trace from 0 */
    const char *name;
    bool has_losses;
};

struct trace_facts {
    const char *kernel_release; /* these two may be NULL */
    const char *machine;
    GHashTable *threads; /* struct described_thread, by id */
    GHashTable *tracks;  /* struct track, by uuid */
    /* Counts without a time, for a trace that has no marks of its losses: struct trace_loss. */
    GArray *untimed_losses;
    uint64_t started_at;   /* 0 if it is not known, or if the kernel's history was kept */
    uint64_t first_sample; /* of polled sources; NO_TIME without any */
    uint64_t last_sample;

    GStringChunk *strings;
    GArray *raw_clock_readings;
    GArray *kernel_losses; /* by CPU: before and after the session */
    uint64_t writer_losses;
    uint64_t dropped_runs;
    bool has_loss_marks;
    bool keeps_history;
};

void facts_init(struct trace_facts *facts);
void facts_clear(struct trace_facts *facts);
/* Fails on a packet that is broken, or too large to unpack. */
bool facts_learn(struct trace_facts *facts, const struct packet *packet);
void facts_finish(struct trace_facts *facts);

/* What to add to a time of that clock, near `time`, for one of the boot clock. */
uint64_t facts_clock_shift(const struct trace_facts *facts, const struct ftrace_clock *clock,
                           uint64_t time);

#endif
