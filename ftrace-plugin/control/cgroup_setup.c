#include "control/cgroup_setup.h"

#include "config/selection.h"
#include "formats/format_file.h"
#include "lib/perf_buffer.h"

#define SWITCH "sched/sched_switch"

/* The field that names the thread that an event is about. A pid list keeps these events too. */
static const char *subject_of(const char *event)
{
    static const char *const wakings[] = {"sched/sched_waking", "sched/sched_wakeup",
                                          "sched/sched_wakeup_new", NULL};

    return strcmp(event, SWITCH) == 0 ? "next_pid" : g_strv_contains(wakings, event) ? "pid" : NULL;
}

static bool locate(const struct format *format, const char *name, uint32_t *offset, GError **error)
{
    const struct field *field = format_find(format, name);

    if (field)
        *offset = field->offset;
    return field || fail(error, EIO, "%s/%s has no field %s", format->group, format->name, name);
}

static bool read_layout(struct cgroup_layout *layout, int tracefs, GError **error)
{
    g_autoptr(Format) stack = read_format(tracefs, "ftrace/kernel_stack", error);
    g_autoptr(Format) change = stack ? read_format(tracefs, SWITCH, error) : NULL;
    const bool ok = change && locate(stack, "size", &layout->stack_size, error) &&
                    locate(stack, "caller", &layout->stack_callers, error) &&
                    locate(change, "common_pid", &layout->common_pid, error) &&
                    locate(change, "prev_state", &layout->prev_state, error) &&
                    locate(change, "next_pid", &layout->next_pid, error);

    layout->stack_id = ok ? stack->id : 0;
    return ok;
}

static bool add_tracepoint(GArray *list, struct cgroup_tracepoint tracepoint, int tracefs,
                           GError **error)
{
    g_autoptr(Format) format = read_format(tracefs, tracepoint.name, error);
    const char *subject = subject_of(tracepoint.name);

    if (!format)
        return false;
    const bool ok = !subject || locate(format, subject, &tracepoint.subject_offset, error);
    tracepoint.id = format->id;
    g_array_append_val(list, tracepoint);
    return ok;
}

static GArray *list_tracepoints(const struct instance_spec *spec, int tracefs, GError **error)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct cgroup_tracepoint));
    bool needs_members = false;
    bool finds_members = false;

    for (guint i = 0; i < spec->events->len; i++) {
        const char *event = spec->events->pdata[i];
        const char *filter = instance_spec_filter(spec, event);
        const struct cgroup_tracepoint tracepoint = {
            .name = event,
            .filter = filter,
            .has_stack = has_name(spec->stack_events, event),
            .skips_32_bit = sizeof(long) == 8 && g_str_has_prefix(event, "raw_syscalls/"),
            .finds_members = strcmp(event, SWITCH) == 0 && !filter};

        if (!g_str_has_prefix(event, "ftrace/") &&
            !add_tracepoint(list, tracepoint, tracefs, error))
            return NULL;
        needs_members |= subject_of(event) != NULL;
        finds_members |= tracepoint.finds_members;
    }
    const struct cgroup_tracepoint finder = {
        .name = SWITCH, .finds_members = true, .is_hidden = true};
    return !needs_members || finds_members || add_tracepoint(list, finder, tracefs, error)
               ? g_steal_pointer(&list)
               : NULL;
}

struct cgroup_pipes *cgroup_pipes_for(const struct instance_spec *spec, int tracefs,
                                      const struct page_layout *page, clockid_t clock,
                                      GError **error)
{
    const size_t size = perf_buffer_size(
        g_ascii_strtoull(instance_spec_get(spec, "buffer_size_kb"), NULL, 10) * 1024);
    const uint64_t percent = g_ascii_strtoull(instance_spec_get(spec, "buffer_percent"), NULL, 10);
    struct cgroup_layout layout = {.page = *page};
    struct cgroup_settings settings = {
        .paths = spec->cgroups,
        .clock = clock == CLOCK_BOOTTIME ? CLOCK_MONOTONIC : clock,
        .buffer_size = size,
        .watermark = (uint32_t)CLAMP(size / 100 * MIN(percent, 90), 1, UINT32_MAX)};

    if (!read_layout(&layout, tracefs, error) ||
        !(settings.tracepoints = list_tracepoints(spec, tracefs, error)))
        return NULL;
    return cgroup_pipes_new(&settings, &layout, clock, spec->cgroup_threads);
}
