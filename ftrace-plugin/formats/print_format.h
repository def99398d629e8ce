/* The kernel's printf conversions. */
#ifndef PROBESD_FTRACE_FORMATS_PRINT_FORMAT_H
#define PROBESD_FTRACE_FORMATS_PRINT_FORMAT_H

#include "formats/format.h"

struct conversion {
    const char *start; /* its % */
    const char *end;
    int stars;         /* arguments that it takes first, for width and precision */
    size_t flags_size; /* of what lies between the % and the length */
    char length[3];    /* "", "h", "ll", "z" and so on */
    char type;
    char pointer_kind; /* what follows %p, or 0 */
};

/* Finds the next conversion in `text`, "%%" included. */
bool conversion_next(const char *text, struct conversion *conversion);

/* Sets shown_as in each field that an event's "print fmt" passes straight to a conversion. A
 * field's type does not say whether an unsigned long is a count, a pointer or a code address; this
 * does. */
void print_format_annotate(const char *print_format, GArray *fields);

#endif
