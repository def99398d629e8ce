/* Buffered output, fast enough for a line for each event. */
#ifndef PROBESD_REPORTS_PRINTER_H
#define PROBESD_REPORTS_PRINTER_H

#include "model/number_text.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PRINTER_SIZE = 128 << 10,
    PRINTER_ROOM = 8 << 10,
};

struct printer {
    char *at;
    int fd;
    int failure;    /* the errno of the first write that failed; later ones are skipped */
    bool is_unused; /* no flush has had anything to write */
    char buffer[PRINTER_SIZE];
};

struct printer *printer_new(int fd);
void printer_flush(struct printer *printer);
/* Flushes and frees it. A reader that has gone away is no failure. */
bool printer_finish(struct printer *printer, GError **error);

/* Takes what was put up to `at`, and returns where the next PRINTER_ROOM bytes may go. */
static inline char *printer_room(struct printer *printer, char *at)
{
    printer->at = at;
    if (G_UNLIKELY(at > printer->buffer + PRINTER_SIZE - PRINTER_ROOM))
        printer_flush(printer);
    return printer->at;
}

void printer_add(struct printer *printer, const char *text);

/* Two digits for each byte, of any number of bytes. */
char *print_hex_bytes(struct printer *printer, char *at, const char *bytes, size_t size);

/* Text that is made once and written often. */
struct label {
    char *text;
    size_t size;
};

enum {
    LABEL_PADDING = 48
};

/* The label must be zeroed or set. */
void label_set(struct label *label, const char *text, const char *end);

static inline char *put_label(char *at, const struct label *label)
{
    if (G_LIKELY(label->size <= LABEL_PADDING))
        memcpy(at, label->text, LABEL_PADDING);
    else
        memcpy(at, label->text, label->size);
    return at + label->size;
}

#endif
