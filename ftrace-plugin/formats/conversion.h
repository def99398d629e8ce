/* The kernel's printf conversions. */
#ifndef PROBESD_FTRACE_FORMATS_CONVERSION_H
#define PROBESD_FTRACE_FORMATS_CONVERSION_H

#include <stdbool.h>
#include <stddef.h>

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

#endif
