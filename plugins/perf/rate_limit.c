#include "perf/rate_limit.h"

#include "lib/clock.h"

#include <unistd.h>

enum {
    SAMPLES_PER_CPU_SECOND = 400,
    MAX_SAMPLES_PER_SECOND = 4000,
    BURST_SAMPLES = 2000,
    /* A thread is busy if it has this many hits, at this rate. */
    BUSY_HITS = 16,
    BUSY_HITS_PER_SECOND = 100,
    /* The kernel takes a filter of up to a page. */
    MAX_EXCLUDED_THREADS = 150,
    /* Of a ring, for the samples that are granted and not yet read. */
    RING_SHARE = 3,
    EXCLUSION_SECONDS = 5,
};

struct rate_limit {
    struct events *events;
    struct event_set *set;
    const char *tid_field;
    char *base_filter;
    int64_t ring_credit;
    double samples_per_ns;
    double budget;
    uint64_t updated_at;
    GHashTable *hits; /* by tid */
    uint64_t hits_since;
    GHashTable *excluded;   /* tids */
    GHashTable *readmitted; /* tids that were excluded a moment ago */
    uint64_t excluded_since;
    bool is_filter_stale;
};

struct rate_limit *rate_limit_new(struct events *events, struct event_spec spec,
                                  const char *tid_field, GError **error)
{
    const GArray *rings = events_rings(events);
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
        .ring_credit = (int64_t)(g_array_index(rings, struct ring_buffer, 0).buffer.size /
                                 RING_SHARE / sample_size),
        .samples_per_ns = MIN(SAMPLES_PER_CPU_SECOND * rings->len, MAX_SAMPLES_PER_SECOND) /
                          (double)NS_PER_SECOND,
        .budget = BURST_SAMPLES,
        .hits = g_hash_table_new(NULL, NULL),
        .excluded = g_hash_table_new(NULL, NULL),
        .readmitted = g_hash_table_new(NULL, NULL),
        .is_filter_stale = true};
    return limit;
}

void rate_limit_free(struct rate_limit *limit)
{
    g_hash_table_unref(limit->hits);
    g_hash_table_unref(limit->excluded);
    g_hash_table_unref(limit->readmitted);
    g_free(limit->base_filter);
    g_free(limit);
}

static void exclude(struct rate_limit *limit, void *tid)
{
    if (g_hash_table_size(limit->excluded) < MAX_EXCLUDED_THREADS)
        limit->is_filter_stale |= g_hash_table_add(limit->excluded, tid);
}

void rate_limit_charge(struct rate_limit *limit, int32_t tid)
{
    void *key = GINT_TO_POINTER(tid);
    const guint hits = GPOINTER_TO_UINT(g_hash_table_lookup(limit->hits, key)) + 1;

    limit->budget--;
    g_hash_table_insert(limit->hits, key, GUINT_TO_POINTER(hits));
    if (hits >= BUSY_HITS && g_hash_table_remove(limit->readmitted, key))
        exclude(limit, key);
}

void rate_limit_readmit(struct rate_limit *limit, int32_t tid)
{
    void *key = GINT_TO_POINTER(tid);

    g_hash_table_remove(limit->hits, key);
    if (g_hash_table_remove(limit->excluded, key)) {
        g_hash_table_add(limit->readmitted, key);
        limit->is_filter_stale = true;
    }
}

void rate_limit_note_loss(struct rate_limit *limit)
{
    limit->is_filter_stale = true;
}

static void exclude_busy_threads(struct rate_limit *limit, uint64_t now)
{
    const uint64_t least =
        MAX(BUSY_HITS, (now - limit->hits_since) * BUSY_HITS_PER_SECOND / NS_PER_SECOND);
    GHashTableIter iterator;
    void *tid;
    void *hits;

    if (!g_hash_table_size(limit->excluded))
        limit->excluded_since = now;
    g_hash_table_iter_init(&iterator, limit->hits);
    while (g_hash_table_iter_next(&iterator, &tid, &hits))
        if (GPOINTER_TO_UINT(hits) >= least)
            exclude(limit, tid);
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
    limit->budget = MIN(limit->budget + (double)(now - limit->updated_at) * limit->samples_per_ns,
                        BURST_SAMPLES);
    limit->updated_at = now;
    /* Half of the budget is kept for the threads that are not busy. */
    if (limit->budget < BURST_SAMPLES / 2.0) {
        exclude_busy_threads(limit, now);
    } else if (g_hash_table_size(limit->excluded) &&
               now - limit->excluded_since > EXCLUSION_SECONDS * NS_PER_SECOND) {
        g_hash_table_remove_all(limit->excluded);
        g_hash_table_remove_all(limit->readmitted);
        limit->is_filter_stale = true;
    }
    if (now - limit->hits_since > NS_PER_SECOND) {
        g_hash_table_remove_all(limit->hits);
        limit->hits_since = now;
    }
    /* Some kernels never restart a tracepoint's event once it has run out. */
    limit->is_filter_stale |= limit->budget > 0 && event_set_has_run_out(limit->set);
    if (limit->is_filter_stale && !write_filter(limit, error))
        return false;
    if (limit->budget > 0)
        event_set_grant(limit->set, limit->ring_credit);
    return true;
}

bool rate_limit_is_active(const struct rate_limit *limit)
{
    return g_hash_table_size(limit->excluded) || event_set_has_run_out(limit->set);
}
