#include "perf/settings.h"

#include "lib/cgroup.h"
#include "lib/clock.h"
#include "lib/cpus.h"
#include "lib/files.h"
#include "lib/perf_buffer.h"
#include "lib/pid_namespace.h"
#include "perf/tracepoint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

enum {
    /* Just off the round numbers, so as not to run in step with a program's timers. */
    MACHINE_HZ = 99,
    PROGRAM_HZ = 999,
    MAX_MEMBER_HZ = 1000,
    SHORTEST_TIMER_NS = 10000, /* the kernel's */
};

static const struct perf_event_attr cpu_clock = {.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_CPU_CLOCK};

static int64_t read_number(const char *path)
{
    g_autofree char *text = file_read(AT_FDCWD, path);

    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* Returns 0 if the kernel opens the event, or else an errno. */
static int try_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
    attr.disabled = true;
    const int fd = perf_open(attr, pid, cpu, 0);

    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static bool refuse(int cause, const char *what, int needed_level, GError **error)
{
    const int64_t level = read_number("/proc/sys/kernel/perf_event_paranoid");

    if (cause == ENOSYS)
        return fail(error, cause, "this kernel is built without CONFIG_PERF_EVENTS");
    if (cause == EACCES && level > needed_level)
        return fail(error, cause,
                    "kernel.perf_event_paranoid is %" PRId64 ", which refuses %s; run as root, or "
                    "lower it with: sudo sysctl kernel.perf_event_paranoid=%d",
                    level, what, needed_level);
    return fail(error, EACCES,
                "perf_event_open refuses %s: %s; a container needs CAP_PERFMON, and a seccomp "
                "profile that allows the call",
                what, g_strerror(cause));
}

static bool add_cpus(struct settings *settings, GError **error)
{
    g_autoptr(GString) list = g_string_new(probesd_get_string(settings->config, "cpus"));
    g_autoptr(GArray) present = cpus_present();

    PROBESD_FOR_EACH (cpu, settings->config, "target_cpu")
        g_string_append_printf(list, "%s%" PRId64, list->len ? "," : "", cpu->integer);
    if (!list->len)
        return true;
    settings->cpus = cpus_parse(list->str);
    if (!settings->cpus)
        return fail(error, EINVAL, "\"%s\" is not a list of CPUs, as in 0-3,8", list->str);
    for (guint i = 0; i < settings->cpus->len; i++)
        if (cpus_contain(present, g_array_index(settings->cpus, int, i)))
            return true;
    return fail(error, EINVAL, "this machine has none of the CPUs %s", list->str);
}

static bool add_pid(struct settings *settings, int32_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

    g_array_append_val(settings->pids, pid);
    return file_exists(AT_FDCWD, path) || fail(error, EINVAL, "there is no process %d", pid);
}

static gboolean is_within(const void *outer, const void *path)
{
    const size_t length = strlen(outer);

    return g_str_has_prefix(path, outer) && strchr("/", ((const char *)path)[length]);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_cgroups(struct settings *settings, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    PROBESD_FOR_EACH (name, settings->config, "cgroups_to_trace") {
        g_autofree char *path = cgroup_find(name->string, error);

        if (!path)
            return false;
        g_ptr_array_add(paths, g_canonicalize_filename(path, NULL));
    }
    g_ptr_array_sort(paths, compare_paths);
    for (guint i = 0; i < paths->len; i++) {
        /* It would be sampled twice. */
        if (g_ptr_array_find_with_equal_func(settings->cgroups, paths->pdata[i], is_within, NULL))
            continue;
        const int fd = cgroup_open(paths->pdata[i], error);

        if (fd < 0)
            return false;
        g_ptr_array_add(settings->cgroups, g_strdup(paths->pdata[i]));
        g_array_append_val(settings->cgroup_fds, fd);
    }
    return true;
}

static bool add_scope(struct settings *settings, GError **error)
{
    const int32_t command = settings->source->command_pid;

    if (probesd_get_bool(settings->config, "trace_command_only")) {
        if (!command)
            return fail(error, EINVAL, "trace_command_only (-F) needs a command after --");
        g_array_append_val(settings->pids, command);
    }
    PROBESD_FOR_EACH (pid, settings->config, "pids_to_trace")
        if (!add_pid(settings, (int32_t)pid->integer, error))
            return false;
    return add_cgroups(settings, error) && add_cpus(settings, error) &&
           (!settings->pids->len || !settings->cgroups->len ||
            fail(error, ENOTSUP, "stacks can be taken of processes or of cgroups, but not both"));
}

static bool check_off_cpu(struct settings *settings, int machine_cause, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (machine_cause)
        refuse(machine_cause, "the stacks of threads that block", -1, &cause);
    else if (is_in_inner_pid_namespace())
        fail(&cause, ENOTSUP,
             "the kernel names blocked threads by the host's pids, which this pid namespace cannot "
             "see; run on the host");
    else
        return true;
    if (!settings->samples_cpu || !probesd_get_bool(settings->config, "ignore_open_failure"))
        return fail(error, cause->code, "%s", cause->message);
    probesd_log(settings->source, PROBESD_LOG_WARNING, "off_cpu is left out: %s", cause->message);
    settings->off_cpu = false;
    return true;
}

/* Narrows the session to what an ordinary user may record, where that is still of use. */
static bool check_rights(struct settings *settings, GError **error)
{
    struct probesd_source *source = settings->source;
    struct perf_event_attr in_user = cpu_clock;

    in_user.exclude_kernel = true;
    const int own_cause = try_event(in_user, 0, -1);
    if (own_cause)
        return refuse(own_cause, "all profiling", 2, error);

    const int machine_cause = try_event(in_user, -1, sched_getcpu());
    if (settings->off_cpu && !check_off_cpu(settings, machine_cause, error))
        return false;
    if (machine_cause && (settings->cgroups->len || (!settings->pids->len && !source->command_pid)))
        return refuse(machine_cause, "profiling anything but a command or your own process (-P)", 0,
                      error);
    if (machine_cause && !settings->pids->len)
        g_array_append_val(settings->pids, source->command_pid);

    settings->may_see_kernel = try_event(cpu_clock, 0, -1) == 0;
    if (!settings->may_see_kernel)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "profiling only your own %s, and not its time in the kernel; that takes root, "
                    "or kernel.perf_event_paranoid=1",
                    source->command_pid ? "command" : "process");
    return true;
}

static void set_counter(struct counter_spec *spec, enum counter counter)
{
    spec->counter = counter;
    spec->attr.type = PERF_TYPE_SOFTWARE;
    if (counter == COUNTER_DUMMY) {
        spec->attr.config = PERF_COUNT_SW_DUMMY;
    } else if (counter >= COUNTER_CPU_CYCLES) {
        spec->attr.type = PERF_TYPE_HARDWARE;
        spec->attr.config = counter - COUNTER_CPU_CYCLES;
    } else if (counter == COUNTER_PAGE_FAULTS || counter == COUNTER_TASK_CLOCK) {
        /* The only two that Perfetto has in another order than the kernel. */
        spec->attr.config =
            counter == COUNTER_TASK_CLOCK ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    } else {
        spec->attr.config = counter - COUNTER_CPU_CLOCK;
    }
}

/* On a hybrid processor, the plain cycles event covers only one kind of core. */
static bool can_sample_cycles(const struct settings *settings)
{
    const struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                         .config = PERF_COUNT_HW_CPU_CYCLES,
                                         .sample_period = INT32_MAX,
                                         .exclude_kernel = !settings->may_see_kernel};
    g_autoptr(GArray) online = cpus_online();

    for (guint i = 0; i < online->len; i++)
        if (try_event(attr, 0, g_array_index(online, int, i)))
            return false;
    return true;
}

static bool set_raw_event(struct counter_spec *spec, const struct probesd_value *raw,
                          GError **error)
{
    const char *pmu = probesd_get_string(raw, "pmu_name");
    g_autofree char *path = g_strconcat("/sys/bus/event_source/devices/", pmu, "/type", NULL);

    spec->name = "raw";
    spec->attr.type = (uint32_t)(*pmu ? read_number(path) : probesd_get_int(raw, "type"));
    spec->attr.config = (uint64_t)probesd_get_int(raw, "config");
    spec->attr.config1 = (uint64_t)probesd_get_int(raw, "config1");
    spec->attr.config2 = (uint64_t)probesd_get_int(raw, "config2");
    return !*pmu || spec->attr.type || fail(error, EINVAL, "this machine has no PMU %s", pmu);
}

static void set_modes(struct counter_spec *spec, const struct probesd_value *options,
                      bool may_see_kernel)
{
    unsigned modes = 0;

    PROBESD_FOR_EACH (modifier, options, "modifiers")
        modes |= 1U << modifier->integer;
    spec->attr.exclude_user = modes && !(modes & 1U << COUNT_USERSPACE);
    spec->attr.exclude_kernel = !may_see_kernel || (modes && !(modes & 1U << COUNT_KERNEL));
    spec->attr.exclude_hv = modes && !(modes & 1U << COUNT_HYPERVISOR);
}

static bool add_counter(struct settings *settings, const struct probesd_value *options,
                        GError **error)
{
    const struct probesd_value *counter = probesd_get(options, "counter");
    const struct probesd_value *tracepoint = probesd_get(options, "tracepoint");
    const struct probesd_value *raw = probesd_get(options, "raw_event");
    const uint32_t kinds = counter->is_set + tracepoint->is_set + raw->is_set;

    if (settings->counter_count > MAX_FOLLOWERS)
        return fail(error, EINVAL, "there may be %d followers at most", MAX_FOLLOWERS);
    if (kinds > 1 || (!kinds && settings->counter_count))
        return fail(error, EINVAL, "give one of counter, tracepoint and raw_event");

    struct counter_spec *spec = &settings->counters[settings->counter_count++];
    struct tracepoint found;
    if (tracepoint->is_set) {
        spec->name = probesd_get_string(tracepoint, "name");
        spec->filter = probesd_get_string(tracepoint, "filter");
        if (!tracepoint_find(spec->name, NULL, &found, error))
            return false;
        spec->attr.type = PERF_TYPE_TRACEPOINT;
        spec->attr.config = found.id;
    } else if (raw->is_set) {
        if (!set_raw_event(spec, raw, error))
            return false;
    } else if (counter->is_set) {
        spec->name = counter->string;
        set_counter(spec, (enum counter)counter->integer);
    } else {
        const bool has_pmu = can_sample_cycles(settings);

        spec->name = has_pmu ? "HW_CPU_CYCLES" : "SW_CPU_CLOCK";
        set_counter(spec, has_pmu ? COUNTER_CPU_CYCLES : COUNTER_CPU_CLOCK);
    }
    if (*probesd_get_string(options, "name"))
        spec->name = probesd_get_string(options, "name");
    set_modes(spec, options, settings->may_see_kernel);
    return true;
}

static bool set_rate(struct settings *settings, const struct probesd_value *timebase,
                     GError **error)
{
    const uint64_t limit = (uint64_t)read_number("/proc/sys/kernel/perf_event_max_sample_rate");
    const enum counter counter = settings->counters[0].counter;
    const bool is_clock = counter == COUNTER_CPU_CLOCK || counter == COUNTER_TASK_CLOCK;

    settings->frequency = (uint64_t)probesd_get_int(timebase, "frequency");
    settings->period = (uint64_t)probesd_get_int(timebase, "period");
    if (settings->frequency && settings->period)
        return fail(error, EINVAL, "give the timebase a frequency or a period, not both");
    if (settings->frequency > limit)
        return fail(error, EINVAL,
                    "a sample rate of %" PRIu64 " Hz is above kernel.perf_event_max_sample_rate, "
                    "which is %" PRIu64,
                    settings->frequency, limit);
    if (settings->frequency > MAX_MEMBER_HZ && settings->source->is_restricted)
        return fail(error, EINVAL, "only root may sample at over %d Hz", MAX_MEMBER_HZ);
    if (!settings->frequency && !settings->period)
        settings->frequency =
            MIN(settings->pids->len || settings->cgroups->len ? PROGRAM_HZ : MACHINE_HZ, limit);
    if (settings->frequency && (is_clock || counter == COUNTER_CPU_CYCLES))
        settings->cpu_time = NS_PER_SECOND / settings->frequency;
    else if (is_clock)
        settings->cpu_time = MAX(settings->period, SHORTEST_TIMER_NS);
    return true;
}

static bool add_sampling(struct settings *settings, GError **error)
{
    const struct probesd_value *timebase = probesd_get(settings->config, "timebase");
    const struct probesd_value *stacks = probesd_get(settings->config, "callstack_sampling");

    if (!add_counter(settings, timebase, error))
        return false;
    PROBESD_FOR_EACH (follower, settings->config, "followers")
        if (!add_counter(settings, follower, error))
            return false;
    settings->has_counts = settings->counter_count > 1 || !stacks->is_set;
    settings->kernel_frames = probesd_get_bool(stacks, "kernel_frames") && settings->may_see_kernel;
    settings->user_frames =
        stacks->is_set ? (enum user_frames)probesd_get_int(stacks, "user_frames") : UNWIND_SKIP;
    return set_rate(settings, timebase, error);
}

bool settings_init(struct settings *settings, struct probesd_source *source, GError **error)
{
    const struct probesd_value *config = probesd_get(source->options, "perf_event_config");
    const int64_t pages = probesd_get_int(config, "ring_buffer_pages");

    *settings = (struct settings){.source = source,
                                  .config = config,
                                  .pids = g_array_new(false, false, sizeof(int32_t)),
                                  .cgroups = g_ptr_array_new_with_free_func(g_free),
                                  .cgroup_fds = g_array_new(false, false, sizeof(int)),
                                  .off_cpu = probesd_get_bool(config, "off_cpu"),
                                  .event_stacks = probesd_get_bool(config, "event_stacks")};
    settings->samples_cpu = probesd_get(config, "timebase")->is_set ||
                            probesd_get(config, "callstack_sampling")->is_set ||
                            probesd_get(config, "followers")->count ||
                            (!settings->off_cpu && !settings->event_stacks);
    if (pages & (pages - 1))
        return fail(error, EINVAL, "ring_buffer_pages must be a power of two");
    return add_scope(settings, error) && check_rights(settings, error) &&
           (!settings->samples_cpu || add_sampling(settings, error));
}

void settings_clear(struct settings *settings)
{
    if (!settings->source)
        return;
    for (guint i = 0; i < settings->cgroup_fds->len; i++)
        close(g_array_index(settings->cgroup_fds, int, i));
    g_array_unref(settings->cgroup_fds);
    g_ptr_array_unref(settings->cgroups);
    g_array_unref(settings->pids);
    g_clear_pointer(&settings->cpus, g_array_unref);
}
