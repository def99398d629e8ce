#include "readers/cgroup_events.h"

#include "lib/files.h"
#include "lib/perf_buffer.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* PERF_FORMAT_LOST, which older headers lack. */
#define READS_LOST_COUNT (1U << 4)
#define WHOLE_MACHINE (-1)

static struct perf_event_attr attribute_of(const struct cgroup_settings *settings, uint32_t type,
                                           uint64_t config)
{
    /* Without PERF_SAMPLE_PERIOD, an event that counts nanoseconds is sampled for each. */
    return (struct perf_event_attr){.type = type,
                                    .config = config,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME |
                                                   PERF_SAMPLE_PERIOD,
                                    .read_format = READS_LOST_COUNT,
                                    .disabled = true,
                                    .use_clockid = true,
                                    .clockid = settings->clock,
                                    .watermark = true,
                                    .wakeup_watermark = settings->watermark};
}

static int open_event(struct perf_event_attr attribute, int cgroup, int cpu)
{
    const unsigned long flags = cgroup == WHOLE_MACHINE ? 0 : PERF_FLAG_PID_CGROUP;
    const int event = perf_open(attribute, cgroup, cpu, flags);

    attribute.read_format = 0;
    return event < 0 && errno == EINVAL ? perf_open(attribute, cgroup, cpu, flags) : event;
}

static bool refuse(const struct cgroup_events *events, const char *what, GError **error)
{
    return fail(error, EIO, "perf cannot record %s for a cgroup on CPU %d: %s%s", what, events->cpu,
                g_strerror(errno),
                errno == EMFILE ? "; each event needs a descriptor for each CPU, so raise the hard "
                                  "limit (ulimit -Hn)"
                                : "");
}

/* Returns its descriptor, or -1. */
static int add_event(struct cgroup_events *events, struct perf_event_attr attribute, int cgroup)
{
    const int event = open_event(attribute, cgroup, events->cpu);

    if (event >= 0)
        g_array_append_val(cgroup == WHOLE_MACHINE ? events->machine_wide : events->in_cgroups,
                           event);
    return event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, events->output) == 0 ? event : -1;
}

static bool add_tracepoint(struct cgroup_events *events, const struct cgroup_tracepoint *tracepoint,
                           int cgroup, GError **error)
{
    struct perf_event_attr attribute =
        attribute_of(events->settings, PERF_TYPE_TRACEPOINT, tracepoint->id);

    attribute.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
    attribute.exclude_callchain_user = true;
    attribute.exclude_callchain_kernel = !tracepoint->has_stack;
    /* Any register will do: the task's ABI comes with them. */
    if (tracepoint->skips_32_bit) {
        attribute.sample_type |= PERF_SAMPLE_REGS_USER;
        attribute.sample_regs_user = 1;
    }
    const int event = add_event(events, attribute, cgroup);
    return (event >= 0 &&
            (!tracepoint->filter ||
             ioctl(event, PERF_EVENT_IOC_SET_FILTER, tracepoint->filter) == 0) &&
            (!tracepoint->finds_members ||
             ioctl(event, PERF_EVENT_IOC_ID, &events->switch_id) == 0)) ||
           refuse(events, tracepoint->name, error);
}

static bool add_tracepoints(struct cgroup_events *events, int cgroup, GError **error)
{
    const GArray *list = events->settings->tracepoints;

    for (guint i = 0; i < list->len; i++) {
        const struct cgroup_tracepoint *tracepoint =
            &g_array_index(list, struct cgroup_tracepoint, i);

        if ((tracepoint->subject_offset != 0) == (cgroup == WHOLE_MACHINE) &&
            !add_tracepoint(events, tracepoint, cgroup, error))
            return false;
    }
    return true;
}

static bool add_cgroup(struct cgroup_events *events, const char *path, GError **error)
{
    struct perf_event_attr switches =
        attribute_of(events->settings, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    const int cgroup = directory_open(AT_FDCWD, path);

    /* One that has been removed is attached again when it is back. */
    if (cgroup < 0)
        return errno == ENOENT || refuse(events, path, error);
    switches.context_switch = true;
    const bool ok = add_tracepoints(events, cgroup, error) &&
                    (!events->switch_id || add_event(events, switches, cgroup) >= 0 ||
                     refuse(events, "switches", error));
    close(cgroup);
    return ok;
}

static void close_descriptor(void *descriptor)
{
    close(*(const int *)descriptor);
}

static GArray *new_descriptors(void)
{
    GArray *descriptors = g_array_new(false, false, sizeof(int));

    g_array_set_clear_func(descriptors, close_descriptor);
    return descriptors;
}

static uint64_t count_lost(const GArray *descriptors)
{
    uint64_t lost = 0;

    for (guint i = 0; i < descriptors->len; i++) {
        uint64_t counts[2];

        if (read(g_array_index(descriptors, int, i), counts, sizeof counts) == sizeof counts)
            lost += counts[1];
    }
    return lost;
}

static void enable_all(const GArray *descriptors, bool is_enabled)
{
    for (guint i = 0; i < descriptors->len; i++)
        ioctl(g_array_index(descriptors, int, i),
              is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool cgroup_events_open(struct cgroup_events *events, const struct cgroup_settings *settings,
                        int cpu, GError **error)
{
    *events = (struct cgroup_events){.settings = settings,
                                     .cpu = cpu,
                                     .machine_wide = new_descriptors(),
                                     .in_cgroups = new_descriptors()};
    events->output = open_event(attribute_of(settings, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
                                WHOLE_MACHINE, cpu);
    return events->output >= 0 || refuse(events, "anything", error);
}

bool cgroup_events_attach(struct cgroup_events *events, GError **error)
{
    /* Closed last, since the kernel waits for RCU when a tracepoint loses its last user. */
    g_autoptr(GArray) earlier = events->in_cgroups;
    bool ok = events->machine_wide->len || add_tracepoints(events, WHOLE_MACHINE, error);

    events->in_cgroups = new_descriptors();
    for (guint i = 0; ok && i < events->settings->paths->len; i++)
        ok = add_cgroup(events, events->settings->paths->pdata[i], error);
    enable_all(earlier, false);
    enable_all(events->in_cgroups, events->is_enabled);
    events->closed_loss += count_lost(earlier);
    return ok;
}

void cgroup_events_close(struct cgroup_events *events)
{
    g_array_unref(events->in_cgroups);
    g_array_unref(events->machine_wide);
    if (events->output >= 0)
        close(events->output);
}

void cgroup_events_enable(struct cgroup_events *events, bool is_enabled)
{
    /* A switch without the records that follow it would make a member look like an outsider. */
    enable_all(is_enabled ? events->in_cgroups : events->machine_wide, is_enabled);
    enable_all(is_enabled ? events->machine_wide : events->in_cgroups, is_enabled);
    events->is_enabled = is_enabled;
}

uint64_t cgroup_events_lost(const struct cgroup_events *events)
{
    return events->closed_loss + count_lost(events->machine_wide) + count_lost(events->in_cgroups);
}
