/* Text from a trace, made safe to show: no control character, no character that reorders or breaks
 * lines, and only valid UTF-8. */
#ifndef PROBESD_REPORTS_ESCAPE_H
#define PROBESD_REPORTS_ESCAPE_H

#include "reports/printer.h"

enum notation {
    AS_TEXT, /* \n, \t, \x1b, \u202e */
    AS_JSON, /* for the inside of a string; a byte that is not UTF-8 becomes U+FFFD */
};

enum {
    ESCAPE_GROWTH = 6, /* at most, in bytes for each byte */
    LONGEST_ESCAPED_PIECE = 512,
};

char *put_escaped(char *at, const char *text, size_t size, enum notation notation);
char *print_long_escaped(struct printer *printer, char *at, const char *text, size_t size,
                         enum notation notation);

/* For text of any length. It leaves at least half of PRINTER_ROOM. */
static inline char *print_escaped(struct printer *printer, char *at, const void *text, size_t size,
                                  enum notation notation)
{
    return G_LIKELY(size <= LONGEST_ESCAPED_PIECE)
               ? put_escaped(printer_room(printer, at), text, size, notation)
               : print_long_escaped(printer, at, text, size, notation);
}

/* The caller frees it. */
char *escape_text(const char *text);

#endif
