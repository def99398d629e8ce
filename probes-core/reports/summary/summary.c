#include "reports/summary/summary.h"

static inline void count_name(GArray *counts, uint32_t index, const char *group, const char *name)
{
    if (G_UNLIKELY(index >= counts->len))
        g_array_set_size(counts, index + 1);
    struct name_count *entry = &g_array_index(counts, struct name_count, index);
    if (G_UNLIKELY(!entry->count++)) {
        entry->group = group;
        entry->name = name;
    }
}

static inline bool is_in_window(const Summary *summary, uint64_t time)
{
    return time >= summary->analysis->from && time <= summary->analysis->to;
}

/* Returns NULL for a CPU that the filter leaves out. */
static inline struct cpu_summary *cpu_of(Summary *summary, uint32_t cpu)
{
    if (G_UNLIKELY(!summary->cpus[cpu]) && filter_wants_cpu(summary->analysis->filter, cpu)) {
        summary->cpus[cpu] = g_new0(struct cpu_summary, 1);
        summary->start = analysis_start(summary->analysis);
    }
    return summary->cpus[cpu];
}

static void add_event(void *data, const struct trace_record *record)
{
    Summary *summary = data;
    Analysis *analysis = summary->analysis;
    const struct kernel_event *event = record->event;
    struct cpu_summary *cpu = cpu_of(summary, event->cpu);

    if (!cpu || !is_in_window(summary, record->time) ||
        (analysis->picks_threads &&
         !analysis_wants_thread(analysis, threads_find(analysis->threads, event->pid))))
        return;
    summary->event_count++;
    cpu->events++;
    activity_count(&cpu->event_activity, record->time - MIN(summary->start, record->time));
    count_name(summary->events, event->type->index, event->type->group, event->type->name);
}

static void add_point(void *data, const struct trace_record *record)
{
    Summary *summary = data;
    const struct track *track = record->point.track;

    if (is_in_window(summary, record->time))
        count_name(summary->tracks, track->index, "track", track->name);
}

static void list_loss(Summary *summary, const struct trace_loss *loss)
{
    if (++summary->loss_count <= MAX_LISTED_LOSSES)
        g_array_append_vals(summary->losses, loss, 1);
}

static void add_loss(void *summary, const struct trace_record *record)
{
    if (analysis_wants_loss(((Summary *)summary)->analysis, record))
        list_loss(summary, &record->loss);
}

static void add_gap(void *data, const struct trace_record *record)
{
    Summary *summary = data;
    const struct gap gap = {record->event->cpu, record->event->gap_start, record->time};

    if (analysis_wants_loss(summary->analysis, record) && ++summary->gap_count <= MAX_LISTED_LOSSES)
        g_array_append_val(summary->gaps, gap);
}

static inline void add_wakeup(Summary *summary, const struct stretch *wait)
{
    static const struct thread_identity nobody = {.id = TRACE_UNKNOWN_PID};
    const uint64_t latency = wait->end - wait->start;

    summary->wakeup_count++;
    summary->wakeup_total += latency;
    histogram_add(&summary->wakeup_histogram, latency);
    if (G_UNLIKELY(worst_wants(&summary->worst_wakeups, latency)))
        worst_add(&summary->worst_wakeups,
                  &(struct wakeup){latency, wait->start, wait->cpu, wait->thread->identity,
                                   wait->waking.waker ? wait->waking.waker->identity : nobody,
                                   wait->predecessor ? wait->predecessor->identity : nobody});
}

static void add_stretch(void *data, const struct stretch *stretch)
{
    Summary *summary = data;
    const Analysis *analysis = summary->analysis;
    const uint64_t start = MAX(stretch->start, analysis->from);
    const uint64_t end = MIN(stretch->end, analysis->to);

    if (stretch->state == STATE_BLOCKED || start > end)
        return;
    struct cpu_summary *cpu =
        stretch->state == STATE_UNKNOWN ? NULL : cpu_of(summary, stretch->cpu);
    if (stretch->state == STATE_RUNNING && cpu)
        cpu->known += end - start;
    if (stretch->thread->identity.id == 0 || !analysis_wants_thread(analysis, stretch->thread))
        return;
    struct thread_times *times = thread_entry(summary->times, stretch->thread, sizeof *times);
    times->thread = stretch->thread;
    if (stretch->state == STATE_UNKNOWN) {
        times->unknown += end - start;
    } else if (stretch->state == STATE_RUNNING && cpu) {
        *(stretch->is_whole ? &times->running : &times->unfinished) += end - start;
        times->runs += stretch->is_whole;
        cpu->busy += end - start;
        activity_add_span(&cpu->busy_activity, start - MIN(start, summary->start),
                          end - MIN(end, summary->start));
    } else if (cpu && stretch->is_whole) {
        times->waiting += end - start;
        times->waits++;
        times->longest_wait = MAX(times->longest_wait, end - start);
        if (stretch->is_woken && stretch->predecessor)
            add_wakeup(summary, stretch);
    }
}

static int compare_descending(uint64_t first, uint64_t second)
{
    return (first < second) - (first > second);
}

static int compare_names(const void *left, const void *right)
{
    const struct name_count *first = left;
    const struct name_count *second = right;
    const int order = g_strcmp0(first->name, second->name);

    return order ? order : g_strcmp0(first->group, second->group);
}

static int compare_counts(const void *left, const void *right)
{
    return compare_descending(((const struct name_count *)left)->count,
                              ((const struct name_count *)right)->count);
}

/* One name may have had several forms or tracks. */
static void rank_names(GArray *counts)
{
    struct name_count *entries = (void *)counts->data;
    guint kept = 0;

    g_array_sort(counts, compare_names);
    for (guint i = 0; i < counts->len; i++) {
        if (kept && compare_names(&entries[kept - 1], &entries[i]) == 0)
            entries[kept - 1].count += entries[i].count;
        else if (entries[i].count)
            entries[kept++] = entries[i];
    }
    g_array_sort(g_array_set_size(counts, kept), compare_counts);
}

static uint64_t running_time(const struct thread_times *times)
{
    return times->running + times->unfinished;
}

static uint64_t waiting_time(const struct thread_times *times)
{
    return times->waiting;
}

struct ranking {
    uint64_t (*measure)(const struct thread_times *times);
};

static int compare_threads(const void *left, const void *right, void *data)
{
    const struct thread_times *first = *(const struct thread_times *const *)left;
    const struct thread_times *second = *(const struct thread_times *const *)right;
    const struct ranking *ranking = data;
    const int order = compare_descending(ranking->measure(first), ranking->measure(second));

    return order ? order : first->thread->identity.id - second->thread->identity.id;
}

static GPtrArray *rank_threads(const Summary *summary, struct ranking ranking)
{
    GArray *all = summary->times;
    GPtrArray *ranked = g_ptr_array_new();

    for (guint i = 0; i < all->len; i++)
        if (ranking.measure(&g_array_index(all, struct thread_times, i)))
            g_ptr_array_add(ranked, &g_array_index(all, struct thread_times, i));
    g_ptr_array_sort_with_data(ranked, compare_threads, &ranking);
    g_ptr_array_set_size(ranked, (gint)MIN(ranked->len, summary->top));
    return ranked;
}

static void finish(Summary *summary)
{
    const Analysis *analysis = summary->analysis;
    const GArray *untimed = analysis->facts->untimed_losses;
    const uint64_t from = scheduling_coverage(analysis->scheduling)->from;

    summary->start = analysis_start(analysis);
    summary->end = analysis_end(analysis);
    summary->scheduling_from =
        from == NO_TIME ? summary->start : CLAMP(from, summary->start, summary->end);
    for (guint i = 0; i < untimed->len; i++)
        list_loss(summary, &g_array_index(untimed, struct trace_loss, i));
    rank_names(summary->events);
    rank_names(summary->tracks);
    summary->by_running = rank_threads(summary, (struct ranking){running_time});
    summary->by_waiting = rank_threads(summary, (struct ranking){waiting_time});
    worst_sort(&summary->worst_wakeups);
}

Summary *summary_new(Analysis *analysis, size_t top, GError **error)
{
    g_autoptr(Summary) summary = g_new0(Summary, 1);

    summary->analysis = analysis;
    summary->top = top;
    summary->events = g_array_new(false, true, sizeof(struct name_count));
    summary->tracks = g_array_new(false, true, sizeof(struct name_count));
    summary->losses = g_array_new(false, false, sizeof(struct trace_loss));
    summary->gaps = g_array_new(false, false, sizeof(struct gap));
    summary->times = g_array_new(false, true, sizeof(struct thread_times));
    summary->wakeup_histogram.unit = UNIT_DURATION;
    worst_init(&summary->worst_wakeups, sizeof(struct wakeup), top);

    analysis_on_records(analysis, RECORD_EVENT, add_event, summary);
    analysis_on_records(analysis, RECORD_POINT, add_point, summary);
    analysis_on_records(analysis, RECORD_LOSS, add_loss, summary);
    analysis_on_records(analysis, RECORD_GAP, add_gap, summary);
    analysis_on_stretches(analysis, add_stretch, summary);
    const bool is_read = analysis_run(analysis, error);
    finish(summary);
    return is_read ? g_steal_pointer(&summary) : NULL;
}

void summary_free(Summary *summary)
{
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        g_free(summary->cpus[cpu]);
    g_array_unref(summary->events);
    g_array_unref(summary->tracks);
    g_array_unref(summary->losses);
    g_array_unref(summary->gaps);
    g_array_unref(summary->times);
    g_ptr_array_unref(summary->by_running);
    g_ptr_array_unref(summary->by_waiting);
    worst_clear(&summary->worst_wakeups);
    g_free(summary);
}

struct strips *summary_strips(const Summary *summary)
{
    const bool has_switches = summary_has_switches(summary);
    const uint64_t duration = summary->end - summary->start;
    struct strips *strips = g_new0(struct strips, 1);
    double whole = has_switches ? ((double)duration + 1) / STRIP_PARTS : 1e-9;

    for (size_t i = 0; i < MAX_CPUS; i++) {
        const struct cpu_summary *cpu = summary->cpus[i];

        if (!cpu)
            continue;
        activity_divide(has_switches ? &cpu->busy_activity : &cpu->event_activity, duration,
                        strips->parts[i], STRIP_PARTS);
        for (size_t part = 0; !has_switches && part < STRIP_PARTS; part++)
            whole = MAX(whole, strips->parts[i][part]);
    }
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        for (size_t i = 0; summary->cpus[cpu] && i < STRIP_PARTS; i++)
            strips->parts[cpu][i] = MIN(strips->parts[cpu][i] / whole, 1);
    return strips;
}
