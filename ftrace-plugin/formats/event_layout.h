/* The steps that turn one kind of kernel record into one protobuf message. */
#ifndef PROBESD_FTRACE_FORMATS_EVENT_LAYOUT_H
#define PROBESD_FTRACE_FORMATS_EVENT_LAYOUT_H

#include "formats/step.h"

enum layout_form {
    FORM_TYPED,
    FORM_DESCRIBED,
    FORM_KEY_VALUE,
    FORM_SUPPLEMENT,
};

/* Records that need more than following their layout. */
enum layout_role {
    LAYOUT_PLAIN,
    LAYOUT_SWITCH,
    LAYOUT_WAKING,
    LAYOUT_FILTERED_MARKER,
    LAYOUT_TASK_EVENT,
    LAYOUT_KERNEL_STACK,
    LAYOUT_IGNORED,
};

struct event_layout {
    enum layout_role role;
    enum layout_form form;
    uint32_t min_length; /* of a record that holds all the fixed fields */
    uint32_t room;       /* enough for all that it writes, but for text and bytes */
    uint32_t pid_offset;
    struct tag envelope; /* of the event around it; a supplement has none */
    struct tag tag;
    uint32_t step_count;
    struct number *numbers; /* the plain integers, which most fields are */
    const struct number *numbers_end;
    struct step *steps;
    const struct step *steps_end; /* of those that the encoder follows one by one */
    struct event_layout *next;    /* a further message from the same record, or NULL */
    /* Fields of the bundle that must precede its first use: its type, and any descriptors. */
    GByteArray *description;
    uint16_t id; /* the kernel's */
    bool needs_symbols;
};

struct layout_options {
    uint32_t long_size;
    bool avoids_typed;
    bool notes_threads;
    bool notes_inodes;
    bool keeps_common_flags;
    bool is_restricted; /* to the fields that are public */
};

struct event_layout *event_layout_new(const struct format *format,
                                      const struct layout_options *options);
void event_layout_free(struct event_layout *layout);

#endif
