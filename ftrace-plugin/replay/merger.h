/* One CPU's pages as the encoder wants them: a single stream, in time order, with final times.
 *
 * Perfetto keeps one state for each CPU, which an event that two instances recorded would change
 * twice. So for each kind of event one instance leads, and the others' records get the id of a
 * copy: a layout with the same name and fields, to which Perfetto gives no meaning. */
#ifndef PROBESD_FTRACE_REPLAY_MERGER_H
#define PROBESD_FTRACE_REPLAY_MERGER_H

#include "replay/page_stream.h"

/* By which a reader of the trace can tell a copy. */
#define COPY_GROUP_SUFFIX ".copy"

struct copy_ids {
    uint16_t *of;   /* by an event's id: that of its copy, or 0; NULL where nothing is copied */
    uint32_t count; /* which is also the first id of a copy */
};

struct merger_setup {
    const struct recording *recording;
    const struct copy_ids *copy_ids;
    const atomic_bool *is_cancelled;
};

typedef struct merger Merger;

/* The runs are all those of one CPU. */
Merger *merger_new(const struct merger_setup *setup, const struct page_run *runs, guint count);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* As for a page_stream. */
bool merger_next(Merger *merger, struct streamed_page *next);
int merger_error(const Merger *merger);
/* How many records have become copies. */
uint64_t merger_copy_count(const Merger *merger);

#endif
