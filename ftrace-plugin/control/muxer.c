#include "control/muxer.h"

#include "config/selection.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "tracefs/catalog.h"
#include "tracefs/cpu_stats.h"

#include <fcntl.h>

static GList *rings;
static bool keeps_warm;

static bool is_private(const struct ring *ring)
{
    return ring->instance->claim != NULL;
}

static bool ring_free(struct ring *ring, GError **error)
{
    lookout_stop(ring->interference.lookout);
    for (guint i = 0; i < ring->readers->len; i++)
        cpu_reader_post(ring->readers->pdata[i], (struct order){.kind = ORDER_EXIT});
    for (guint i = 0; i < ring->readers->len; i++)
        cpu_reader_join(ring->readers->pdata[i]);
    const bool is_gone = instance_release(ring->instance, error);
    lookout_free(ring->interference.lookout);
    rings = g_list_remove(rings, ring);
    g_ptr_array_unref(ring->interference.findings);
    g_ptr_array_unref(ring->readers);
    g_hash_table_unref(ring->event_users);
    g_free(ring->key);
    g_free(ring);
    return is_gone;
}

static struct instance *borrow(int tracefs, const struct ring_spec *spec, GError **error)
{
    struct instance *instance = instance_borrow(tracefs, spec->borrowed_name, error);

    if (instance && spec->purpose && !instance_check_idle(instance->directory, error))
        instance_release(g_steal_pointer(&instance), NULL);
    if (!instance && spec->purpose)
        g_prefix_error(error, "this kernel offers %s only in its top-level buffer, and ",
                       spec->purpose);
    else if (!instance)
        g_prefix_error(error, "cannot use the instance \"%s\": ", spec->borrowed_name);
    return instance;
}

static bool apply_settings(struct probesd_source *source, const struct instance *instance,
                           const struct ring_spec *spec, GError **error)
{
    for (guint i = 0; i < spec->settings->len; i++) {
        const struct setting *setting = &g_array_index(spec->settings, struct setting, i);
        g_autoptr(GError) refusal = NULL;

        if (instance_set(instance, setting->file, setting->value, &refusal))
            continue;
        if (setting->kind != SETTING_TUNING) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        probesd_log(source, PROBESD_LOG_INFO, "%s; going on without", refusal->message);
    }
    return true;
}

static bool has_reader(const struct ring *ring, int cpu)
{
    for (guint i = 0; i < ring->readers->len; i++)
        if (cpu_reader_cpu(ring->readers->pdata[i]) == cpu)
            return true;
    return false;
}

static bool has_unread_events(const struct ring *ring, int cpu)
{
    struct cpu_stats stats;

    return cpu_stats_read(ring->instance->directory, cpu, &stats) && stats.entries;
}

bool ring_add_new_cpus(struct ring *ring, enum cpu_search search, GError **error)
{
    g_autoptr(GArray) cpus =
        search == ONLINE_CPUS ? cpus_online() : cpus_with_buffers(ring->instance->directory);
    const int cause = errno;

    for (guint i = 0; i < cpus->len; i++) {
        const int cpu = g_array_index(cpus, int, i);

        if (has_reader(ring, cpu) || (search == CPUS_WITH_EVENTS && !has_unread_events(ring, cpu)))
            continue;
        struct cpu_reader *reader = cpu_reader_start(&ring->reading, cpu, error);
        if (!reader)
            return false;
        g_ptr_array_add(ring->readers, reader);
        lookout_watch_cpu(ring->interference.lookout, cpu);
    }
    return ring->readers->len ||
           fail(error, EIO, "cannot tell which CPUs are online: %s%s", g_strerror(cause),
                cause == ENOENT ? "; is sysfs mounted?" : "");
}

/* What a set-up that failed could not undo. */
static void warn_of(struct probesd_source *source, const GError *remains)
{
    if (remains)
        probesd_log(source, PROBESD_LOG_WARNING, "%s", remains->message);
}

static struct ring *ring_new(struct probesd_source *source, int tracefs,
                             const struct ring_spec *spec, GError **error)
{
    struct instance *instance =
        spec->borrowed_name ? borrow(tracefs, spec, error) : instance_create(tracefs, error);
    g_autoptr(GError) remains = NULL;

    if (!instance)
        return NULL;
    /* The kernel changes neither the tracer nor the sizes safely once readers are open. */
    if (!apply_settings(source, instance, spec, error)) {
        instance_release(instance, &remains);
        warn_of(source, remains);
        return NULL;
    }
    struct ring *ring = g_new(struct ring, 1);
    *ring = (struct ring){
        .key = ring_spec_key(spec),
        .instance = instance,
        .interference = {.instance = instance,
                         .lookout = lookout_new(instance->directory),
                         .findings = g_ptr_array_new_with_free_func(g_free)},
        .reading = {.host = source->host,
                    .instance = instance->directory,
                    .drain_period_ms = spec->drain_period_ms,
                    .has_history = !instance->claim},
        .readers = g_ptr_array_new(),
        .event_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .traces_functions = ring_spec_get(spec, "current_tracer") != NULL,
    };
    rings = g_list_prepend(rings, ring);
    if (page_layout_read(tracefs, instance->directory, &ring->reading.layout, error) &&
        (ring->reading.clock = trace_clock_of(instance->directory, error)) &&
        ring_add_new_cpus(ring, ONLINE_CPUS, error)) {
        /* What a CPU that comes later has lost by the time it is noticed is ours. */
        ring->reading.has_history = false;
        return ring;
    }
    ring_free(ring, &remains);
    warn_of(source, remains);
    return NULL;
}

static bool set_event(struct ring *ring, const char *event, bool is_enabled, GError **error)
{
    g_autofree char *file = g_strconcat("events/", event, "/enable", NULL);

    /* The ftrace group is always on. */
    return g_str_has_prefix(event, "ftrace/") ||
           interference_set(&ring->interference, file, is_enabled ? "1" : "0", error);
}

static guint count_user(struct ring *ring, const char *event, int change)
{
    const guint count =
        GPOINTER_TO_UINT(g_hash_table_lookup(ring->event_users, event)) + (guint)change;

    g_hash_table_insert(ring->event_users, g_strdup(event), GUINT_TO_POINTER(count));
    return count;
}

static bool use_event(struct ring *ring, const char *event, GError **error)
{
    const bool is_enabled = g_hash_table_contains(ring->event_users, event);

    count_user(ring, event, 1);
    lookout_watch_event(ring->interference.lookout, event);
    return is_enabled || set_event(ring, event, true, error);
}

static gboolean disable_if_unused(void *event, void *users, void *ring)
{
    if (!users)
        set_event(ring, event, false, NULL);
    return !users;
}

static void disable_unused_events(struct ring *ring)
{
    g_hash_table_foreach_remove(ring->event_users, disable_if_unused, ring);
}

/* What a borrowed instance was recording when it was found stays on. */
static void hold_found_events(struct ring *ring)
{
    g_autoptr(GPtrArray) found = catalog_of_enabled(ring->instance->directory);

    for (guint i = 0; i < found->len; i++)
        count_user(ring, found->pdata[i], 1);
}

/* After interference, its settings may no longer be those in its key. */
static bool is_intact(struct ring *ring)
{
    interference_look(&ring->interference);
    return ring->interference.count == 0;
}

static struct ring *find_ring(const struct ring_spec *spec)
{
    g_autofree char *key = ring_spec_key(spec);

    for (const GList *link = rings; link; link = link->next)
        if (strcmp(((const struct ring *)link->data)->key, key) == 0 && is_intact(link->data))
            return link->data;
    return NULL;
}

static bool has_other_unused(const struct ring *ring)
{
    for (const GList *link = rings; link; link = link->next)
        if (link->data != ring && ((const struct ring *)link->data)->users == 0)
            return true;
    return false;
}

static void release_events(struct ring *ring, const struct ring_spec *spec)
{
    for (guint i = 0; i < spec->events->len; i++)
        count_user(ring, spec->events->pdata[i], -1);
}

/* Removing an instance disables all its events behind one wait. */
static bool leave(struct ring *ring, const struct ring_spec *spec, GError **error)
{
    return --ring->users ||
           (keeps_warm && ring_spec_is_reusable(spec) && !has_other_unused(ring) &&
            is_intact(ring)) ||
           ring_free(ring, error);
}

struct ring *ring_join(struct probesd_source *source, int tracefs, const struct ring_spec *spec,
                       GError **error)
{
    struct ring *ring = find_ring(spec);
    bool ok = true;

    if (!ring && !(ring = ring_new(source, tracefs, spec, error)))
        return NULL;
    if (ring->users++ == 0 && !is_private(ring))
        hold_found_events(ring);
    for (guint i = 0; i < spec->events->len; i++)
        ok &= use_event(ring, spec->events->pdata[i], ok ? error : NULL);
    if (!ok) {
        g_autoptr(GError) remains = NULL;

        release_events(ring, spec);
        disable_unused_events(ring);
        leave(ring, spec, &remains);
        warn_of(source, remains);
        return NULL;
    }
    disable_unused_events(ring);
    return ring;
}

void rings_keep_warm(void)
{
    keeps_warm = true;
}

bool rings_free_unused(GError **error)
{
    for (const GList *link = rings; link; link = link->next)
        if (((const struct ring *)link->data)->users == 0)
            return ring_free(link->data, error);
    return true;
}

void rings_disable_unused_events(void)
{
    for (const GList *link = rings; link; link = link->next)
        disable_unused_events(link->data);
}

bool ring_leave(struct ring *ring, const struct ring_spec *spec, GError **error)
{
    release_events(ring, spec);
    if (ring->users > 1)
        disable_unused_events(ring);
    return leave(ring, spec, error);
}

/* Our threads' work on a function's events would make more of them than it takes away. */
static void hide_own_functions(const struct ring *ring)
{
    g_autoptr(GPtrArray) threads = directory_list(AT_FDCWD, "/proc/self/task");

    g_ptr_array_add(threads, NULL);
    g_autofree char *list = g_strjoinv(" ", (char **)threads->pdata);
    instance_set(ring->instance, "set_ftrace_notrace_pid", list, NULL);
}

static bool copies_markers(const struct ring *ring, const struct ring_spec *spec)
{
    return is_private(ring) && has_name(spec->events, "ftrace/print");
}

/* While an instance that copies markers is off, every program's writes to trace_marker fail. So the
 * copying starts last and ends first. */
bool ring_start(struct ring *ring, const struct ring_spec *spec, GError **error)
{
    const bool is_first = ring->recording_users++ == 0;
    const bool is_first_for_markers = copies_markers(ring, spec) && ring->marker_users++ == 0;

    if (is_first && ring->traces_functions)
        hide_own_functions(ring);
    return (!is_first || interference_set(&ring->interference, "tracing_on", "1", error)) &&
           (!is_first_for_markers ||
            interference_set(&ring->interference, "options/copy_trace_marker", "1", error));
}

void ring_stop(struct ring *ring, const struct ring_spec *spec)
{
    if (copies_markers(ring, spec) && --ring->marker_users == 0)
        interference_set(&ring->interference, "options/copy_trace_marker", "0", NULL);
    if (--ring->recording_users == 0 && is_private(ring))
        interference_set(&ring->interference, "tracing_on", "0", NULL);
}
