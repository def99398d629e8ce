/* A flat recipe that turns one kind of kernel record into one protobuf message. */
#ifndef PROBESD_FTRACE_FORMATS_EVENT_LAYOUT_H
#define PROBESD_FTRACE_FORMATS_EVENT_LAYOUT_H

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
};

enum step_kind {
    /* Those that write a varint. */
    STEP_NUMBER,
    STEP_ZIGZAG,
    STEP_DEVICE,
    STEP_POINTER,
    STEP_SYMBOL_ID,
    STEP_LEADING_BYTES, /* an array, in a message that has a number for it */
    /* Those that write bytes. */
    STEP_STRING,
    STEP_BYTES,
    STEP_MARKER,
    STEP_ADDRESS_TEXT, /* a rendering that depends on one address alone */
    STEP_RENDERING,
    /* Those that write fields of their own, or none. */
    STEP_CONSTANT,
    STEP_NOTE_THREAD,
    STEP_NOTE_CHANGED_THREAD,
    STEP_NOTE_INODE,
};

struct step {
    enum step_kind kind;
    enum extent extent;
    struct tag tag;
    struct integer integer;
    struct integer partner; /* an inode's device, or the format of printk arguments */
    uint32_t size;          /* of a fixed extent */
    struct reading reading;
    GBytes *bytes; /* STEP_CONSTANT's; or in the key-value form, the field's name */
};

enum plan_form {
    FORM_TYPED,
    FORM_DESCRIBED,
    FORM_KEY_VALUE,
    FORM_SUPPLEMENT,
    FORM_SLICE,
};

/* Events that get a second look before their plan is followed. */
enum plan_role {
    ROLE_PLAIN,
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_FILTERED_MARKER,
};

struct plan {
    enum plan_role role;
    enum plan_form form;
    uint32_t least_length; /* of a record that holds all the fixed fields */
    uint32_t room;         /* enough for all that it writes, but for text and bytes */
    uint32_t pid_offset;
    struct tag envelope; /* of the event around it; a supplement has none */
    struct tag tag;
    uint32_t step_count;
    struct number *numbers; /* the plain integers, which most fields are */
    const struct number *numbers_end;
    struct step *steps;
    struct plan *next;  /* a further message from the same record, or NULL */
    GBytes *descriptor; /* a field of the bundle, that must precede its first use; or NULL */
    bool needs_symbols;
};

struct plan_options {
    uint32_t long_size;
    bool avoids_typed;
    bool notes_threads;
    bool notes_inodes;
};

enum slice_edge {
    SLICE_BEGINS = 1,
    SLICE_ENDS = 2,
    SLICE_IS_INSTANT = 3,
};

struct plan *plan_build(const struct format *format, const struct plan_options *options);
/* For a probe: a slice called `name`, and an event too if it has arguments. */
struct plan *plan_build_slice(const struct format *format, const struct plan_options *options,
                              const char *name, enum slice_edge edge);
void plan_destroy(struct plan *plan);

struct tag tag_of(uint32_t field, int wire_type);
struct integer integer_at(uint32_t offset, uint32_t width, bool is_signed);

#endif
