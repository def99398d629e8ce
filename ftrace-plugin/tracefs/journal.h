/* How to put back an instance that is not ours. Each change is noted in a file under /run before it
 * is made, so that the next probesd can undo what a killed one did. */
#ifndef PROBESD_FTRACE_TRACEFS_JOURNAL_H
#define PROBESD_FTRACE_TRACEFS_JOURNAL_H

#include "lib/error.h"

/* An instance is named as under instances/, and the top level "". */
char *instance_path(const char *name);

/* Notes how to undo the writing of `value` to `file`. Clears `is_needed` if the file already says
 * so. */
bool journal_note(const char *instance_name, int directory, const char *file, const char *value,
                  bool *is_needed, GError **error);
/* Undoes every noted change, last first, and forgets them. The caller holds the instance's lock.
 * It fails unless all are undone. Those that may yet succeed stay for the next probesd. */
bool journal_undo(const char *instance_name, int directory, GError **error);
/* For an instance that is gone. */
void journal_discard(const char *instance_name);
/* The names of the instances that have a journal. */
GPtrArray *journal_list(void);

#endif
