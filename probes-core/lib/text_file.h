/* Reading the text files of /proc and /sys, for the bundled plugins. */
#ifndef PROBESD_LIB_TEXT_FILE_H
#define PROBESD_LIB_TEXT_FILE_H

#include <glib.h>
#include <probesd/plugin.h>

/* Opens the directory that an option names. Returns a negative errno after probesd_fail. */
int open_root(struct probesd_source *source, const char *path);

/* These replace `text` with the whole file, reusing its memory. On failure it is empty. */
bool text_read_fd(GString *text, int fd);
bool text_read(GString *text, int directory, const char *path_format, ...) G_GNUC_PRINTF(3, 4);

/* Cuts the next line off `rest`. A last line without its newline was cut short, and is left out. */
char *next_line(char **rest);
/* What follows `key` where a line starts with it, if that line is whole; or NULL. */
const char *find_line(const char *text, const char *key);
/* Reads a decimal number after any blanks, and moves past it. */
bool next_number(const char **at, uint64_t *number);
/* Calls `visit` for each entry of a directory that is `prefix` and a number. */
void for_each_numbered(int directory, const char *path, const char *prefix,
                       void (*visit)(void *data, int32_t number), void *data);

/* Writes a string field. Bytes that are not UTF-8 become U+FFFD. */
void put_text(struct probesd_writer *writer, uint32_t field, const char *text, size_t size);

#endif
