/* Reading and writing the small files of /proc, /sys and tracefs. Failures leave errno set. */
#ifndef PROBESD_LIB_FILES_H
#define PROBESD_LIB_FILES_H

#include <glib.h>
#include <stdbool.h>

enum file_end {
    FILE_ENDS_AT_EMPTY_READ,
    /* Saves a system call, for a file of short records: a read that leaves most of its room. */
    FILE_ENDS_AT_SHORT_READ,
};

/* For reading. It does not wait for a FIFO. */
int file_open(int directory, const char *path);
/* Replaces `text` with the whole file, reusing its memory. On failure it is empty. */
bool file_read_into(GString *text, int fd, enum file_end end);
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
