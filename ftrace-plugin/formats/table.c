#include "formats/table.h"

#include "trace_fields.h"

#include <probesd/writer.h>

struct table *table_new(uint32_t long_size, bool keep_raw_pointers, GError **error)
{
    struct table *table = g_new0(struct table, 1);

    table->options.long_size = long_size;
    if (!addresses_init(&table->addresses, long_size, keep_raw_pointers, error))
        g_clear_pointer(&table, table_free);
    return table;
}

void table_free(struct table *table)
{
    for (uint32_t id = 0; id < table->id_count; id++)
        g_clear_pointer(&table->plans[id], plan_destroy);
    g_free(table->plans);
    addresses_clear(&table->addresses);
    g_free(table);
}

static bool locate(const GArray *fields, const char *name, uint32_t size, uint32_t *offset)
{
    const struct field *field = fields_find(fields, name);

    if (!field || field->extent != EXTENT_FIXED || field->size != size)
        return false;
    *offset = field->offset;
    return true;
}

static bool locate_task(const GArray *fields, const char *pid, const char *prio, uint32_t *offset)
{
    uint32_t prio_offset;

    return locate(fields, pid, 4, offset) && locate(fields, prio, 4, &prio_offset) &&
           prio_offset == *offset + 4;
}

static bool locate_switch(const struct format *format, struct sched_layout *layout)
{
    const struct field *state = fields_find(format->fields, "prev_state");

    if (!state || (state->size != 4 && state->size != 8))
        return false;
    layout->prev_state = integer_at(state->offset, state->size, state->is_signed);
    return locate_task(format->fields, "prev_pid", "prev_prio", &layout->prev_task) &&
           locate_task(format->fields, "next_pid", "next_prio", &layout->next_task) &&
           locate(format->fields, "next_comm", THREAD_NAME_SIZE, &layout->next_name);
}

static bool locate_waking(const struct format *format, struct sched_layout *layout)
{
    /* Before Linux 5.13 there is also "success", which is always 1. */
    return locate(format->fields, "comm", THREAD_NAME_SIZE, &layout->woken_name) &&
           locate_task(format->fields, "pid", "prio", &layout->woken_task) &&
           locate(format->fields, "target_cpu", 4, &layout->target_cpu) &&
           locate(format->common_fields, "common_pid", 4, &layout->waker) &&
           locate(format->common_fields, "common_flags", 1, &layout->common_flags);
}

static enum plan_role role_of(struct table *table, const struct format *format,
                              const struct plan *plan)
{
    /* The columns have no place for a vendor's extra fields. */
    const bool may_compact = table->uses_compact_sched && plan->form == FORM_TYPED && !plan->next &&
                             strcmp(format->group, "sched") == 0;

    if (may_compact && strcmp(format->name, "sched_switch") == 0 &&
        locate_switch(format, &table->sched))
        return ROLE_SWITCH;
    if (may_compact && strcmp(format->name, "sched_waking") == 0 &&
        locate_waking(format, &table->sched))
        return ROLE_WAKING;
    if (table->marker_rules && plan->step_count &&
        plan->steps[plan->step_count - 1].reading.meaning == MEANS_MARKER)
        return ROLE_FILTERED_MARKER;
    return ROLE_PLAIN;
}

void table_add(struct table *table, const struct format *format, struct plan *plan)
{
    if (format->id >= table->id_count) {
        table->plans = g_renew(struct plan *, table->plans, format->id + 1U);
        while (table->id_count <= format->id)
            table->plans[table->id_count++] = NULL;
    }
    /* Two events with one id can only come from a damaged snapshot. */
    if (table->plans[format->id]) {
        plan_destroy(plan);
        return;
    }
    plan->role = role_of(table, format, plan);
    table->plans[format->id] = plan;
    if (plan->role == ROLE_SWITCH) {
        table->exact_switch = *plan;
        table->exact_switch.envelope = tag_of(BUNDLE_EXACT_SWITCH, PROBESD_WIRE_BYTES);
    }
}

bool table_needs_symbols(const struct table *table)
{
    for (uint32_t id = 0; id < table->id_count; id++)
        for (const struct plan *plan = table->plans[id]; plan; plan = plan->next)
            if (plan->needs_symbols)
                return true;
    return false;
}
