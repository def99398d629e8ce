/* The two kinds of place that the second pass reads from. Each keeps only the blocks that it is in
 * the middle of. After an error, each behaves as at its end. */
#ifndef PROBESD_READER_CURSORS_H
#define PROBESD_READER_CURSORS_H

#include "reader/cpu_timeline.h"
#include "reader/survey.h"

struct stream_cursor {
    const struct stream *stream;
    struct cpu_timeline *timeline;
    guint next_extent;
    GBytes *block;
    const GArray *places; /* of all the block's bundles */
    guint next_place;
    uint32_t bundles_left; /* in the block */
    bool has_ended;
};

/* Gives the timeline its next bundle or its end. Returns false if it has had both. */
bool stream_cursor_feed(struct stream_cursor *cursor, const struct survey *survey,
                        struct blocks *blocks, GError **error);
void stream_cursor_clear(struct stream_cursor *cursor);

/* Walks the track events of one block by time, whatever order they were written in. */
struct track_cursor {
    uint32_t block_index;
    guint position;
    GBytes *block;
    GArray *points;
};

/* Loads the block if need be. Returns NO_TIME at the end. */
uint64_t track_cursor_time(struct track_cursor *cursor, struct blocks *blocks, GError **error);
/* The packet whose time was just returned. It lasts until the cursor is unloaded. */
void track_cursor_take(struct track_cursor *cursor, struct packet *packet);
/* Frees its memory but keeps its position. */
void track_cursor_unload(struct track_cursor *cursor);

#endif
