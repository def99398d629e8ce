/* Reading and writing the small files of tracefs, sysfs and snapshots. Failures leave errno set. */
#ifndef PROBESD_LIB_FILES_H
#define PROBESD_LIB_FILES_H

#include <glib.h>
#include <stdbool.h>

/* Returns the whole file, or NULL. */
char *file_read(int directory, const char *path);
/* Returns its lines, or none. */
char **file_read_lines(int directory, const char *path);
/* Replaces what a control file holds. */
bool file_write(int directory, const char *path, const char *text);
/* Adds to a list that others may share, where opening with O_TRUNC would delete their entries. */
bool file_append(int directory, const char *path, const char *text);
bool file_exists(int directory, const char *path);
/* Returns the names in a directory in version order, or none. */
GPtrArray *directory_list(int directory, const char *path);
int directory_open(int directory, const char *path);

#endif
