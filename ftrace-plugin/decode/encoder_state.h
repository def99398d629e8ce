/* What the parts of the encoder share: walk.c is the loop over records, message.h writes one event,
 * and encoder.c the packets around them. */
#ifndef PROBESD_FTRACE_ENCODER_STATE_H
#define PROBESD_FTRACE_ENCODER_STATE_H

#include "decode/compact_sched.h"
#include "decode/encoder.h"

enum {
    CACHED_SYMBOLS = 512,
    CACHED_TEXTS = 256,
    LONGEST_CACHED_TEXT = 48,
};

struct cached_symbol {
    uint64_t address;
    uint64_t id;
};

struct cached_text {
    uint64_t address;
    enum meaning meaning;
    uint32_t size; /* 0 in an empty slot */
    uint8_t text[LONGEST_CACHED_TEXT];
};

enum loss_stage {
    LOST_IN_OUTPUT,
    LOST_AS_UNDECODABLE,
    LOSS_STAGE_COUNT,
};

struct encoder {
    /* The open bundle's free room; none if there is no bundle. */
    uint8_t *at;
    uint8_t *limit;
    const struct table *table;
    struct compact_sched *compact;
    const struct plan **ready; /* by event id: the plans that this epoch has described */
    uint32_t pid;              /* of the last event, */
    uint32_t pid_size;         /* and as a field */
    uint64_t pid_field;
    struct veil veil;
    uint64_t event_count;
    uint64_t time; /* of the last page */

    struct encoder_setup setup;
    struct probesd_writer *writer;
    uint32_t epoch;
    uint8_t *bundle;
    uint64_t previous_end; /* every event after this time is in the open bundle or a later one */
    uint64_t last_time;
    bool follows_loss;
    bool is_blocked; /* the output had no room during this page */
    uint64_t lost[LOSS_STAGE_COUNT];

    GByteArray *new_symbols; /* to be interned by the open bundle's packet */
    GString *text;
    struct cached_symbol symbols[CACHED_SYMBOLS];
    struct cached_text texts[CACHED_TEXTS];
    bool *is_interned; /* by symbol id, in this epoch */
    struct sightings sightings;
};

/* Closes the open bundle, and opens one with at least `room`. */
bool bundle_reopen(struct encoder *encoder, size_t room);
/* Writes out the open bundle and the columns. */
void bundle_close(struct encoder *encoder);
/* Puts a plan's descriptors in the open bundle, if they fit. */
bool bundle_describe(struct encoder *encoder, const struct plan *plan);
/* What to write for a code address, interning its symbol if it has one. Takes SYMBOL_ROOM at most.
 */
uint64_t bundle_intern_symbol(struct encoder *encoder, uint64_t address);
void encoder_count_loss(struct encoder *encoder, enum loss_stage stage, uint64_t count);
void encoder_add_damage(struct encoder *encoder);

#endif
