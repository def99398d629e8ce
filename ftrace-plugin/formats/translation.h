/* Builds a session's translation table from the files of tracefs, or copies of them. */
#ifndef PROBESD_FTRACE_FORMATS_TRANSLATION_H
#define PROBESD_FTRACE_FORMATS_TRANSLATION_H

#include "formats/table.h"
#include "replay/merger.h"

#include <probesd/plugin.h>

struct table *translation_new(struct probesd_source *source, uint32_t long_size, GError **error);
struct format *read_format(int directory, const char *event, GError **error);
/* Adds the events, and takes those out of the list whose format is unusable, with a warning. */
void translation_add_events(struct probesd_source *source, struct table *table, int directory,
                            GPtrArray *events);
/* Loads the symbols and strings that the table's plans need. `kallsyms` is relative to `directory`.
 */
void translation_finish(struct probesd_source *source, struct table *table, int directory,
                        const char *kallsyms);

/* Does both for a replay. For several instances it also adds a copy of each event that Perfetto
 * gives a meaning to: see import/merger.h. Free the result's array. */
struct copy_ids translation_add_recording(struct probesd_source *source, struct table *table,
                                          struct recording *recording, GPtrArray *events);

#endif
