/* What the parts of the encoder share: walk.c is the loop over records, message.c writes events,
 * and bundle.c the packets around them. */
#ifndef PROBESD_FTRACE_ENCODE_ENCODER_STATE_H
#define PROBESD_FTRACE_ENCODE_ENCODER_STATE_H

#include "encode/compact_sched.h"
#include "encode/encoder_setup.h"
#include "encode/stack_samples.h"
#include "encode/text_cache.h"
#include "lib/u64_map.h"

enum {
    CACHED_SYMBOLS = 512,
    CACHED_FILTER_ANSWERS = 256,
    DEAD_STATES = 0x30, /* EXIT_DEAD and EXIT_ZOMBIE */
};

struct cached_symbol {
    uint64_t address;
    uint64_t id;
};

enum loss_stage {
    LOST_IN_OUTPUT,
    LOST_AS_UNDECODABLE,
    LOSS_STAGE_COUNT,
};

/* What consecutive events mostly share: the high bits of their time, and their thread. */
struct event_header {
    uint64_t high_time;
    uint32_t pid;
    uint32_t size;
    uint8_t bytes[16]; /* the end of the time's varint, and the pid's field */
};

enum outcome {
    WRITTEN,
    NO_ROOM,
    UNDECODABLE,
};

struct encoder {
    /* The open bundle's free room; none if there is no bundle. */
    uint8_t *at;
    uint8_t *limit;
    const struct table *table;
    struct compact_sched *compact;
    const struct event_layout *
        *ready; /* by event id: the plain layouts that this epoch has described */
    struct event_header header;
    struct probesd_pointer_hash pointers;
    struct probesd_pointer_hash numbers;
    uint64_t event_count;
    enum outcome failure; /* of the last message that was not written */
    uint64_t time;        /* of the last page */

    struct encoder_setup setup;
    struct probesd_writer *writer;
    uint32_t epoch;
    uint8_t *bundle;
    uint64_t previous_end; /* every event after this time is in the open bundle or a later one */
    uint64_t last_time;
    uint64_t reported_events;
    bool follows_loss;
    bool is_blocked; /* the output had no room during this page */
    uint64_t lost[LOSS_STAGE_COUNT];

    GByteArray *new_symbols; /* to be interned by the open bundle's packet */
    struct text_cache *texts;
    struct cached_symbol symbols[CACHED_SYMBOLS];
    bool *is_described;      /* by event id, in this epoch */
    struct u64_map interned; /* the ids of this epoch's symbols */
    uint32_t symbols_version;
    bool has_checked_symbols; /* since the last report */
    struct stack_samples stacks;
    /* The filter's recent answers, by tid; 0 in an empty slot. */
    uint32_t followed[CACHED_FILTER_ANSWERS];
    uint32_t strangers[CACHED_FILTER_ANSWERS];
    struct seen_ids seen;
};

#endif
