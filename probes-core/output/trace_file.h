/* Where a trace goes. A new name appears once the session is running. An earlier trace keeps its
 * name until the new one has content. Any other file is left alone. */
#ifndef PROBESD_OUTPUT_TRACE_FILE_H
#define PROBESD_OUTPUT_TRACE_FILE_H

#include "output/file_series.h"

struct trace_file;

/* Checks that `path` can be written, and changes nothing. "-" is standard output, and "" the first
 * free name of trace.pftrace, trace-2.pftrace and so on. */
struct trace_file *trace_file_prepare(const char *path, GError **error);
/* The same for a regular file in a client's directory, of whose descriptor it keeps a copy. */
struct trace_file *trace_file_prepare_in(const struct directory *directory, const char *name,
                                         GError **error);
/* Removes a file that has not taken its name. */
void trace_file_free(struct trace_file *file);

/* Lets it replace a file that is not a trace. */
void trace_file_force(struct trace_file *file);
/* Checks that what has the name now may be replaced, and keeps other sessions from it. */
bool trace_file_reserve(struct trace_file *file, GError **error);
/* Leaves that to whoever reserves it next. */
void trace_file_release(struct trace_file *file);
/* Reserves first. Returns a descriptor that stays the file's, or -1. */
int trace_file_open(struct trace_file *file, GError **error);
/* For the start of a session: gives the file its name, unless something there is worth keeping. */
bool trace_file_claim(struct trace_file *file, GError **error);
/* For a file that has content. If the name has been taken meanwhile, it gets another, and fails. */
bool trace_file_publish(struct trace_file *file, GError **error);
/* After a start that failed: removes what it has claimed, and its series. */
void trace_file_withdraw(struct trace_file *file);
/* Reports the errors that some filesystems keep for last. */
bool trace_file_close(struct trace_file *file, GError **error);

const char *trace_file_name(const struct trace_file *file);
const char *trace_file_base_name(const struct trace_file *file);
/* The path of a file in the same directory. */
char *trace_file_sibling(const struct trace_file *file, const char *name);
/* These are -1 and NULL unless it is a regular file. */
int trace_file_directory(const struct trace_file *file);
struct file_series *trace_file_series(const struct trace_file *file);
/* Whether it has reserved a file that is not empty, and has yet to replace it. */
bool trace_file_awaits_content(const struct trace_file *file);
bool trace_file_is_stdout(const struct trace_file *file);

#endif
