#include "perf/rate_limit.h"

#include "lib/clock.h"

#include <unistd.h>

enum {
    SAMPLES_PER_CPU_SECOND = 250,
    MAX_SAMPLES_PER_SECOND = 4000,
    BURST_SAMPLES = 1000,
    /* The event pauses at this many times the budget. */
    HARD_LIMIT_FACTOR = 4,
    /* A thread is busy if it has this many hits, at this rate. */
    BUSY_HITS = 16,
    BUSY_HITS_PER_SECOND = 100,
    /* The kernel takes a filter of up to a page. */
    MAX_EXCLUDED_THREADS = 150,
    /* Of a ring, for the samples that are granted and not yet read. */
    RING_SHARE = 3,
    EXCLUSION_SECONDS = 10,
};

struct rate_limit {
    struct events *events;
    struct event_set *set;
    const char *tid_field;
    char *base_filter;
    int64_t ring_credit;
    double samples_per_ns;
    double budget;
    double hard_budget;
    uint64_t updated_at;
    uint64_t ran_out_at; /* when the events were last found without credit, or 0 */
    GHashTable *hits;    /* by tid */
    uint64_t hits_since;
    GHashTable *excluded; /* tids */
    uint64_t excluded_since;
    GHashTable *watches; /* by tid: a set of events that take one sample */
    bool is_filter_stale;
};

struct rate_limit *rate_limit_new(struct events *events, struct event_spec spec,
                                  const char *tid_field, GError **error)
{
    const GArray *rings = events_rings(events);
    const size_t ring_size = g_array_index(rings, struct ring_buffer, 0).buffer.size;
    const size_t sample_size = spec.attr.sample_stack_user + 1024;

    spec.is_rationed = true;
    struct event_set *set = events_add(events, &spec, error);
    if (!set)
        return NULL;
    struct rate_limit *limit = g_new(struct rate_limit, 1);
    *limit = (struct rate_limit){
        .events = events,
        .set = set,
        .tid_field = tid_field,
        .base_filter = g_strdup(spec.filter),
        .ring_credit = (int64_t)MAX(ring_size / RING_SHARE / sample_size, 1),
        .samples_per_ns = MIN(SAMPLES_PER_CPU_SECOND * rings->len, MAX_SAMPLES_PER_SECOND) /
                          (double)NS_PER_SECOND,
        .hits = g_hash_table_new(NULL, NULL),
        .excluded = g_hash_table_new(NULL, NULL),
        .watches = g_hash_table_new(NULL, NULL),
        .is_filter_stale = true};
    return limit;
}

void rate_limit_free(struct rate_limit *limit)
{
    g_hash_table_unref(limit->hits);
    g_hash_table_unref(limit->excluded);
    g_hash_table_unref(limit->watches);
    g_free(limit->base_filter);
    g_free(limit);
}

void rate_limit_charge(struct rate_limit *limit, int32_t tid)
{
    void *key = GINT_TO_POINTER(tid);

    limit->budget = MAX(limit->budget - 1, 0);
    limit->hard_budget--;
    g_hash_table_insert(
        limit->hits, key,
        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(limit->hits, key)) + 1));
}

static bool open_watch(struct rate_limit *limit, void *tid, GError **error)
{
    g_autofree char *filter = g_strdup_printf("%s == %d", limit->tid_field, GPOINTER_TO_INT(tid));
    struct event_spec spec = limit->set->spec;

    spec.filter = filter;
    struct event_set *watch = events_add(limit->events, &spec, error);
    if (watch) {
        event_set_grant(watch, 1);
        g_hash_table_insert(limit->watches, tid, watch);
    }
    return watch != NULL;
}

/* Events that have just run out of credit are likely to again, before the next update. */
static bool may_run_out(const struct rate_limit *limit)
{
    return limit->ran_out_at && limit->updated_at - limit->ran_out_at < NS_PER_SECOND;
}

bool rate_limit_watch(struct rate_limit *limit, int32_t tid, GError **error)
{
    void *key = GINT_TO_POINTER(tid);

    return (!g_hash_table_contains(limit->excluded, key) && limit->hard_budget > BURST_SAMPLES &&
            !may_run_out(limit)) ||
           g_hash_table_contains(limit->watches, key) ||
           g_hash_table_size(limit->watches) >= MAX_EXCLUDED_THREADS ||
           open_watch(limit, key, error);
}

void rate_limit_unwatch(struct rate_limit *limit, int32_t tid)
{
    void *watch;

    if (g_hash_table_steal_extended(limit->watches, GINT_TO_POINTER(tid), NULL, &watch))
        events_remove(limit->events, watch);
}

void rate_limit_note_exit(struct rate_limit *limit, int32_t tid)
{
    rate_limit_unwatch(limit, tid);
    g_hash_table_remove(limit->hits, GINT_TO_POINTER(tid));
    g_hash_table_remove(limit->excluded, GINT_TO_POINTER(tid));
}

void rate_limit_note_loss(struct rate_limit *limit)
{
    limit->is_filter_stale = true;
}

static void exclude_busy_threads(struct rate_limit *limit, uint64_t now)
{
    const uint64_t busy =
        MAX(BUSY_HITS, (now - limit->hits_since) * BUSY_HITS_PER_SECOND / NS_PER_SECOND);
    /* When a pause is near, it takes less to be busy. */
    const uint64_t least = limit->hard_budget > BURST_SAMPLES ? busy : busy / HARD_LIMIT_FACTOR;
    GHashTableIter iterator;
    void *tid;
    void *hits;

    if (!g_hash_table_size(limit->excluded))
        limit->excluded_since = now;
    g_hash_table_iter_init(&iterator, limit->hits);
    while (g_hash_table_size(limit->excluded) < MAX_EXCLUDED_THREADS &&
           g_hash_table_iter_next(&iterator, &tid, &hits))
        if (GPOINTER_TO_UINT(hits) >= least)
            limit->is_filter_stale |= g_hash_table_add(limit->excluded, tid);
}

static bool write_filter(struct rate_limit *limit, GError **error)
{
    g_autoptr(GString) filter = g_string_new(NULL);
    GHashTableIter iterator;
    void *tid;

    g_string_printf(filter, "%s != %d", limit->tid_field, gettid());
    if (limit->base_filter)
        g_string_append_printf(filter, " && %s", limit->base_filter);
    g_hash_table_iter_init(&iterator, limit->excluded);
    while (g_hash_table_iter_next(&iterator, &tid, NULL))
        g_string_append_printf(filter, "&&%s!=%d", limit->tid_field, GPOINTER_TO_INT(tid));
    limit->is_filter_stale = false;
    return event_set_refilter(limit->events, limit->set, filter->str, error);
}

bool rate_limit_update(struct rate_limit *limit, uint64_t now, GError **error)
{
    const double earned = (double)(now - limit->updated_at) * limit->samples_per_ns;
    const bool is_over_budget = limit->budget < 1;
    const bool has_run_out = event_set_has_run_out(limit->set);

    /* At first they have had no credit. */
    if (has_run_out && limit->updated_at)
        limit->ran_out_at = now;

    limit->budget = MIN(limit->budget + earned, BURST_SAMPLES);
    limit->hard_budget =
        MIN(limit->hard_budget + HARD_LIMIT_FACTOR * earned, HARD_LIMIT_FACTOR * BURST_SAMPLES);
    limit->updated_at = now;
    if (g_hash_table_size(limit->excluded) &&
        now - limit->excluded_since > EXCLUSION_SECONDS * NS_PER_SECOND) {
        g_hash_table_remove_all(limit->excluded);
        limit->is_filter_stale = true;
    }
    if (is_over_budget)
        exclude_busy_threads(limit, now);
    if (now - limit->hits_since > NS_PER_SECOND) {
        g_hash_table_remove_all(limit->hits);
        limit->hits_since = now;
    }
    /* Some kernels never restart a tracepoint's event once it has run out. */
    limit->is_filter_stale |= limit->hard_budget > 0 && has_run_out;
    if (limit->is_filter_stale && !write_filter(limit, error))
        return false;
    if (limit->hard_budget > 0)
        event_set_grant(limit->set, limit->ring_credit);
    return true;
}

bool rate_limit_is_active(const struct rate_limit *limit)
{
    return g_hash_table_size(limit->excluded) || may_run_out(limit) ||
           event_set_has_run_out(limit->set);
}
