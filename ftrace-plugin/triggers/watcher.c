#include "triggers/watcher.h"

#include <pthread.h>

enum {
    BATCH = 256,
    MAX_UNSETTLED = 2 << 20,
    MAX_WAITS = 1 << 20,
};

struct edge {
    uint64_t time;
    uint64_t key;
    uint32_t trigger;
    enum watch_role role;
};

struct watcher {
    struct probesd_source *source;
    GArray *triggers;
    GArray *rules;

    pthread_mutex_t edges_lock;
    GArray *edges;
    bool has_overflowed;

    pthread_mutex_t settling_lock;
    GHashTable *waits; /* a set of the beginnings, by trigger and key */
    struct probesd_writer *writer;
    const struct probesd_track *track;
};

static guint hash_wait(const void *edge)
{
    return (guint)(((const struct edge *)edge)->key * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean is_same_wait(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;

    return a->key == b->key && a->trigger == b->trigger;
}

struct watcher *watcher_new(struct probesd_source *source)
{
    struct watcher *watcher = g_new(struct watcher, 1);

    *watcher = (struct watcher){
        .source = source,
        .triggers = g_array_new(false, false, sizeof(struct watched_trigger)),
        .rules = g_array_new(false, false, sizeof(struct watch_rule)),
        .edges_lock = PTHREAD_MUTEX_INITIALIZER,
        .edges = g_array_new(false, false, sizeof(struct edge)),
        .settling_lock = PTHREAD_MUTEX_INITIALIZER,
        .waits = g_hash_table_new_full(hash_wait, is_same_wait, g_free, NULL),
        .writer = source->host->new_writer(source),
        .track = source->host->track(source, "Slow waits", PROBESD_TRACK_SLICES),
    };
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    g_array_unref(watcher->triggers);
    g_array_unref(watcher->rules);
    g_array_unref(watcher->edges);
    g_hash_table_unref(watcher->waits);
    g_free(watcher);
}

uint32_t watcher_add_trigger(struct watcher *watcher, struct watched_trigger trigger)
{
    return g_array_append_val(watcher->triggers, trigger)->len - 1;
}

void watcher_add_rule(struct watcher *watcher, const struct watch_rule *rule)
{
    g_array_append_vals(watcher->rules, rule, 1);
    g_array_index(watcher->triggers, struct watched_trigger, rule->trigger).hides_key |=
        rule->hides_key;
}

static const struct watched_trigger *trigger_at(const struct watcher *watcher, uint32_t index)
{
    return &g_array_index(watcher->triggers, struct watched_trigger, index);
}

static void add_edges(struct watcher *watcher, const struct edge *edges, guint count)
{
    pthread_mutex_lock(&watcher->edges_lock);
    if (watcher->edges->len + count <= MAX_UNSETTLED)
        g_array_append_vals(watcher->edges, edges, count);
    else
        watcher->has_overflowed = true;
    pthread_mutex_unlock(&watcher->edges_lock);
}

void watcher_scan(struct watcher *watcher, struct page page, uint64_t not_before)
{
    const struct watch_rule *const rules = (const struct watch_rule *)(void *)watcher->rules->data;
    struct edge edges[BATCH] = {{.time = page.time, .role = WATCH_RESETS}};
    guint count = page.follows_loss;
    struct record record;

    while (page_next(&page, &record)) {
        for (const struct watch_rule *rule = rules; rule < rules + watcher->rules->len; rule++) {
            if (rule->id != load16(record.bytes) || record.length < rule->least_length ||
                record.time < not_before)
                continue;
            /* Such a trigger has a ring to itself, and once a page is often enough. */
            if (rule->role == WATCH_FIRES) {
                watcher->source->host->trigger(watcher->source,
                                               trigger_at(watcher, rule->trigger)->name);
                return;
            }
            const bool passes =
                (read_integer(&rule->tested, record.bytes) & rule->mask) == rule->expected;
            edges[count++] = (struct edge){record.time, read_integer(&rule->key, record.bytes),
                                           rule->trigger, passes ? rule->role : WATCH_CANCELS};
            if (count == BATCH) {
                add_edges(watcher, edges, count);
                count = 0;
            }
        }
    }
    if (count && rules->role != WATCH_FIRES)
        add_edges(watcher, edges, count);
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

static void report_wait(const struct watcher *watcher, const struct edge *end, uint64_t begin)
{
    const struct probesd_host *host = watcher->source->host;
    const char *name = trigger_at(watcher, end->trigger)->name;
    const struct probesd_argument arguments[] = {{"wait_ns", NULL, (int64_t)(end->time - begin)},
                                                 {"key", NULL, (int64_t)end->key}};

    host->event(watcher->writer, watcher->track, end->time, PROBESD_INSTANT, name, arguments,
                G_N_ELEMENTS(arguments) - trigger_at(watcher, end->trigger)->hides_key);
    host->trigger(watcher->source, name);
}

/* A wait that is over keeps its entry, with the role that ended it, because keys come again. */
static void pair(struct watcher *watcher, const struct edge *edge)
{
    if (edge->role == WATCH_RESETS || g_hash_table_size(watcher->waits) >= MAX_WAITS)
        g_hash_table_remove_all(watcher->waits);
    if (edge->role == WATCH_RESETS ||
        (!edge->key && trigger_at(watcher, edge->trigger)->ignores_zero_key))
        return;
    struct edge *last = g_hash_table_lookup(watcher->waits, edge);
    if (last && last->role == WATCH_BEGINS && edge->role == WATCH_ENDS &&
        edge->time - last->time > trigger_at(watcher, edge->trigger)->threshold_ns)
        report_wait(watcher, edge, last->time);
    if (last)
        *last = *edge;
    else if (edge->role == WATCH_BEGINS)
        g_hash_table_add(watcher->waits, g_memdup2(edge, sizeof *edge));
}

static gboolean is_over(void *edge, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return ((const struct edge *)edge)->role != WATCH_BEGINS;
}

void watcher_settle(struct watcher *watcher, uint64_t time)
{
    struct probesd_source *source = watcher->source;
    guint settled = 0;

    pthread_mutex_lock(&watcher->settling_lock);
    pthread_mutex_lock(&watcher->edges_lock);
    g_autoptr(GArray) edges = watcher->edges;
    const bool has_overflowed = watcher->has_overflowed;
    watcher->edges = g_array_sized_new(false, false, sizeof(struct edge), edges->len);
    watcher->has_overflowed = false;
    pthread_mutex_unlock(&watcher->edges_lock);

    g_array_sort(edges, compare_edges);
    for (; settled < edges->len && g_array_index(edges, struct edge, settled).time <= time;
         settled++)
        pair(watcher, &g_array_index(edges, struct edge, settled));
    g_hash_table_foreach_remove(watcher->waits, is_over, NULL);
    if (has_overflowed) {
        g_hash_table_remove_all(watcher->waits);
        source->host->report_loss(source, time, PROBESD_NO_CPU,
                                  "too many events to pair for triggers", 0);
    } else if (settled < edges->len) {
        add_edges(watcher, &g_array_index(edges, struct edge, settled), edges->len - settled);
    }
    source->host->commit(watcher->writer);
    pthread_mutex_unlock(&watcher->settling_lock);
}

void watcher_add_page(struct watcher *watcher, struct page page, const struct page_origin *origin)
{
    watcher_scan(watcher, page, origin->begin);
}
