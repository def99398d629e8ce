#include "formats/table.h"

#include "formats/notes.h"
#include "trace_fields.h"

#include <probesd/writer.h>

struct table *translation_table_new(struct probesd_source *source, uint32_t long_size,
                                    bool keep_raw_pointers)
{
    struct table *table = g_new0(struct table, 1);

    table->options.long_size = long_size;
    table->task_events = g_array_new(false, false, sizeof(struct task_event_fields));
    table->machine_names = machine_names_new();
    addresses_init(&table->addresses, source, long_size, keep_raw_pointers);
    return table;
}

void translation_table_free(struct table *table)
{
    for (uint32_t id = 0; id < table->id_count; id++)
        g_clear_pointer(&table->layouts[id], event_layout_free);
    g_free(table->layouts);
    g_array_unref(table->task_events);
    machine_names_free(table->machine_names);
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

static bool locate_task_event(struct table *table, const struct format *format)
{
    const struct field *tid = find_word(format, "pid");
    const struct field *flags = find_word(format, "clone_flags");
    const struct field *path = fields_find(format->fields, "filename");
    const struct field *cgroup = fields_find(format->fields, "dst_path");
    const struct field *hierarchy = find_word(format, "dst_root");
    struct task_event_fields fields = {.id = format->id, .kind = TASK_EXIT};

    if (format_is(format, "task/task_newtask") && flags) {
        fields.kind = TASK_NEW_PROCESS;
        fields.clone_flags = integer_at(flags->offset, flags->size, false);
    } else if (format_is(format, "sched/sched_process_exec") && path) {
        fields.kind = TASK_EXEC;
        fields.path = step_of(format, path, table->options.long_size, STEP_STRING, 1);
    } else if (format_is(format, "cgroup/cgroup_attach_task") && cgroup && hierarchy) {
        fields.kind = TASK_MOVE;
        fields.path = step_of(format, cgroup, table->options.long_size, STEP_STRING, 1);
        fields.hierarchy = integer_at(hierarchy->offset, sizeof(int32_t), true);
    } else if (!format_is(format, "sched/sched_process_exit")) {
        return false;
    }
    if (!tid)
        return false;
    fields.tid = integer_at(tid->offset, sizeof(int32_t), true);
    g_array_append_val(table->task_events, fields);
    return true;
}

static bool ends_with(const struct event_layout *layout, enum meaning meaning)
{
    return layout->step_count && layout->steps[layout->step_count - 1].type.meaning == meaning;
}

/* Whether a waking has no fields but those that its row has a place for. */
static bool fits_in_row(const struct event_layout *waking)
{
    const struct event_layout *supplement = waking->next;

    return supplement && !supplement->step_count &&
           supplement->numbers_end == supplement->numbers + 1;
}

static enum layout_role role_of(struct table *table, const struct format *format,
                                const struct event_layout *layout)
{
    const bool may_compact = table->uses_compact_sched && layout->form == FORM_TYPED;

    if (may_compact && format_is(format, "sched/sched_switch") &&
        locate_switch(format, &table->sched))
        return LAYOUT_SWITCH;
    if (may_compact && format_is(format, "sched/sched_waking") && fits_in_row(layout) &&
        locate_waking(format, &table->sched))
        return LAYOUT_WAKING;
    if (table->marker_rules && ends_with(layout, MEANS_MARKER))
        return LAYOUT_FILTERED_MARKER;
    if (format_is(format, "ftrace/kernel_stack") && ends_with(layout, MEANS_STACK))
        return LAYOUT_KERNEL_STACK;
    return table->notes_tasks && locate_task_event(table, format) ? LAYOUT_TASK_EVENT
                                                                  : LAYOUT_PLAIN;
}

static uint64_t preempted_state_of(const struct format *format)
{
    const struct field *state = fields_find(format->fields, "prev_state");
    uint64_t bit = 0;

    return state && field_find_name(state, "+", &bit) ? bit : 0;
}

/* Fails if the id is taken, which only a damaged snapshot leads to. */
static bool put_layout(struct table *table, struct event_layout *layout)
{
    if (layout->id >= table->id_count) {
        table->layouts = g_renew(struct event_layout *, table->layouts, layout->id + 1U);
        while (table->id_count <= layout->id)
            table->layouts[table->id_count++] = NULL;
    }
    if (table->layouts[layout->id]) {
        event_layout_free(layout);
        return false;
    }
    table->layouts[layout->id] = layout;
    return true;
}

void translation_table_add(struct table *table, const struct format *format,
                           struct event_layout *layout)
{
    if (!put_layout(table, layout))
        return;
    machine_names_note(table->machine_names, format);
    if (format_is(format, "sched/sched_switch"))
        table->preempted_state = preempted_state_of(format);
    layout->role = role_of(table, format, layout);
    table->has_kernel_stacks |= layout->role == LAYOUT_KERNEL_STACK;
    if (layout->role == LAYOUT_SWITCH || layout->role == LAYOUT_WAKING)
        table->row_layouts[layout->role == LAYOUT_WAKING] = layout;
    if (layout->role == LAYOUT_SWITCH) {
        table->exact_switch = *layout;
        table->exact_switch.envelope = tag_of(BUNDLE_EXACT_SWITCH, PROBESD_WIRE_BYTES);
    }
}

void translation_table_ignore(struct table *table, uint16_t id)
{
    const struct event_layout ignored = {.role = LAYOUT_IGNORED, .id = id};

    put_layout(table, g_memdup2(&ignored, sizeof ignored));
}

bool translation_table_needs_symbols(const struct table *table)
{
    for (uint32_t id = 0; table->wants_symbols && id < table->id_count; id++)
        for (const struct event_layout *layout = table->layouts[id]; layout; layout = layout->next)
            if (layout->needs_symbols)
                return true;
    return false;
}
