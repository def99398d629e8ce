#include "spans/setup.h"

#include "config/options.h"
#include "lib/cpus.h"
#include "spans/configured_spans.h"
#include "spans/counters.h"

static bool has(const struct probesd_source *source, const char *list)
{
    return probesd_get(ftrace_config(source), list)->count;
}

static bool has_probes(const struct probesd_source *source)
{
    return has(source, "kprobe_events") || has(source, "uprobe_events");
}

bool spans_resolve(struct spans **spans, const struct event_search *search)
{
    struct probesd_source *source = search->source;
    const struct probesd_value *config = ftrace_config(source);

    if (probesd_get(config, "latency_threshold_us")->is_set && !has(source, "latency_triggers"))
        return fail(search->error, EINVAL,
                    "a threshold needs latency_triggers, as in the stall preset");
    if (!has(source, "latency_triggers") && !has(source, "spans") && !has(source, "counters") &&
        !has_probes(source))
        return true;
    *spans = spans_new(source);
    if (has_probes(source))
        spans_follow_processes(*spans, search->tracefs, search->recorded);
    return add_configured_spans(*spans, search) && add_counters(*spans, search);
}

static bool leaves_out_cpus(const GArray *chosen)
{
    g_autoptr(GArray) online = cpus_online();

    for (guint i = 0; chosen && i < online->len; i++)
        if (!cpus_contain(chosen, g_array_index(online, int, i)))
            return true;
    return false;
}

/* With an end and the next beginning left out, the two around them would be paired. */
bool spans_check_filters(struct spans *spans, bool has_thread_filter, const GArray *cpus,
                         GError **error)
{
    if (!spans)
        return true;
    struct probesd_source *source = spans->source;
    spans->lacks_cpus = leaves_out_cpus(cpus);
    if (has(source, "latency_triggers") && (has_thread_filter || spans->lacks_cpus))
        return fail(error, EINVAL, "latency_triggers need the events of every thread on every CPU");
    if (has(source, "spans") && spans->lacks_cpus)
        return fail(error, EINVAL, "spans need the events of every CPU");
    if (has_probes(source) && spans->lacks_cpus)
        probesd_log(
            source, PROBESD_LOG_WARNING,
            "a call may return on a CPU that is left out, so probed calls get no durations");
    return true;
}
