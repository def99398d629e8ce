#include "reports/summary/summary.h"

#include <jansson.h>
#include <math.h>

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

static json_t *number_if(bool is_known, uint64_t value)
{
    return is_known ? number(value) : json_null();
}

static json_t *string(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

static json_t *describe_names(const GArray *counts, bool with_groups)
{
    json_t *list = json_array();

    for (guint i = 0; i < counts->len; i++) {
        const struct name_count *entry = &g_array_index(counts, struct name_count, i);

        json_array_append_new(list, json_pack("{so*soso}", "group",
                                              with_groups ? string(entry->group) : NULL, "name",
                                              string(entry->name), "count", number(entry->count)));
    }
    return list;
}

static json_t *describe_cpus(const Summary *summary)
{
    g_autofree struct strips *strips = summary_strips(summary);
    json_t *list = json_array();

    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
        const struct cpu_times *times = summary->scheduling->cpus[cpu];

        if (!summary->cpus[cpu])
            continue;
        json_t *activity = json_array();
        for (size_t i = 0; i < STRIP_PARTS; i++)
            json_array_append_new(activity, json_integer(lround(100 * strips->parts[cpu][i])));
        json_array_append_new(
            list, json_pack("{sosososbso}", "cpu", number(cpu), "events",
                            number(summary->cpus[cpu]->events), "busy_ns",
                            number_if(times && times->has_switched, times ? times->busy : 0),
                            "is_doubtful", times && times->is_doubtful, "activity", activity));
    }
    return list;
}

static json_t *describe_losses(const Summary *summary)
{
    json_t *losses = json_array();
    json_t *gaps = json_array();

    for (guint i = 0; i < summary->losses->len; i++) {
        const struct trace_loss *loss = &g_array_index(summary->losses, struct trace_loss, i);

        json_array_append_new(
            losses, json_pack("{sososososo}", "ts", number_if(loss->time != NO_TIME, loss->time),
                              "cpu", number_if(loss->cpu >= 0, (uint64_t)loss->cpu), "count",
                              number_if(loss->count, loss->count), "stage", string(loss->stage),
                              "source", string(loss->source)));
    }
    for (guint i = 0; i < summary->gaps->len; i++) {
        const struct gap *gap = &g_array_index(summary->gaps, struct gap, i);

        json_array_append_new(gaps,
                              json_pack("{sososo}", "ts", number(gap->end), "cpu", number(gap->cpu),
                                        "since", number_if(gap->start, gap->start)));
    }
    return json_pack("{sosbsosososo}", "events", number(summary->lost_count), "is_exact",
                     !summary->has_uncounted_loss, "loss_count", number(summary->loss_count),
                     "gap_count", number(summary->gap_count), "losses", losses, "gaps", gaps);
}

static json_t *describe_thread(const struct thread_identity *thread)
{
    return json_pack("{sososo}", "pid", number_if(thread->id >= 0, (uint64_t)thread->id), "tgid",
                     number_if(thread->process > 0, (uint64_t)thread->process), "comm",
                     string(*thread->name ? thread->name : NULL));
}

static json_t *describe_ranking(const GPtrArray *ranked)
{
    json_t *list = json_array();

    for (guint i = 0; i < ranked->len; i++) {
        const struct thread_times *times = ranked->pdata[i];
        json_t *thread = describe_thread(&times->identity);

        json_object_update_new(
            thread,
            json_pack("{sososososososb}", "cpu_ns", number(times->running), "unfinished_ns",
                      number(times->unfinished), "runs", number(times->runs), "wait_ns",
                      number(times->waiting), "waits", number(times->waits), "longest_wait_ns",
                      number(times->longest_wait), "is_doubtful", times->is_doubtful));
        json_array_append_new(list, thread);
    }
    return list;
}

static json_t *describe_wakeups(const struct latencies *latencies)
{
    json_t *histogram = json_array();
    json_t *worst = json_array();

    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        if (latencies->histogram[i])
            json_array_append_new(histogram,
                                  json_pack("{sososo}", "from_ns", number(latency_bucket_start(i)),
                                            "below_ns", number(latency_bucket_start(i + 1)),
                                            "count", number(latencies->histogram[i])));
    for (guint i = 0; i < latencies->worst->len; i++) {
        const struct wakeup *wakeup = &g_array_index(latencies->worst, struct wakeup, i);
        json_t *thread = describe_thread(&wakeup->thread);

        json_object_update_new(thread, json_pack("{sosososososb}", "ts", number(wakeup->woken_at),
                                                 "latency_ns", number(wakeup->latency), "cpu",
                                                 number(wakeup->cpu), "waker",
                                                 describe_thread(&wakeup->waker), "ran_after",
                                                 describe_thread(&wakeup->predecessor),
                                                 "is_doubtful", wakeup->is_doubtful));
        json_array_append_new(worst, thread);
    }
    return json_pack("{sosososo}", "count", number(latencies->count), "total_ns",
                     number(latencies->total), "histogram", histogram, "worst", worst);
}

char *summary_as_json(const Summary *summary)
{
    const struct scheduling *scheduling = summary->scheduling;
    const struct survey *survey = summary->survey;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"kernel", string(survey->facts.kernel_release)},
        {"machine", string(survey->facts.machine)},
        {"is_cut", json_boolean(survey->scan.ending != FRAMES_ENDED)},
        {"start_ns", number(summary->start)},
        {"end_ns", number(summary->end)},
        {"duration_ns", number(summary->end - summary->start)},
        {"event_count", number(summary->event_count)},
        {"events", describe_names(summary->events, true)},
        {"tracks", describe_names(summary->tracks, false)},
        {"cpus", describe_cpus(summary)},
        {"lost", describe_losses(summary)},
        {"scheduling_from_ns", number(MAX(summary->start, scheduling->counted_from))},
        {"top_cpu", describe_ranking(summary->by_running)},
        {"top_wait", describe_ranking(summary->by_waiting)},
        {"wakeups", describe_wakeups(scheduling_latencies(scheduling))},
    };
    json_t *root = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(root, members[i].key, members[i].value);
    g_autofree char *dumped = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(root);

    /* The one control character that jansson leaves as it is. */
    g_auto(GStrv) pieces = g_strsplit(dumped, "\x7f", -1);
    g_autofree char *escaped = g_strjoinv("\\u007f", pieces);
    return g_strconcat(escaped, "\n", NULL);
}
