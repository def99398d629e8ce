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

static inline void add_event(Summary *summary, const struct trace_record *record)
{
    const struct raw_event *event = record->event;
    const struct layout *layout = event->layout;

    if (G_UNLIKELY(!summary->cpus[event->cpu]))
        summary->cpus[event->cpu] = g_new0(struct cpu_count, 1);
    struct cpu_count *cpu = summary->cpus[event->cpu];
    summary->event_count++;
    cpu->events++;
    activity_count(&cpu->activity, record->time - MIN(summary->start, record->time));
    count_name(summary->events, layout->index, layout->group, layout->name);
    if (layout->role)
        scheduling_add(summary->scheduling, event, record->time);
}

static void add_loss(Summary *summary, struct trace_loss loss)
{
    summary->lost_count += loss.count;
    summary->has_uncounted_loss |= !loss.count;
    if (++summary->loss_count > MAX_LISTED_LOSSES)
        return;
    loss.source = g_string_chunk_insert_const(summary->strings, loss.source);
    loss.stage = g_string_chunk_insert_const(summary->strings, loss.stage);
    g_array_append_val(summary->losses, loss);
}

static void add_gap(Summary *summary, const struct trace_record *record)
{
    const struct gap gap = {record->event->cpu, record->event->gap_start, record->time};

    scheduling_add_gap(summary->scheduling, gap.cpu, gap.end);
    if (++summary->gap_count <= MAX_LISTED_LOSSES)
        g_array_append_val(summary->gaps, gap);
}

static void add_records(Summary *summary, OrderedReader *reader, GError **error)
{
    const struct trace_facts *facts = &summary->survey->facts;
    const struct trace_record *record = ordered_reader_next(reader, error);
    const uint64_t start = MIN(record ? record->time : NO_TIME, facts->first_sample);

    summary->start = summary->scheduling->start = start == NO_TIME ? 0 : start;
    summary->end = facts->last_sample;
    for (; record; record = ordered_reader_next(reader, error)) {
        summary->end = MAX(summary->end, record->time);
        if (G_LIKELY(record->kind == RECORD_EVENT))
            add_event(summary, record);
        else if (record->kind == RECORD_POINT)
            count_name(summary->tracks, record->point.track->index, "track",
                       record->point.track->name);
        else if (record->kind == RECORD_LOSS)
            add_loss(summary, record->loss);
        else
            add_gap(summary, record);
    }
    for (guint i = 0; i < facts->untimed_losses->len; i++)
        add_loss(summary, g_array_index(facts->untimed_losses, struct trace_loss, i));
    summary->has_uncounted_loss |= summary->gap_count && !summary->loss_count;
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

    return order ? order : first->identity.id - second->identity.id;
}

static GPtrArray *rank_threads(const Summary *summary, struct ranking ranking)
{
    GArray *all = summary->scheduling->times;
    GPtrArray *ranked = g_ptr_array_new();

    for (guint i = 0; i < all->len; i++)
        if (ranking.measure(&g_array_index(all, struct thread_times, i)))
            g_ptr_array_add(ranked, &g_array_index(all, struct thread_times, i));
    g_ptr_array_sort_with_data(ranked, compare_threads, &ranking);
    g_ptr_array_set_size(ranked, (gint)MIN(ranked->len, summary->top));
    return ranked;
}

Summary *summary_new(OrderedReader *reader, size_t top, GError **error)
{
    Summary *summary = g_new0(Summary, 1);

    summary->survey = ordered_reader_survey(reader);
    summary->top = top;
    summary->events = g_array_new(false, true, sizeof(struct name_count));
    summary->tracks = g_array_new(false, true, sizeof(struct name_count));
    summary->losses = g_array_new(false, false, sizeof(struct trace_loss));
    summary->gaps = g_array_new(false, false, sizeof(struct gap));
    summary->strings = g_string_chunk_new(256);
    summary->scheduling = scheduling_new(summary->survey, top);

    add_records(summary, reader, error);
    scheduling_finish(summary->scheduling, summary->end);
    rank_names(summary->events);
    rank_names(summary->tracks);
    summary->by_running = rank_threads(summary, (struct ranking){running_time});
    summary->by_waiting = rank_threads(summary, (struct ranking){waiting_time});
    if (*error)
        g_clear_pointer(&summary, summary_free);
    return summary;
}

void summary_free(Summary *summary)
{
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        g_free(summary->cpus[cpu]);
    g_array_unref(summary->events);
    g_array_unref(summary->tracks);
    g_array_unref(summary->losses);
    g_array_unref(summary->gaps);
    g_string_chunk_free(summary->strings);
    g_ptr_array_unref(summary->by_running);
    g_ptr_array_unref(summary->by_waiting);
    scheduling_free(summary->scheduling);
    g_free(summary);
}

struct strips *summary_strips(const Summary *summary)
{
    const struct scheduling *scheduling = summary->scheduling;
    const uint64_t duration = summary->end - summary->start;
    struct strips *strips = g_new0(struct strips, 1);
    double whole = scheduling->switches ? ((double)duration + 1) / STRIP_PARTS : 1e-9;

    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
        double *parts = strips->parts[cpu];

        if (scheduling->switches && scheduling->cpus[cpu]) {
            activity_divide(&scheduling->cpus[cpu]->activity, duration, parts, STRIP_PARTS);
        } else if (!scheduling->switches && summary->cpus[cpu]) {
            activity_divide(&summary->cpus[cpu]->activity, duration, parts, STRIP_PARTS);
            for (size_t i = 0; i < STRIP_PARTS; i++)
                whole = MAX(whole, parts[i]);
        }
    }
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        for (size_t i = 0; summary->cpus[cpu] && i < STRIP_PARTS; i++)
            strips->parts[cpu][i] = MIN(strips->parts[cpu][i] / whole, 1);
    return strips;
}
