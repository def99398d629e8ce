/* The translation table of a replay. */
#ifndef PROBESD_FTRACE_REPLAY_REPLAY_TABLE_H
#define PROBESD_FTRACE_REPLAY_REPLAY_TABLE_H

#include "formats/table.h"
#include "replay/merger.h"

/* Adds the events, symbols and strings. For several instances it also adds a copy of each event
 * that Perfetto gives a meaning to: see merger.h. Free the result's array. */
struct copy_ids replay_table_fill(struct probesd_source *source, struct table *table,
                                  struct recording *recording, GPtrArray *events);

#endif
