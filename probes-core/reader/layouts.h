/* What the field numbers of each payload mean: from Perfetto's typed messages, and from the
 * descriptors that a trace carries. */
#ifndef PROBESD_READER_LAYOUTS_H
#define PROBESD_READER_LAYOUTS_H

#include "reader/bundle.h"
#include "reader/event.h"

#include <glib.h>

enum {
    MAX_LAYOUT_FIELDS = 255,
    LONGEST_LAYOUT_NAME = 255, /* longer ones are cut */
};

/* The events that say what threads do and are called. */
enum event_role {
    ROLE_NONE,
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_WAKEUP,
    ROLE_NEW_TASK,
    ROLE_RENAME,
    ROLE_FREE,
};

/* Where a field of such an event goes in a struct task_change. */
enum field_role {
    FIELD_OTHER,
    FIELD_PID,
    FIELD_NAME,
    FIELD_PRIORITY,
    FIELD_DETAIL,
    FIELD_PREVIOUS_PID,
    FIELD_PREVIOUS_NAME,
};

struct layout_field {
    const char *name;
    uint32_t number;
    enum trace_value_kind kind; /* TRACE_SYMBOL where a number may be a symbol's id */
    enum field_role role;
    uint16_t slot;
    bool is_zigzag;
    bool is_list;
    bool is_in_supplement_too;
};

struct layout {
    const char *group;
    const char *name;
    uint32_t index; /* counts the layouts of a trace from 0 */
    enum trace_event_form form;
    enum event_role role;
    GArray *fields; /* struct layout_field */
    uint16_t first_slot;
    uint8_t position_after[64]; /* in `fields`, for the usual numbers; 0 if there is none */
    const struct layout *supplement;
};

enum {
    LAYOUT_SWITCH = 4,
    LAYOUT_WAKING = 20,
    LAYOUT_KEY_VALUE = 327,
    TYPED_NUMBERS = 1024,
    LAYOUT_NUMBERS = 2 << 16,
};

struct layouts {
    struct layout **by_number;
    GHashTable *by_name; /* those of the key-value form */
    GPtrArray *all;
    GStringChunk *names;
    size_t field_count;
    const char *typed_lines[TYPED_NUMBERS]; /* by number; each is parsed when it is first needed */
};

struct layouts *layouts_new(void);
void layouts_free(struct layouts *layouts);
/* As in Perfetto, the first descriptor of a number holds for the whole trace. */
void layouts_learn(struct layouts *layouts, const struct bundle *bundle);

/* The key-value form has no descriptors, so its layouts grow as names appear. These return NULL
 * when there are too many. A field is first looked for at `position`. */
struct layout *layouts_find_named(struct layouts *layouts, struct wire name);
const struct layout_field *layouts_find_named_field(struct layouts *layouts, struct layout *layout,
                                                    struct wire name, size_t position);

/* These return NULL for an unknown number. */
struct layout *layouts_add_typed(struct layouts *layouts, uint64_t number);

static inline struct layout *layouts_find(struct layouts *layouts, uint64_t number)
{
    struct layout *layout = number < LAYOUT_NUMBERS ? layouts->by_number[number] : NULL;

    return G_LIKELY(layout) ? layout : layouts_add_typed(layouts, number);
}

static inline const struct layout_field *layout_find_field(const struct layout *layout,
                                                           uint64_t number)
{
    const struct layout_field *fields = (const struct layout_field *)(void *)layout->fields->data;

    if (G_LIKELY(number < G_N_ELEMENTS(layout->position_after)))
        return layout->position_after[number] ? &fields[layout->position_after[number] - 1] : NULL;
    for (guint i = 0; i < layout->fields->len; i++)
        if (fields[i].number == number)
            return &fields[i];
    return NULL;
}

#endif
