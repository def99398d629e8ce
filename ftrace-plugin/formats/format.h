/* The kernel's description of an event: its "format" file. */
#ifndef PROBESD_FTRACE_FORMATS_FORMAT_H
#define PROBESD_FTRACE_FORMATS_FORMAT_H

#include "event_type.pb-c.h"
#include "lib/error.h"

#include <stdint.h>

/* Where a field's bytes are. */
enum extent {
    EXTENT_FIXED,
    EXTENT_DATA_LOC, /* the field holds a length and an offset from the record's start */
    EXTENT_REL_LOC,  /* or from the field's end */
    EXTENT_TRAILING, /* from the field to the record's end */
};

/* How the kernel's own text shows a field. Where it does so twice, the later one here holds. */
enum shown_as {
    SHOWN_INDIRECTLY, /* only within an expression, or not at all */
    SHOWN_AS_SIGNED,
    SHOWN_AS_UNSIGNED,
    SHOWN_AS_OCTAL,
    SHOWN_AS_HEXADECIMAL,
    SHOWN_AS_CHARACTER,
    SHOWN_AS_STRING,
    SHOWN_AS_CPU_MASK,
    SHOWN_AS_MAC_ADDRESS,
    SHOWN_AS_IP_ADDRESS,
    SHOWN_AS_SOCKET_ADDRESS,
    SHOWN_AS_POINTER,
    SHOWN_AS_SYMBOL,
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
    /* print_format_read sets these. */
    enum shown_as shown_as;
    GPtrArray *tables; /* Pftrace__NameTable */
};

struct format {
    char *group;
    char *name;
    uint16_t id;
    GArray *common_fields;
    GArray *fields;
    char *print_format;
};

typedef struct format Format;

struct format *format_parse(const char *group, const char *text, GError **error);
void format_free(struct format *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Format, format_free)

/* `event` is "group/name". */
bool format_is(const struct format *format, const char *event);
/* Looks among the common fields too. Returns NULL if there is none of that name. */
struct field *format_find(const struct format *format, const char *name);
/* Names can repeat within an event, and readers keep one value for each. */
char *field_unique_name(const struct format *format, const struct field *field);
bool field_has_flags(const struct field *field);
/* Finds the value that has a name. Returns its table, or NULL. */
const Pftrace__NameTable *field_find_name(const struct field *field, const char *name,
                                          uint64_t *value);
/* All the bits of an integer of its size. */
uint64_t field_mask(const struct field *field);

static inline struct field *format_field(const struct format *format, guint index)
{
    return &g_array_index(format->fields, struct field, index);
}

/* Parses the field lines of any such text, header_page included. */
GArray *fields_parse(const char *text, GError **error);
/* Returns NULL if there is none of that name. */
struct field *fields_find(const GArray *fields, const char *name);

#endif
