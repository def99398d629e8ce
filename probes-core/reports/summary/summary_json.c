#include "reports/coverage.h"
#include "reports/json.h"
#include "reports/summary/summary.h"

#include <math.h>

static json_t *describe_names(const GArray *counts, bool with_groups)
{
    json_t *list = json_array();

    for (guint i = 0; i < counts->len; i++) {
        const struct name_count *entry = &g_array_index(counts, struct name_count, i);

        json_array_append_new(list, json_pack("{so*soso}", "group",
                                              with_groups ? json_of_text(entry->group) : NULL,
                                              "name", json_of_text(entry->name), "count",
                                              json_of_number(entry->count)));
    }
    return list;
}

static json_t *describe_cpus(const Summary *summary)
{
    g_autofree struct strips *strips = summary_strips(summary);
    json_t *list = json_array();

    for (size_t index = 0; index < MAX_CPUS; index++) {
        const struct cpu_summary *cpu = summary->cpus[index];

        if (!cpu || !(cpu->events || cpu->known))
            continue;
        json_t *activity = json_array();
        for (size_t i = 0; i < STRIP_PARTS; i++)
            json_array_append_new(activity, json_integer(lround(100 * strips->parts[index][i])));
        json_array_append_new(list,
                              json_pack("{sososososo}", "cpu", json_of_number(index), "events",
                                        json_of_number(cpu->events), "busy_ns",
                                        json_of_number_if(cpu->known, cpu->busy), "unknown_ns",
                                        json_of_number(summary_unknown_time(summary, cpu)),
                                        "activity", activity));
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
            losses,
            json_pack("{sososososo}", "ts", json_of_number_if(loss->time != NO_TIME, loss->time),
                      "cpu", json_of_number_if(loss->cpu >= 0, (uint64_t)loss->cpu), "count",
                      json_of_number_if(loss->count, loss->count), "stage",
                      json_of_text(loss->stage), "source", json_of_text(loss->source)));
    }
    for (guint i = 0; i < summary->gaps->len; i++) {
        const struct gap *gap = &g_array_index(summary->gaps, struct gap, i);

        json_array_append_new(gaps, json_pack("{sososo}", "ts", json_of_number(gap->end), "cpu",
                                              json_of_number(gap->cpu), "since",
                                              json_of_number_if(gap->start, gap->start)));
    }
    return json_pack("{sosbsosososo}", "events", json_of_number(summary->analysis->lost_count),
                     "is_exact", !summary->analysis->has_uncounted_loss, "loss_count",
                     json_of_number(summary->loss_count), "gap_count",
                     json_of_number(summary->gap_count), "losses", losses, "gaps", gaps);
}

static json_t *describe_ranking(const GPtrArray *ranked)
{
    json_t *list = json_array();

    for (guint i = 0; i < ranked->len; i++) {
        const struct thread_times *times = ranked->pdata[i];
        json_t *thread = json_of_thread(&times->thread->identity);

        json_object_update_new(
            thread, json_pack("{sososososososo}", "cpu_ns", json_of_number(times->running),
                              "unfinished_ns", json_of_number(times->unfinished), "runs",
                              json_of_number(times->runs), "wait_ns",
                              json_of_number(times->waiting), "waits", json_of_number(times->waits),
                              "longest_wait_ns", json_of_number(times->longest_wait), "unknown_ns",
                              json_of_number(times->unknown)));
        json_array_append_new(list, thread);
    }
    return list;
}

static json_t *describe_wakeups(const Summary *summary)
{
    const GArray *cases = summary->worst_wakeups.cases;
    json_t *worst = json_array();

    for (guint i = 0; i < cases->len; i++) {
        const struct wakeup *wakeup = &g_array_index(cases, struct wakeup, i);
        json_t *thread = json_of_thread(&wakeup->thread);

        json_object_update_new(
            thread, json_pack("{sososososo}", "ts", json_of_number(wakeup->woken_at), "latency_ns",
                              json_of_number(wakeup->latency), "cpu", json_of_number(wakeup->cpu),
                              "waker", json_of_thread(&wakeup->waker), "ran_after",
                              json_of_thread(&wakeup->predecessor)));
        json_array_append_new(worst, thread);
    }
    return json_pack("{sosososo}", "count", json_of_number(summary->wakeup_count), "total_ns",
                     json_of_number(summary->wakeup_total), "histogram",
                     histogram_as_json(&summary->wakeup_histogram), "worst", worst);
}

json_t *summary_as_json(const Summary *summary)
{
    const struct trace_facts *facts = summary->analysis->facts;
    const struct reading_status *status = reader_status(summary->analysis->reader);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"kernel", json_of_text(facts->kernel_release)},
        {"machine", json_of_text(facts->machine)},
        {"is_cut", json_boolean(status->is_cut || status->is_damaged)},
        {"duration_ns", json_of_number(summary->end - summary->start)},
        {"event_count", json_of_number(summary->event_count)},
        {"events", describe_names(summary->events, true)},
        {"tracks", describe_names(summary->tracks, false)},
        {"cpus", describe_cpus(summary)},
        {"lost", describe_losses(summary)},
        {"scheduling_from_ns", json_of_number(summary->scheduling_from)},
        {"top_cpu", describe_ranking(summary->by_running)},
        {"top_wait", describe_ranking(summary->by_waiting)},
        {"wakeups", describe_wakeups(summary)},
    };
    json_t *root = coverage_as_json(summary->analysis);

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(root, members[i].key, members[i].value);
    return root;
}
