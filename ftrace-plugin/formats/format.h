/* The kernel's description of an event: its "format" file. */
#ifndef PROBESD_FTRACE_FORMATS_FORMAT_H
#define PROBESD_FTRACE_FORMATS_FORMAT_H

#include "lib/error.h"

#include <stdint.h>

/* Where a field's bytes are. */
enum extent {
    EXTENT_FIXED,
    EXTENT_DATA_LOC, /* the field holds a length and an offset from the record's start */
    EXTENT_REL_LOC,  /* or from the field's end */
    EXTENT_TRAILING, /* from the field to the record's end */
};

/* How the kernel's own text shows a field, where that tells what it is. */
enum shown_as {
    SHOWN_PLAINLY,
    SHOWN_AS_POINTER,
    SHOWN_AS_SYMBOL,
    SHOWN_AS_STRING,
    SHOWN_AS_IP_ADDRESS,
};

struct field {
    char *name;
    char *type; /* of one element, without __data_loc or brackets */
    uint32_t offset;
    uint32_t size;
    uint32_t element_count; /* 0 unless the declaration has it as a number */
    bool is_signed;
    bool is_array;
    enum extent extent;
    enum shown_as shown_as;
};

struct format {
    char *group;
    char *name;
    uint16_t id;
    GArray *common_fields;
    GArray *fields;
};

struct format *format_parse(const char *group, const char *text, GError **error);
void format_free(struct format *format);

/* Parses the field lines of any such text, header_page included. */
GArray *fields_parse(const char *text, GError **error);
/* Returns NULL if there is none of that name. */
struct field *fields_find(const GArray *fields, const char *name);

#endif
