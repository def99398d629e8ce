/* The translation table: all that a session's readers need to decode. It is read-only once they
 * run. */
#ifndef PROBESD_FTRACE_FORMATS_TABLE_H
#define PROBESD_FTRACE_FORMATS_TABLE_H

#include "formats/addresses.h"
#include "formats/event_layout.h"
#include "formats/machine_names.h"
#include "lib/task_events.h"

#include <probesd/options.h>

#define THREAD_NAME_SIZE 16

/* Where the fields that compact_sched takes are. A task is a 32-bit pid and then a 32-bit priority.
 */
struct sched_layout {
    uint32_t prev_task, next_task, next_name;
    struct integer prev_state;
    uint32_t waker, woken_task, woken_name, target_cpu, common_flags;
};

/* An event that the topic of task events reports. */
struct task_event_fields {
    uint16_t id;
    enum task_event_kind kind;
    struct integer tid;
    struct integer clone_flags; /* of a new task */
    struct integer hierarchy;   /* of a cgroup */
    struct step path;           /* of an exec */
};

struct table {
    struct event_layout *
        *layouts; /* by the kernel's event id; NULL for events that are not wanted */
    uint32_t id_count;
    struct layout_options options;
    struct addresses addresses;
    struct sched_layout sched;
    const struct event_layout *row_layouts[2]; /* of switches and of wakings; or NULL */
    struct event_layout exact_switch; /* the switch's layout, in an envelope that Perfetto skips */
    const struct probesd_value *marker_rules;   /* or NULL */
    const struct probesd_value *untyped_events; /* patterns; or NULL */
    uint64_t preempted_state;                   /* the bit that sched_switch shows as "+"; or 0 */
    GArray *task_events;
    struct machine_names *machine_names;
    bool uses_compact_sched;
    bool has_big_endian_printk; /* in the packed arguments */
    bool wants_symbols;
    bool notes_tasks;
    bool has_kernel_stacks;
    /* A record without a layout is a loss, rather than an event that is not wanted. */
    bool counts_unknown;
};

struct table *translation_table_new(struct probesd_source *source, uint32_t long_size,
                                    bool keep_raw_pointers);
void translation_table_free(struct table *table);

/* Takes ownership of `layout`, which was built from `format`. */
void translation_table_add(struct table *table, const struct format *format,
                           struct event_layout *layout);
/* Records of this id are neither written nor counted as unknown. */
void translation_table_ignore(struct table *table, uint16_t id);
bool translation_table_needs_symbols(const struct table *table);

#endif
