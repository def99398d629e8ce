/* What a field is, judged from its declaration, its name and how the kernel prints it. */
#ifndef PROBESD_FTRACE_FORMATS_MEANING_H
#define PROBESD_FTRACE_FORMATS_MEANING_H

#include "formats/format.h"

enum meaning {
    MEANS_NUMBER,
    MEANS_DEVICE,
    MEANS_POINTER,
    MEANS_CODE_ADDRESS,
    MEANS_STRING_POINTER,
    MEANS_STRING,
    MEANS_MARKER,           /* the text of trace_marker */
    MEANS_PRINTK_ARGUMENTS, /* as trace_printk packs them */
    MEANS_STACK,
    MEANS_CPU_MASK,
    MEANS_IP_ADDRESS,
    MEANS_NUMBERS,
    MEANS_BYTES,
};

struct reading {
    enum meaning meaning;
    uint32_t width; /* of the value, or of one element */
    bool is_signed;
};

struct reading field_reading(const struct format *format, const struct field *field,
                             uint32_t long_size);

#endif
