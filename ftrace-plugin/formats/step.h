/* How one field of a kernel record is read, and written to a protobuf message. */
#ifndef PROBESD_FTRACE_FORMATS_STEP_H
#define PROBESD_FTRACE_FORMATS_STEP_H

#include "formats/meaning.h"

/* The text of an address is copied in one move if it fits in this, with its length. */
#define SHORT_TEXT_ROOM 48

/* A protobuf tag, ready to store. */
struct tag {
    uint32_t bytes;
    uint32_t size;
};

/* An integer of any width and sign is ((eight bytes & mask) ^ sign) - sign, with no branch. */
struct integer {
    uint64_t mask;
    uint64_t sign;
    uint32_t offset;
};

/* A field with a one-byte tag and, nearly always, a value from 0 to 2^48: one store writes both. */
struct number {
    uint64_t unusual; /* the bits that are clear in such a value */
    uint64_t septets; /* where the bits of the value go */
    uint64_t tag;     /* and FIRST_BYTE_MARK */
    struct integer integer;
    bool is_zigzag;
    bool may_be_address;
};

enum step_kind {
    /* Those that write a varint. */
    STEP_NUMBER,
    STEP_ZIGZAG,
    STEP_NUMBER_OR_ADDRESS,
    STEP_DEVICE,
    STEP_POINTER,
    STEP_PERCPU_POINTER,
    STEP_SYMBOL_ID,
    STEP_LEADING_BYTES, /* an array, in a message that has a number for it */
    /* Those that write bytes. */
    STEP_STRING,
    STEP_TEXT, /* a string that may spell out an address */
    STEP_BYTES,
    STEP_MARKER,
    STEP_ADDRESS_TEXT, /* a rendering that depends on one address alone */
    STEP_RENDERING,
    /* Those that write fields of their own, or none. */
    STEP_KEY_VALUES, /* the name of the event, and then all the other steps */
    STEP_NOTE_THREAD,
    STEP_NOTE_CHANGED_THREAD,
    STEP_NOTE_INODE,
    STEP_NOTE_SUBVOLUME_INODE,
};

struct step {
    enum step_kind kind;
    enum extent extent;
    struct tag tag;
    struct integer integer;
    struct integer partner; /* an inode's device or subvolume, or the format of printk arguments */
    uint32_t size;          /* of a fixed extent; for a subvolume, the offset of the fsid */
    struct value_type type;
    GBytes *bytes; /* in the key-value form: the name of the event or the field, encoded */
};

struct tag tag_of(uint32_t field, int wire_type);
struct integer integer_at(uint32_t offset, uint32_t width, bool is_signed);

/* A step that writes `field` under the protobuf field `number`. */
struct step step_of(const struct format *format, const struct field *field, uint32_t long_size,
                    enum step_kind kind, uint32_t number);
/* Whether one store can write it. If so, fills in `number`. */
bool step_as_number(const struct step *step, struct number *number);
/* Enough for all that it writes, but for text and bytes from the record. */
uint32_t step_room(const struct step *step);

static inline bool writes_bytes(enum step_kind kind)
{
    return kind >= STEP_STRING;
}

#endif
