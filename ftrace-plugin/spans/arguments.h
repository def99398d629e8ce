/* Turns an event's fields into the arguments of a slice. */
#ifndef PROBESD_FTRACE_SPANS_ARGUMENTS_H
#define PROBESD_FTRACE_SPANS_ARGUMENTS_H

#include "encode/values.h"
#include "formats/addresses.h"

/* Which values of a field are hashed, as they are in its event. A later one takes in more. */
enum hashing {
    HASH_NOTHING,
    HASH_AS_NUMBER,
    HASH_AS_POINTER,
    HASH_AS_PERCPU,
};

enum hashing field_hashing(const struct format *format, const struct field *field);

enum number_style {
    STYLE_SIGNED,
    STYLE_UNSIGNED,
    STYLE_HEXADECIMAL,
};

struct argument_field {
    char *name;
    struct step step; /* its integer is the number, or says where the array is */
    uint32_t width;   /* of the number, or of one element */
    enum number_style style;
    bool is_array;
    bool is_text;
    enum hashing hashing;
};

/* An array of struct argument_field. */
GArray *argument_fields_new(void);
void argument_fields_add(GArray *fields, const struct field *field, const char *name,
                         enum hashing hashing);

/* The arguments of one slice or event. */
struct arguments {
    GArray *list;   /* struct probesd_argument */
    GArray *styles; /* an enum number_style for each */
    GStringChunk *texts;
    struct addresses addresses;
};

void arguments_init(struct arguments *arguments, struct probesd_source *source,
                    bool keeps_addresses);
void arguments_clear(struct arguments *arguments);
void arguments_reset(struct arguments *arguments);

int64_t arguments_hash(const struct arguments *arguments, enum hashing hashing, uint64_t value);
/* `name` and `text`, which may be NULL, must last until the next reset. */
void arguments_add(struct arguments *arguments, const char *name, const char *text, int64_t number);
void arguments_add_fields(struct arguments *arguments, const GArray *fields,
                          const struct record *record);

#endif
