#include "reports/escape.h"
#include "reports/summary/summary.h"

#include <inttypes.h>
#include <math.h>

enum {
    BAR_WIDTH = 40,
    /* What a suggested dump shows before and after a wait. */
    MARGIN_NS = 100000,
};

/* Small enough to return, and so to use among the arguments of a printf. */
struct cell {
    char text[ESCAPE_GROWTH * THREAD_NAME_ROOM + 16];
};

static struct cell duration(uint64_t nanoseconds)
{
    struct cell cell;

    *put_duration(cell.text, nanoseconds) = '\0';
    return cell;
}

static struct cell seconds(uint64_t time)
{
    struct cell cell;

    *put_seconds(cell.text, time) = '\0';
    return cell;
}

static struct cell thread_cell(const struct thread_identity *thread)
{
    const char *name = *thread->name ? thread->name : "<...>";
    struct cell cell;
    char *at = PUT_LITERAL(put_escaped(cell.text, name, strlen(name), AS_TEXT), "-");

    *(thread->id < 0 ? PUT_LITERAL(at, "?") : put_signed(at, thread->id)) = '\0';
    return cell;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

static void add_escaped(GString *text, const char *before, const char *value)
{
    g_autofree char *escaped = escape_text(value);

    g_string_append(g_string_append(text, before), escaped);
}

static void add_overview(GString *text, const Summary *summary)
{
    const struct trace_facts *facts = &summary->survey->facts;

    g_string_append_printf(text, "Duration  %s, from %s to %s\n",
                           duration(summary->end - summary->start).text,
                           seconds(summary->start).text, seconds(summary->end).text);
    if (facts->kernel_release) {
        add_escaped(text, "Kernel    ", facts->kernel_release);
        add_escaped(text, " ", facts->machine ? facts->machine : "");
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "Events    %" PRIu64 "\nLost      ", summary->event_count);
    if (summary->lost_count)
        g_string_append_printf(text, "%s%" PRIu64 " events\n",
                               summary->has_uncounted_loss ? "more than " : "",
                               summary->lost_count);
    else
        g_string_append(text, summary->has_uncounted_loss ? "an unknown number of events\n"
                                                          : "nothing\n");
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
                               gap->start ? duration(gap->end - gap->start).text : "-", gap->cpu,
                               gap->start ? seconds(gap->start).text : "the start",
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
            g_string_append_printf(text, " %5.1f%%", percent(entry->count, summary->event_count));
            add_escaped(text, "  ", entry->group);
            add_escaped(text, *entry->group ? "/" : "", entry->name);
        }
        g_string_append_c(text, '\n');
    }
    if (shown < counts->len)
        g_string_append_printf(text, "%21sand %zu more; see --top\n", "", counts->len - shown);
}

/* Returns a mark for a row, and notes that it needs explaining. */
static char doubt_mark(bool is_doubtful, bool *has_doubts)
{
    *has_doubts |= is_doubtful;
    return is_doubtful ? '?' : ' ';
}

static void add_cpus(GString *text, const Summary *summary, bool *has_doubts)
{
    static const char levels[] = " .:-=+*#@";
    g_autofree struct strips *strips = summary_strips(summary);
    /* Before this, as at the start of a ring, nothing counts as busy or as idle. */
    const uint64_t from = CLAMP(summary->scheduling->counted_from, summary->start, summary->end);

    if (summary->event_count)
        g_string_append_printf(text, "\n%4s %11s %6s  %s over time, from \"%c\" to \"%c\"\n", "CPU",
                               "Events", "Busy", summary->scheduling->switches ? "Load" : "Events",
                               levels[1], levels[sizeof levels - 2]);
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
        const struct cpu_times *times = summary->scheduling->cpus[cpu];

        if (!summary->cpus[cpu])
            continue;
        g_string_append_printf(text, "%4zu %11" PRIu64, cpu, summary->cpus[cpu]->events);
        if (times && times->has_switched)
            g_string_append_printf(text, " %5.1f%%%c |", percent(times->busy, summary->end - from),
                                   doubt_mark(times->is_doubtful, has_doubts));
        else
            g_string_append_printf(text, " %6s  |", "-");
        for (size_t i = 0; i < STRIP_PARTS; i++)
            g_string_append_c(text,
                              levels[(size_t)ceil(strips->parts[cpu][i] * (sizeof levels - 2))]);
        g_string_append(text, "|\n");
    }
}

static void add_threads(GString *text, const Summary *summary, bool *has_doubts)
{
    if (summary->by_running->len)
        g_string_append_printf(text, "\n%12s  %9s  Thread\n", "CPU time", "Runs");
    for (guint i = 0; i < summary->by_running->len; i++) {
        const struct thread_times *times = summary->by_running->pdata[i];

        g_string_append_printf(text, "%12s%c %9" PRIu64 "  %s", duration(times->running).text,
                               doubt_mark(times->is_doubtful, has_doubts), times->runs,
                               thread_cell(&times->identity).text);
        if (times->unfinished)
            g_string_append_printf(text, ", and the last %s", duration(times->unfinished).text);
        g_string_append_c(text, '\n');
    }
    if (summary->by_waiting->len)
        g_string_append_printf(text, "\n%12s  %9s %11s  Thread\n", "Wait for CPU", "Waits",
                               "Longest");
    for (guint i = 0; i < summary->by_waiting->len; i++) {
        const struct thread_times *times = summary->by_waiting->pdata[i];

        g_string_append_printf(
            text, "%12s%c %9" PRIu64 " %11s  %s\n", duration(times->waiting).text,
            doubt_mark(times->is_doubtful, has_doubts), times->waits,
            duration(times->longest_wait).text, thread_cell(&times->identity).text);
    }
}

static void add_histogram(GString *text, const struct latencies *latencies)
{
    const uint64_t *counts = latencies->histogram;
    size_t first = LATENCY_BUCKETS;
    size_t last = 0;
    uint64_t most = 0;

    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        first = counts[i] ? MIN(first, i) : first;
        last = counts[i] ? i : last;
        most = MAX(most, counts[i]);
    }
    g_string_append_printf(text, "\nWake-up latency: %" PRIu64 " wake-ups, %s on average\n",
                           latencies->count, duration(latencies->total / latencies->count).text);
    for (size_t i = first; i <= last; i++) {
        const int bar = (int)ceil(percent(counts[i], most) * BAR_WIDTH / 100);

        g_string_append_printf(text, "  < %10s %10" PRIu64 "%s%.*s\n",
                               duration(latency_bucket_start(i + 1)).text, counts[i],
                               bar ? "  " : "", bar, "########################################");
    }
}

static void add_worst(GString *text, const GArray *worst, bool *has_doubts)
{
    g_string_append_printf(text, "\n%12s  %17s %4s  %-21s %s\n", "Latency", "Woken at", "CPU",
                           "Thread", "Ran after");
    for (guint i = 0; i < worst->len; i++) {
        const struct wakeup *wakeup = &g_array_index(worst, struct wakeup, i);

        g_string_append_printf(
            text, "%12s%c %17s %4" PRIu32 "  %-21s %s\n", duration(wakeup->latency).text,
            doubt_mark(wakeup->is_doubtful, has_doubts), seconds(wakeup->woken_at).text,
            wakeup->cpu, thread_cell(&wakeup->thread).text, thread_cell(&wakeup->predecessor).text);
    }
}

static void add_suggestion(GString *text, const struct wakeup *wakeup, const char *path)
{
    const bool is_plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+")];
    g_autofree char *quoted = is_plain ? g_strdup(path) : g_shell_quote(path);

    g_string_append_printf(text, "\nTo see the worst:\n  probesctl dump --from %s --to %s",
                           seconds(wakeup->woken_at - MIN(wakeup->woken_at, MARGIN_NS)).text,
                           seconds(wakeup->woken_at + wakeup->latency + MARGIN_NS).text);
    add_escaped(text, path[0] == '-' && path[1] ? " -- " : " ", quoted);
    g_string_append_c(text, '\n');
}

static void add_notes(GString *text, const Summary *summary, bool has_doubts)
{
    const struct scheduling *scheduling = summary->scheduling;

    if (!scheduling->switches) {
        if (summary->event_count)
            g_string_append(text, "\nThreads' times need sched_switch, which this trace lacks.\n");
        return;
    }
    if (!scheduling->has_wakings)
        g_string_append(text, scheduling->from_wakeup.count
                                  ? "\nWithout sched_waking, latency counts from sched_wakeup, and "
                                    "waits leave it out.\n"
                                  : "\nWake-ups need sched_waking, which this trace lacks.\n");
    if (summary->survey->all_cpus_from > summary->start)
        g_string_append_printf(
            text, "\nLoads and threads' times count from %s, when every CPU has events.\n",
            seconds(scheduling->counted_from).text);
    if (has_doubts)
        g_string_append_printf(text, "\n? Switches were %s, so this may be too large.\n",
                               summary->gap_count ? "lost" : "filtered out or not recorded");
}

char *summary_as_text(const Summary *summary, const char *path)
{
    const struct latencies *latencies = scheduling_latencies(summary->scheduling);
    GString *text = g_string_new(NULL);
    bool has_doubts = false;

    add_overview(text, summary);
    add_losses(text, summary);
    add_names(text, summary, summary->events, false);
    add_names(text, summary, summary->tracks, true);
    add_cpus(text, summary, &has_doubts);
    add_threads(text, summary, &has_doubts);
    if (latencies->count) {
        add_histogram(text, latencies);
        add_worst(text, latencies->worst, &has_doubts);
    }
    add_notes(text, summary, has_doubts);
    if (latencies->count)
        add_suggestion(text, &g_array_index(latencies->worst, struct wakeup, 0), path);
    return g_string_free(text, false);
}
