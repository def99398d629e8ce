#include "perf/events.h"

#include "lib/clock.h"
#include "lib/cpus.h"
#include "lib/descriptor_limit.h"
#include "lib/text_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 128 << 10,
    /* A process that makes threads as fast as they are listed is left to inheritance. */
    MAX_THREAD_LISTINGS = 4,
};

/* An event whose clock stops for good when its CPU goes offline, as all that CPU's events do. */
struct cpu_watch {
    int fd;
    uint64_t time_enabled;
};

struct events {
    const struct settings *settings;
    GArray *rings;
    GArray *watches; /* one for each ring */
    GPtrArray *sets;
    GHashTable *by_id;  /* owns the events */
    GPtrArray *closed;  /* events, and */
    GPtrArray *removed; /* sets, of which the buffers may still have records */
    bool is_enabled;
};

static void close_event(struct events *events, struct event *event)
{
    while (event->fd_count)
        close(event->fds[--event->fd_count]);
    g_ptr_array_add(events->closed, event);
}

static void free_set(void *data)
{
    struct event_set *set = data;

    g_ptr_array_unref(set->events);
    g_free((char *)set->spec.name);
    g_free((char *)set->spec.filter);
    g_free(set);
}

static bool open_rings(GArray *rings, size_t size, GError **error)
{
    g_autoptr(GArray) present = cpus_present();

    g_array_set_size(rings, 0);
    for (guint i = 0; i < present->len; i++) {
        struct ring_buffer ring;

        if (!ring_buffer_open(&ring, g_array_index(present, int, i), size, error))
            return false;
        g_array_append_val(rings, ring);
    }
    return rings->len || fail(error, EIO, "cannot read /sys/devices/system/cpu/present");
}

static void clear_ring(void *ring)
{
    ring_buffer_close(ring);
}

struct events *events_new(const struct settings *settings, size_t ring_size, GError **error)
{
    struct events *events = g_new(struct events, 1);
    g_autoptr(GError) cause = NULL;

    *events =
        (struct events){.settings = settings,
                        .rings = g_array_new(false, false, sizeof(struct ring_buffer)),
                        .watches = g_array_new(false, false, sizeof(struct cpu_watch)),
                        .sets = g_ptr_array_new_with_free_func(free_set),
                        .by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                        .closed = g_ptr_array_new(),
                        .removed = g_ptr_array_new_with_free_func(free_set)};
    g_array_set_clear_func(events->rings, clear_ring);
    raise_descriptor_limit();
    for (; !open_rings(events->rings, ring_size, &cause); ring_size /= 2) {
        if (cause->code != EPERM || ring_size <= SMALLEST_RING) {
            g_propagate_error(error, g_steal_pointer(&cause));
            events_free(events);
            return NULL;
        }
        g_clear_error(&cause);
    }
    for (guint i = 0; i < events->rings->len; i++)
        g_array_append_vals(events->watches, &(struct cpu_watch){.fd = -1}, 1);
    return events;
}

static void close_set(struct events *events, const struct event_set *set)
{
    while (set->events->len)
        close_event(events, g_ptr_array_steal_index(set->events, set->events->len - 1));
}

void events_remove(struct events *events, struct event_set *set)
{
    guint index;

    close_set(events, set);
    if (g_ptr_array_find(events->sets, set, &index))
        g_ptr_array_add(events->removed, g_ptr_array_steal_index(events->sets, index));
}

void events_close(struct events *events)
{
    for (guint i = 0; i < events->sets->len; i++)
        close_set(events, events->sets->pdata[i]);
    for (guint i = 0; i < events->watches->len; i++)
        if (g_array_index(events->watches, struct cpu_watch, i).fd >= 0)
            close(g_array_index(events->watches, struct cpu_watch, i).fd);
    g_array_set_size(events->watches, 0);
}

void events_free(struct events *events)
{
    events_close(events);
    g_ptr_array_unref(events->closed);
    g_ptr_array_unref(events->removed);
    g_hash_table_unref(events->by_id);
    g_ptr_array_unref(events->sets);
    g_array_unref(events->watches);
    g_array_unref(events->rings);
    g_free(events);
}

GArray *events_rings(const struct events *events)
{
    return events->rings;
}

static bool explain(const char *name, int cause, int32_t origin, GError **error)
{
    if (cause == EMFILE)
        return fail(error, cause,
                    "following each thread on each CPU takes more descriptors than ulimit -Hn "
                    "allows; raise that, or use --cgroup");
    if (cause == EACCES && origin > 0)
        return fail(error, cause, "only root may profile thread %d, which is not yours", origin);
    if (cause == ENOENT || cause == EOPNOTSUPP)
        return fail(error, ENOTSUP,
                    origin < 0 ? "cannot count %s in that cgroup: it must be of version 2 or have "
                                 "the perf_event controller, and the machine must have the counter"
                               : "this machine cannot count %s; a virtual one often has no PMU",
                    name);
    return fail(error, EIO, "the kernel refuses to count %s: %s", name, g_strerror(cause));
}

/* Adds the leader or a follower to an event. A thread or a CPU that has gone adds nothing. */
static bool open_member(const struct events *events, struct event *event,
                        const struct counter_spec *member, GError **error)
{
    const int32_t origin = event->origin;
    const pid_t target = origin < 0 ? g_array_index(events->settings->cgroup_fds, int, -origin - 1)
                         : origin   ? origin
                                    : -1;
    struct perf_event_attr attr = member->attr;

    attr.inherit = origin > 0;
    attr.disabled = !event->fd_count;
    const int fd = open_perf_event(attr, target, event->cpu, event->fd_count ? event->fds[0] : -1,
                                   origin < 0 ? PERF_FLAG_PID_CGROUP : 0);
    if (fd < 0 && errno == EINVAL && attr.inherit && attr.sample_type & PERF_SAMPLE_READ)
        return fail(error, ENOTSUP,
                    "reading counters in the samples of chosen processes needs Linux 6.12; record "
                    "the machine or a cgroup");
    if (fd < 0)
        return errno == ESRCH || errno == ENODEV || explain(member->name, errno, origin, error);
    event->fds[event->fd_count++] = fd;
    return !member->filter || !*member->filter ||
           ioctl(fd, PERF_EVENT_IOC_SET_FILTER, member->filter) == 0 ||
           fail(error, EINVAL, "the kernel refuses the filter \"%s\" on %s", member->filter,
                member->name);
}

static bool open_event(struct events *events, struct event_set *set, const struct ring_buffer *ring,
                       int32_t origin, GError **error)
{
    const struct event_spec *spec = &set->spec;
    const struct counter_spec leader = {spec->attr, spec->name, spec->filter, 0};
    const GArray *cpus = events->settings->cpus;

    if (cpus && (spec->scope == SCOPE_SESSION || spec->scope == SCOPE_CPUS) &&
        !cpus_contain(cpus, ring->cpu))
        return true;
    struct event *event = g_new(struct event, 1);
    *event = (struct event){.set = set, .cpu = ring->cpu, .origin = origin};
    bool ok = open_member(events, event, &leader, error);
    for (uint32_t i = 0; ok && event->fd_count == i + 1 && i < spec->follower_count; i++)
        ok = open_member(events, event, &spec->followers[i], error);

    const bool is_whole = ok && event->fd_count > spec->follower_count;
    if (is_whole && (ioctl(event->fds[0], PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
                     ioctl(event->fds[0], PERF_EVENT_IOC_ID, &event->id) != 0))
        ok = explain(spec->name, errno, origin, error);
    if (!ok || !is_whole) {
        while (event->fd_count)
            close(event->fds[--event->fd_count]);
        g_free(event);
        return ok;
    }
    if (events->is_enabled && !spec->is_rationed)
        ioctl(event->fds[0], PERF_EVENT_IOC_ENABLE, 0);
    g_hash_table_insert(events->by_id, &event->id, event);
    g_ptr_array_add(set->events, event);
    return true;
}

static bool follows_scope(const struct event_set *set)
{
    return set->spec.scope == SCOPE_SESSION || set->spec.scope == SCOPE_THREADS;
}

/* Opens those of a set's events that belong to a CPU, and not to a thread. */
static bool open_on_cpu(struct events *events, struct event_set *set,
                        const struct ring_buffer *ring, GError **error)
{
    const struct settings *settings = events->settings;

    if (!follows_scope(set) || (!settings->pids->len && !settings->cgroups->len))
        return open_event(events, set, ring, 0, error);
    for (int32_t i = 0; i < (int32_t)settings->cgroups->len; i++)
        if (!open_event(events, set, ring, -i - 1, error))
            return false;
    return true;
}

/* The new events begin before the old ones end. That leaves no gap, and spares the kernel from
 * unregistering a tracepoint. */
static bool reopen_on_cpu(struct events *events, struct event_set *set,
                          const struct ring_buffer *ring, GError **error)
{
    const guint old_count = set->events->len;
    const bool ok = open_on_cpu(events, set, ring, error);

    for (guint i = old_count; ok && i-- > 0;) {
        const struct event *event = set->events->pdata[i];

        if (event->cpu != ring->cpu || event->origin > 0)
            continue;
        if (event->credit > 0 && set->events->len > old_count) {
            struct event *successor = set->events->pdata[set->events->len - 1];

            successor->credit = event->credit;
            ioctl(successor->fds[0], PERF_EVENT_IOC_REFRESH, successor->credit);
        }
        close_event(events, g_ptr_array_steal_index(set->events, i));
    }
    return ok;
}

static void note_thread(void *tids, int32_t tid)
{
    g_array_append_val(tids, tid);
}

/* A thread that is made meanwhile may both inherit events and be listed: see tasks_is_twin. */
static bool open_on_threads(struct events *events, struct event_set *set, GError **error)
{
    const GArray *pids = events->settings->pids;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int32_t));

    for (int listing = 0; listing < MAX_THREAD_LISTINGS; listing++) {
        const guint known = g_hash_table_size(seen);

        g_array_set_size(tids, 0);
        for (guint i = 0; i < pids->len; i++) {
            g_autofree char *path =
                g_strdup_printf("/proc/%d/task", g_array_index(pids, int32_t, i));

            for_each_numbered(AT_FDCWD, path, "", note_thread, tids);
        }
        for (guint i = 0; i < tids->len; i++) {
            const int32_t tid = g_array_index(tids, int32_t, i);
            const bool is_new = g_hash_table_add(seen, GINT_TO_POINTER(tid));

            for (guint r = 0; is_new && r < events->rings->len; r++)
                if (!open_event(events, set, &g_array_index(events->rings, struct ring_buffer, r),
                                tid, error))
                    return false;
        }
        if (g_hash_table_size(seen) == known)
            break;
    }
    return true;
}

static bool reopen_on_cpus(struct events *events, struct event_set *set, GError **error)
{
    for (guint i = 0; i < events->rings->len; i++)
        if (!reopen_on_cpu(events, set, &g_array_index(events->rings, struct ring_buffer, i),
                           error))
            return false;
    return true;
}

struct event_set *events_add(struct events *events, const struct event_spec *spec, GError **error)
{
    struct event_set *set = g_new(struct event_set, 1);

    *set = (struct event_set){.spec = *spec, .events = g_ptr_array_new()};
    set->spec.name = g_strdup(spec->name);
    set->spec.filter = g_strdup(spec->filter);
    g_ptr_array_add(events->sets, set);
    return reopen_on_cpus(events, set, error) &&
                   (!follows_scope(set) || open_on_threads(events, set, error))
               ? set
               : NULL;
}

bool event_set_refilter(struct events *events, struct event_set *set, const char *filter,
                        GError **error)
{
    g_free((char *)set->spec.filter);
    set->spec.filter = g_strdup(filter);
    return reopen_on_cpus(events, set, error);
}

void event_set_grant(struct event_set *set, int64_t credit)
{
    for (guint i = 0; i < set->events->len; i++) {
        struct event *event = set->events->pdata[i];
        const int64_t more = credit - MAX(event->credit, 0);

        if (more > 0 && ioctl(event->fds[0], PERF_EVENT_IOC_REFRESH, more) == 0)
            event->credit = credit;
    }
}

bool event_set_has_run_out(const struct event_set *set)
{
    for (guint i = 0; i < set->events->len; i++)
        if (((const struct event *)set->events->pdata[i])->credit <= 0)
            return true;
    return false;
}

/* Returns whether the CPU is online, and was not at some time since the last call. */
static bool has_returned(struct cpu_watch *watch, int cpu)
{
    const struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED};
    uint64_t values[2];

    if (watch->fd >= 0) {
        if (read(watch->fd, values, sizeof values) == sizeof values &&
            values[1] > watch->time_enabled) {
            watch->time_enabled = values[1];
            return false;
        }
        close(watch->fd);
    }
    *watch = (struct cpu_watch){.fd = open_perf_event(attr, -1, cpu, -1, 0)};
    return watch->fd >= 0;
}

bool events_check_cpus(struct events *events, GArray *records, GError **error)
{
    for (guint i = 0; i < events->watches->len; i++) {
        const struct ring_buffer *ring = &g_array_index(events->rings, struct ring_buffer, i);
        const struct record loss = {.time = trace_time(),
                                    .type = RECORD_LOST,
                                    .cpu = ring->cpu,
                                    .lost.is_by_hotplug = true};
        const guint known = g_hash_table_size(events->by_id);

        if (!has_returned(&g_array_index(events->watches, struct cpu_watch, i), ring->cpu))
            continue;
        for (guint s = 0; s < events->sets->len; s++)
            if (!reopen_on_cpu(events, events->sets->pdata[s], ring, error))
                return false;
        if (g_hash_table_size(events->by_id) > known)
            g_array_append_val(records, loss);
    }
    return true;
}

static void command_all(const struct events *events, unsigned long request)
{
    for (guint i = 0; i < events->sets->len; i++) {
        const struct event_set *set = events->sets->pdata[i];

        if (set->spec.is_rationed && request == PERF_EVENT_IOC_ENABLE)
            continue;
        for (guint e = 0; e < set->events->len; e++)
            ioctl(((const struct event *)set->events->pdata[e])->fds[0], request, 0);
    }
}

void events_enable(struct events *events)
{
    for (guint i = 0; i < events->watches->len; i++)
        has_returned(&g_array_index(events->watches, struct cpu_watch, i),
                     g_array_index(events->rings, struct ring_buffer, i).cpu);
    events->is_enabled = true;
    command_all(events, PERF_EVENT_IOC_ENABLE);
}

void events_disable(struct events *events)
{
    events->is_enabled = false;
    command_all(events, PERF_EVENT_IOC_DISABLE);
}

struct event *events_find(const struct events *events, uint64_t id)
{
    return g_hash_table_lookup(events->by_id, &id);
}

void events_forget_closed(struct events *events)
{
    for (guint i = 0; i < events->closed->len; i++)
        g_hash_table_remove(events->by_id, &((struct event *)events->closed->pdata[i])->id);
    g_ptr_array_set_size(events->closed, 0);
    g_ptr_array_set_size(events->removed, 0);
}

bool events_have_ended(const struct events *events)
{
    bool follows_threads = false;

    for (guint i = 0; i < events->sets->len; i++) {
        const struct event_set *set = events->sets->pdata[i];

        for (guint e = 0; follows_scope(set) && e < set->events->len; e++) {
            const struct event *event = set->events->pdata[e];
            struct pollfd state = {.fd = event->fds[0]};

            if (event->origin <= 0 || poll(&state, 1, 0) != 1 || !(state.revents & POLLHUP))
                return false;
            follows_threads = true;
        }
    }
    return follows_threads;
}
