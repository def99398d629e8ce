/* The account of data that a session lost, by source, CPU and stage. */
#ifndef PROBESD_HOST_LOSSES_H
#define PROBESD_HOST_LOSSES_H

#include "output/memory_store.h"
#include "output/tracks.h"

struct losses;

/* `tracks` are those of the writer that marks them. */
struct losses *losses_new(struct track_set *tracks);
void losses_free(struct losses *losses);

/* From any thread. `source` must outlive the account. */
void losses_add(struct losses *losses, const char *source, uint64_t time, int32_t cpu,
                const char *stage, uint64_t count);
/* Adds all that `store`, which may be NULL, has turned away so far. */
void losses_add_refusals(struct losses *losses, struct memory_store *store);
/* Marks in the trace what was lost since the last call. */
void losses_mark(struct losses *losses, struct probesd_writer *writer);
/* Returns a sentence for each total. */
GPtrArray *losses_describe(struct losses *losses);
/* A loss of unknown size counts as one. */
uint64_t losses_total(struct losses *losses);

#endif
