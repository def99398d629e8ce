/* Where a trace goes. A regular file takes its name only once the session is running, so a start
 * that fails leaves an existing file alone. */
#ifndef PROBESD_OUTPUT_TRACE_FILE_H
#define PROBESD_OUTPUT_TRACE_FILE_H

#include <glib.h>
#include <stdbool.h>

struct trace_file;

/* Checks that `path` can be written, and changes nothing. "-" is standard output, and "" the first
 * free name of trace.pftrace, trace-2.pftrace and so on. */
struct trace_file *trace_file_prepare(const char *path, GError **error);
/* Returns a descriptor that stays the file's, or -1. */
int trace_file_open(struct trace_file *file, GError **error);
bool trace_file_publish(struct trace_file *file, GError **error);
/* Reports the errors that some filesystems keep for last. */
bool trace_file_close(struct trace_file *file, GError **error);
/* Removes a file that was not published. */
void trace_file_free(struct trace_file *file);

const char *trace_file_name(const struct trace_file *file);
/* For a file_series beside it. The directory is -1 unless it is a regular file. */
int trace_file_directory(const struct trace_file *file);
const char *trace_file_base_name(const struct trace_file *file);
bool trace_file_replaces_another(const struct trace_file *file);
bool trace_file_is_stdout(const struct trace_file *file);

#endif
