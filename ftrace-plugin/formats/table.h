/* The translation table: all that a session's readers need to decode. It is read-only once they
 * run. */
#ifndef PROBESD_FTRACE_FORMATS_TABLE_H
#define PROBESD_FTRACE_FORMATS_TABLE_H

#include "formats/addresses.h"
#include "formats/event_layout.h"

#include <probesd/options.h>

#define THREAD_NAME_SIZE 16

/* Where the fields that compact_sched takes are. A task is a 32-bit pid and then a 32-bit priority.
 */
struct sched_layout {
    uint32_t prev_task, next_task, next_name;
    struct integer prev_state;
    uint32_t waker, woken_task, woken_name, target_cpu, common_flags;
};

struct table {
    struct plan **plans; /* by the kernel's event id; NULL for events that are not wanted */
    uint32_t id_count;
    struct plan_options options;
    struct addresses addresses;
    struct sched_layout sched;
    struct plan exact_switch; /* the switch's plan, in an envelope that Perfetto skips */
    const struct probesd_value *marker_rules; /* or NULL */
    bool uses_compact_sched;
    /* A record without a plan is a loss, rather than an event that is not wanted. */
    bool counts_unknown;
};

struct table *table_new(uint32_t long_size, bool keep_raw_pointers, GError **error);
void table_free(struct table *table);

/* Takes ownership of `plan`, which was built from `format`. */
void table_add(struct table *table, const struct format *format, struct plan *plan);
bool table_needs_symbols(const struct table *table);

#endif
