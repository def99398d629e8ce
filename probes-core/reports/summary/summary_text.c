#include "reports/coverage.h"
#include "reports/summary/summary.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* What a suggested dump shows before and after a wait. */
    MARGIN_NS = 100000,
};

static struct cell seconds(uint64_t time)
{
    return number_cell(time, UNIT_TIME);
}

static void add_escaped(GString *text, const char *before, const char *value)
{
    g_autofree char *escaped = escape_text(value);

    g_string_append(g_string_append(text, before), escaped);
}

static void add_overview(GString *text, const Summary *summary)
{
    const struct trace_facts *facts = summary->analysis->facts;
    g_autofree char *filter = describe_recording_filter(facts);
    g_autofree char *loss = describe_loss(summary->analysis);

    g_string_append_printf(text, "Duration  %s, from %s to %s\n",
                           duration_cell(summary->end - summary->start).text,
                           seconds(summary->start).text, seconds(summary->end).text);
    if (facts->kernel_release) {
        add_escaped(text, "Kernel    ", facts->kernel_release);
        add_escaped(text, " ", facts->machine ? facts->machine : "");
        g_string_append_c(text, '\n');
    }
    if (filter)
        g_string_append_printf(text, "Filter    %s\n", filter);
    g_string_append_printf(text, "Events    %" PRIu64 "\nLost      %s\n", summary->event_count,
                           loss);
}

static void add_losses(GString *text, const Summary *summary)
{
    if (summary->loss_count)
        g_string_append_printf(text, "\n%12s %4s %17s  Stage\n", "Lost", "CPU", "At");
    for (guint i = 0; i < summary->losses->len; i++) {
        const struct trace_loss *loss = &g_array_index(summary->losses, struct trace_loss, i);
        g_autofree char *count = g_strdup_printf("%" PRIu64, loss->count);
        g_autofree char *cpu = g_strdup_printf("%" PRId32, loss->cpu);

        g_string_append_printf(text, "%12s %4s %17s", loss->count ? count : "some",
                               loss->cpu < 0 ? "-" : cpu,
                               loss->time == NO_TIME ? "unknown" : seconds(loss->time).text);
        add_escaped(text, "  ", loss->stage);
        add_escaped(text, *loss->source ? ", " : "", loss->source);
        g_string_append_c(text, '\n');
    }
    if (summary->gap_count)
        g_string_append_printf(text, "\n%12s %4s %17s %17s\n", "Gap", "CPU", "From", "To");
    for (guint i = 0; i < summary->gaps->len; i++) {
        const struct gap *gap = &g_array_index(summary->gaps, struct gap, i);

        g_string_append_printf(text, "%12s %4" PRIu32 " %17s %17s\n",
                               gap->start ? duration_cell(gap->end - gap->start).text : "-",
                               gap->cpu, gap->start ? seconds(gap->start).text : "the start",
                               seconds(gap->end).text);
    }
    if (MAX(summary->loss_count, summary->gap_count) > MAX_LISTED_LOSSES)
        g_string_append(text, "There are more; probesctl dump -e lost shows all.\n");
}

static void add_names(GString *text, const Summary *summary, const GArray *counts, bool are_tracks)
{
    const size_t shown = MIN(counts->len, 2 * summary->top);

    if (counts->len)
        g_string_append_printf(text, "\n%12s %6s  %s\n", "Count", are_tracks ? "" : "Share",
                               are_tracks ? "Track" : "Event");
    for (size_t i = 0; i < shown; i++) {
        const struct name_count *entry = &g_array_index(counts, struct name_count, i);

        g_string_append_printf(text, "%12" PRIu64, entry->count);
        if (are_tracks) {
            add_escaped(text, "         ", entry->name);
        } else {
            g_string_append_printf(text, " %5.1f%%",
                                   percent_of(entry->count, summary->event_count));
            add_escaped(text, "  ", entry->group);
            add_escaped(text, *entry->group ? "/" : "", entry->name);
        }
        g_string_append_c(text, '\n');
    }
    if (shown < counts->len)
        g_string_append_printf(text, "%21sand %zu more; see --top\n", "", counts->len - shown);
}

static bool has_unknown_cpu_time(const Summary *summary)
{
    for (size_t i = 0; i < MAX_CPUS && summary_has_switches(summary); i++)
        if (summary->cpus[i] && percent_of(summary_unknown_time(summary, summary->cpus[i]),
                                           summary->end - summary->scheduling_from) >= 0.05)
            return true;
    return false;
}

static void add_cpus(GString *text, const Summary *summary)
{
    static const char levels[] = " .:-=+*#@";
    g_autofree struct strips *strips = summary_strips(summary);
    const uint64_t counted = summary->end - summary->scheduling_from;
    const bool has_unknown = has_unknown_cpu_time(summary);

    if (summary->event_count)
        g_string_append_printf(text, "\n%4s %11s %6s%s  %s over time, from \"%c\" to \"%c\"\n",
                               "CPU", "Events", "Busy", has_unknown ? " Unknown" : "",
                               summary_has_switches(summary) ? "Load" : "Events", levels[1],
                               levels[sizeof levels - 2]);
    for (size_t index = 0; index < MAX_CPUS && summary->event_count; index++) {
        const struct cpu_summary *cpu = summary->cpus[index];

        if (!cpu)
            continue;
        g_string_append_printf(text, "%4zu %11" PRIu64, index, cpu->events);
        if (cpu->known)
            g_string_append_printf(text, " %5.1f%%", percent_of(cpu->busy, counted));
        else
            g_string_append_printf(text, " %6s", "-");
        if (has_unknown)
            g_string_append_printf(text, " %6.1f%%",
                                   percent_of(summary_unknown_time(summary, cpu), counted));
        g_string_append(text, "  |");
        for (size_t i = 0; i < STRIP_PARTS; i++)
            g_string_append_c(text,
                              levels[(size_t)ceil(strips->parts[index][i] * (sizeof levels - 2))]);
        g_string_append(text, "|\n");
    }
}

static void add_threads(GString *text, const Summary *summary)
{
    if (summary->by_running->len)
        g_string_append_printf(text, "\n%12s  %9s  Thread\n", "CPU time", "Runs");
    for (guint i = 0; i < summary->by_running->len; i++) {
        const struct thread_times *times = summary->by_running->pdata[i];

        g_string_append_printf(text, "%12s  %9" PRIu64 "  %s", duration_cell(times->running).text,
                               times->runs, thread_cell(&times->thread->identity).text);
        if (times->unfinished)
            g_string_append_printf(text, ", and %s in unfinished runs",
                                   duration_cell(times->unfinished).text);
        g_string_append_c(text, '\n');
    }
    if (summary->by_waiting->len)
        g_string_append_printf(text, "\n%12s  %9s %11s  Thread\n", "Wait for CPU", "Waits",
                               "Longest");
    for (guint i = 0; i < summary->by_waiting->len; i++) {
        const struct thread_times *times = summary->by_waiting->pdata[i];

        g_string_append_printf(
            text, "%12s  %9" PRIu64 " %11s  %s\n", duration_cell(times->waiting).text, times->waits,
            duration_cell(times->longest_wait).text, thread_cell(&times->thread->identity).text);
    }
}

static void add_wakeups(GString *text, const Summary *summary)
{
    const GArray *worst = summary->worst_wakeups.cases;
    json_auto_t *bins = histogram_as_json(&summary->wakeup_histogram);

    g_string_append_printf(text, "\nWake-up latency: %" PRIu64 " wake-ups, %s on average\n",
                           summary->wakeup_count,
                           duration_cell(summary->wakeup_total / summary->wakeup_count).text);
    histogram_add_as_text(bins, UNIT_DURATION, text);
    g_string_append_printf(text, "\n%12s  %17s %4s  %-21s %s\n", "Latency", "Woken at", "CPU",
                           "Thread", "Ran after");
    for (guint i = 0; i < worst->len; i++) {
        const struct wakeup *wakeup = &g_array_index(worst, struct wakeup, i);

        g_string_append_printf(text, "%12s  %17s %4" PRIu32 "  %-21s %s\n",
                               duration_cell(wakeup->latency).text, seconds(wakeup->woken_at).text,
                               wakeup->cpu, thread_cell(&wakeup->thread).text,
                               thread_cell(&wakeup->predecessor).text);
    }
}

static void add_suggestion(GString *text, const struct wakeup *wakeup, const char *path)
{
    g_autofree char *operand = show_as_operand(path);

    g_string_append_printf(text, "\nTo see the worst:\n  probesctl dump --from %s --to %s",
                           seconds(wakeup->woken_at - MIN(wakeup->woken_at, MARGIN_NS)).text,
                           seconds(wakeup->woken_at + wakeup->latency + MARGIN_NS).text);
    g_string_append_printf(text, " %s\n", operand);
}

static void add_notes(GString *text, const Summary *summary)
{
    const struct scheduling_coverage *coverage = scheduling_coverage(summary->analysis->scheduling);

    if (!coverage->has_switches) {
        if (summary->event_count)
            g_string_append(text, "\nThreads' times need sched_switch, which this trace lacks.\n");
        return;
    }
    if (!coverage->has_wakings)
        g_string_append(text, coverage->has_wakeups
                                  ? "\nWithout sched_waking, waits count from sched_wakeup.\n"
                                  : "\nWake-ups need sched_waking, which this trace lacks.\n");
    if (summary->analysis->facts->all_cpus_from > summary->start)
        g_string_append_printf(
            text, "\nLoads and threads' times count from %s, when every CPU has events.\n",
            seconds(summary->scheduling_from).text);
    if (has_unknown_cpu_time(summary))
        g_string_append(text, "\nRuns and waits that the trace does not show are left out.\n");
}

char *summary_as_text(const Summary *summary, const char *path)
{
    GString *text = g_string_new(NULL);

    add_overview(text, summary);
    add_losses(text, summary);
    add_names(text, summary, summary->events, false);
    add_names(text, summary, summary->tracks, true);
    add_cpus(text, summary);
    add_threads(text, summary);
    if (summary->wakeup_count)
        add_wakeups(text, summary);
    add_notes(text, summary);
    if (summary->wakeup_count)
        add_suggestion(text, &g_array_index(summary->worst_wakeups.cases, struct wakeup, 0), path);
    return g_string_free(text, false);
}
