/* Steps that write nothing, and tell other plugins of the threads and files that an event names. */
#ifndef PROBESD_FTRACE_FORMATS_NOTES_H
#define PROBESD_FTRACE_FORMATS_NOTES_H

#include "formats/step.h"

/* These append to an array of struct step. */
void add_thread_notes(GArray *steps, const struct format *format);
void add_inode_note(GArray *steps, const struct format *format);

/* Returns NULL unless there is such a field, and it is an integer of 32 or 64 bits. */
const struct field *find_word(const struct format *format, const char *name);

#endif
