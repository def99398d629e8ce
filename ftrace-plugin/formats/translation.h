/* Builds a session's translation table from the files of tracefs, or copies of them. */
#ifndef PROBESD_FTRACE_FORMATS_TRANSLATION_H
#define PROBESD_FTRACE_FORMATS_TRANSLATION_H

#include "formats/format_file.h"
#include "formats/table.h"

#include <probesd/plugin.h>

struct table *translation_new(struct probesd_source *source, uint32_t long_size);

/* Adds the events, and takes those out of the list whose format is unusable, with a warning. */
void translation_add_events(struct probesd_source *source, struct table *table, int directory,
                            GPtrArray *events);
/* The same for events of the group "syscalls", which are written as those of raw_syscalls. With
 * `keeps_strings`, the strings that the kernel copies follow as an event sys_path_NAME. */
void translation_add_syscalls(struct probesd_source *source, struct table *table, int directory,
                              GPtrArray *events, bool keeps_strings);
/* The same where `texts` has the formats by event. */
void translation_add_texts(struct probesd_source *source, struct table *table, GHashTable *texts,
                           GPtrArray *events);

/* Loads the symbols and strings that the table needs. `kallsyms` is relative to `directory`. */
void translation_finish(struct probesd_source *source, struct table *table, int directory,
                        const char *kallsyms);
/* Part of that, for symbols that come from elsewhere. `reason` completes "`origin` ...". */
void translation_use_symbols(struct probesd_source *source, struct table *table,
                             struct probesd_kernel_symbols *symbols, const char *origin,
                             const char *reason);

#endif
