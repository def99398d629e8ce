/* Takes the numbers and texts of a trace.dat in turn, from the file or from memory. After the first
 * fault every take gives zero or an empty text, so a caller need only check at the end. */
#ifndef PROBESD_FTRACE_REPLAY_CURSOR_H
#define PROBESD_FTRACE_REPLAY_CURSOR_H

#include "replay/decompressor.h"

#include <stdint.h>
#include <stdio.h>

typedef struct cursor {
    FILE *file;           /* or NULL, */
    const uint8_t *bytes; /* for these */
    uint8_t *owned;
    uint64_t at;
    uint64_t end;
    uint64_t allocated; /* by the takes, against MAX_DAT_SECTION */
    const char *fault;  /* completes "that part ...", or NULL */
    bool is_big_endian;
} Cursor;

/* A file serves one cursor at a time. */
Cursor cursor_in_file(FILE *file, uint64_t file_size, uint64_t offset, bool is_big_endian);
Cursor cursor_in_memory(const void *bytes, size_t size, bool is_big_endian);
/* Takes a compressed block, with its two sizes, and returns a cursor in what it holds. */
Cursor cursor_decompress(Cursor *cursor, enum compression compression);
void cursor_clear(Cursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cursor, cursor_clear)

/* Keeps the first fault. */
void cursor_fail(Cursor *cursor, const char *fault);
void cursor_skip(Cursor *cursor, uint64_t size);
uint64_t take_number(Cursor *cursor, size_t width);
/* Adds a terminator. Never NULL. */
char *take_bytes(Cursor *cursor, uint64_t size);
/* The same, after a size of that width. */
char *take_blob(Cursor *cursor, size_t width);
/* Up to a terminator. Never NULL. */
char *take_name(Cursor *cursor);

#endif
