/* What a field holds, by its declaration and the way that its print fmt shows it. */
#ifndef PROBESD_FTRACE_FORMATS_MEANING_H
#define PROBESD_FTRACE_FORMATS_MEANING_H

#include "formats/format.h"

enum meaning {
    MEANS_NUMBER,
    MEANS_DEVICE,
    MEANS_POINTER,
    MEANS_CODE_ADDRESS,
    MEANS_STRING_POINTER,
    /* The rest are arrays. */
    MEANS_NAME,             /* of a thread, a device, a file and the like */
    MEANS_TEXT,             /* any other string, such as a line of the kernel's log */
    MEANS_MARKER,           /* the text of trace_marker */
    MEANS_PRINTK_ARGUMENTS, /* as trace_printk packs them */
    MEANS_STACK,
    MEANS_CPU_MASK,
    MEANS_IP_ADDRESS,
    MEANS_SOCKET_ADDRESS,
    MEANS_HARDWARE_ADDRESS,
    MEANS_NUMBERS,
    MEANS_BYTES,
};

struct value_type {
    enum meaning meaning;
    uint32_t width; /* of the value, or of one element */
    bool is_signed;
    bool may_be_address; /* a number that is to be hashed if it lies in the kernel's memory */
};

struct value_type field_value_type(const struct format *format, const struct field *field,
                                   uint32_t long_size);

/* For a pointer. */
bool points_to_percpu(const struct format *format, const struct field *field);

static inline bool is_scalar(enum meaning meaning)
{
    return meaning <= MEANS_STRING_POINTER;
}

/* Whether it is a kprobe's or a uprobe's. */
bool format_is_probe(const struct format *format);
/* `globs` are separated by '|'. */
bool matches_any(const char *text, const char *globs);

#endif
