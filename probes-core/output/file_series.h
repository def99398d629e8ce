/* The numbered files of one session: NAME-0001.pftrace and so on. No existing file is replaced. */
#ifndef PROBESD_OUTPUT_FILE_SERIES_H
#define PROBESD_OUTPUT_FILE_SERIES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_series;

/* Keeps a copy of `directory`. The files are made and removed with the rights of `uid` and `gid`.
 */
struct file_series *file_series_new(int directory, const char *name, uid_t uid, gid_t gid,
                                    GError **error);
void file_series_free(struct file_series *series);
/* Instead of the user behind this process's sudo. -1 leaves the files to their maker. */
void file_series_give_to(struct file_series *series, uid_t owner, gid_t group);

/* Makes the next file, and returns a descriptor for the caller to close, or -1. An unfinished file
 * stays hidden until file_series_finish, and there may be one at a time. */
int file_series_add(struct file_series *series, bool is_unfinished, GError **error);
/* Gives the unfinished file its name, or removes it. */
bool file_series_finish(struct file_series *series, bool is_wanted, GError **error);
/* Of the last file that was given one. */
const char *file_series_last_name(const struct file_series *series);
/* Removes its oldest files, but never the last, until they take `most_bytes` at most. */
void file_series_trim(struct file_series *series, uint64_t most_bytes);
/* Removes all its files, after a start that failed. */
void file_series_withdraw(struct file_series *series);

#endif
