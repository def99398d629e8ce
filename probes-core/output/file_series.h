/* The numbered files of one session: NAME-0001.pftrace and so on. No existing file is replaced. It
 * is for one thread at a time. */
#ifndef PROBESD_OUTPUT_FILE_SERIES_H
#define PROBESD_OUTPUT_FILE_SERIES_H

#include "output/directory.h"

#include <stdint.h>

struct file_series;

/* `directory` must outlive it. */
struct file_series *file_series_new(const struct directory *directory, const char *name);
void file_series_free(struct file_series *series);

/* Makes the next file, and returns a descriptor for the caller to close, or -1 and sets errno. An
 * unfinished file stays hidden until file_series_finish, and there may be one at a time. */
int file_series_add(struct file_series *series, bool is_unfinished, GError **error);
/* Gives the unfinished file its name, or removes it. */
bool file_series_finish(struct file_series *series, bool is_wanted, GError **error);
/* Of the last file that was given one, or "". */
const char *file_series_last_name(const struct file_series *series);
/* Removes its oldest files, but never the last, until they take `max_bytes` at most. Returns what
 * they then take. */
uint64_t file_series_trim(struct file_series *series, uint64_t max_bytes);
/* Removes all its files, after a start that failed. */
void file_series_withdraw(struct file_series *series);

#endif
