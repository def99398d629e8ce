#include "reports/why/explanation.h"

#include "lib/clock.h"
#include "model/time_search.h"

enum {
    MAX_DEPTH = 12,
    /* Of the whole stretch. A thread with a smaller part in it is off the chain. */
    LEAST_PERCENT_FOLLOWED = 20,
    LEAST_PERCENT_LISTED = 5,
    /* Later ones still count in a part's time, but are not followed. */
    MAX_INTERVALS = 1 << 18,
    /* A shorter wait may hold the end of a quota's period by chance. */
    SHORTEST_THROTTLING_NS = 5000000,
    MANY_DISK_WAITS = 20,
    /* The kernel writes cached data back within about this. */
    WRITEBACK_SECONDS = 35,
    FEWEST_WRITE_SAMPLES = 3,
};

struct inquiry {
    History *history;
    uint64_t whole;
};

struct splitter {
    History *history;
    Explanation *explanation;
    GHashTable *parts;
    struct part *latest[STATE_COUNT];
    uint64_t disk_waits;
};

static void free_part(void *data)
{
    struct part *part = data;

    g_clear_pointer(&part->intervals, g_array_unref);
    g_clear_pointer(&part->next, explanation_free);
    g_free(part);
}

void explanation_free(Explanation *explanation)
{
    g_ptr_array_unref(explanation->parts);
    g_free(explanation);
}

static guint hash_part(const void *data)
{
    const struct part *part = data;

    return call_site_hash(&part->site) * 31 + g_direct_hash(part->other) + part->cause;
}

static gboolean parts_are_alike(const void *left, const void *right)
{
    const struct part *first = left;
    const struct part *second = right;

    return first->state == second->state && first->cause == second->cause &&
           first->other == second->other && call_sites_are_equal(&first->site, &second->site);
}

static struct part *find_part(struct splitter *splitter, const struct part *key)
{
    struct part **latest = &splitter->latest[key->state];

    if (!*latest || !parts_are_alike(*latest, key))
        *latest = g_hash_table_lookup(splitter->parts, key);
    if (!*latest) {
        *latest = g_memdup2(key, sizeof *key);
        (*latest)->intervals = g_array_new(false, false, sizeof(struct interval));
        g_hash_table_add(splitter->parts, *latest);
        g_ptr_array_add(splitter->explanation->parts, *latest);
    }
    return *latest;
}

static void add_time(struct splitter *splitter, const struct part *key, struct interval time)
{
    struct part *part = find_part(splitter, key);

    part->time += length_of(time);
    part->count++;
    if ((part->other || part->cause == CAUSE_DISK) && part->intervals->len < MAX_INTERVALS)
        g_array_append_val(part->intervals, time);
}

static bool was_mostly_idle(History *history, uint32_t cpu, struct interval time)
{
    uint64_t idle = 0;

    for (uint64_t at = time.start, until; at < time.end; at = until) {
        const struct thread *running = history_running(history, cpu, at, &until);

        idle += running && running->identity.id == 0 ? MIN(until, time.end) - at : 0;
    }
    return idle > length_of(time) / 2;
}

/* No event marks throttling. It shows as a wait that lasts until a quota is refilled. */
static uint64_t throttled_until(History *history, const struct thread *thread,
                                const struct past_stretch *wait)
{
    const uint64_t refill =
        length_of(wait->time) < SHORTEST_THROTTLING_NS
            ? 0
            : last_quota_refill(history->sources, wait->time.start, wait->time.end);

    if (refill < wait->time.start + SHORTEST_THROTTLING_NS)
        return 0;
    const struct described_process *process =
        threads_cgroup(history->analysis->threads, thread, refill);
    return (process && process->cpu_quota_us) ||
                   was_mostly_idle(history, wait->cpu, (struct interval){wait->time.start, refill})
               ? refill
               : 0;
}

static void add_wait(struct splitter *splitter, const struct past_stretch *wait,
                     struct interval time)
{
    const uint64_t throttled =
        MIN(throttled_until(splitter->history, splitter->explanation->thread, wait), time.end);

    if (throttled > time.start)
        add_time(splitter, &(struct part){.state = STATE_RUNNABLE, .cause = CAUSE_THROTTLING},
                 (struct interval){time.start, throttled});
    for (uint64_t at = MAX(time.start, throttled), until; at < time.end; at = until) {
        struct thread *running = history_running(splitter->history, wait->cpu, at, &until);

        add_time(splitter,
                 &(struct part){.state = STATE_RUNNABLE,
                                .cause = CAUSE_BUSY_CPU,
                                .other = running && running->identity.id ? running : NULL},
                 (struct interval){at, MIN(until, time.end)});
    }
}

/* For now a running part counts its samples. */
static void add_run(struct splitter *splitter, struct interval time)
{
    GArray *samples = history_samples(splitter->history, splitter->explanation->thread);

    for (guint i = first_at_or_after(samples, time.start); samples && i < samples->len; i++) {
        const struct cpu_sample *sample = &g_array_index(samples, struct cpu_sample, i);
        const struct call_site *whole = &history_stack(splitter->history, sample->stack)->site;
        const struct call_site site = {.function = whole->function,
                                       .callee = whole->function ? NULL : whole->callee};

        if (sample->time >= time.end)
            break;

        find_part(splitter,
                  &(struct part){.state = STATE_RUNNING, .cause = CAUSE_COMPUTING, .site = site})
            ->count++;
    }
}

static void share_out_running_time(struct splitter *splitter)
{
    const GPtrArray *parts = splitter->explanation->parts;
    uint64_t left = splitter->explanation->by_state[STATE_RUNNING];
    uint64_t samples = 0;

    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];

        samples += part->state == STATE_RUNNING ? part->count : 0;
    }
    if (!samples && left)
        find_part(splitter, &(struct part){.state = STATE_RUNNING, .cause = CAUSE_COMPUTING})
            ->time = left;
    for (guint i = 0; samples && i < parts->len; i++) {
        struct part *part = parts->pdata[i];

        if (part->state != STATE_RUNNING)
            continue;
        part->time = part->count == samples ? left : left / samples * part->count;
        left -= part->time;
        samples -= part->count;
    }
}

static void split(struct splitter *splitter, struct interval time)
{
    Explanation *explanation = splitter->explanation;
    bool follows_disk = false;

    explanation->time += length_of(time);
    for (uint64_t at = time.start; at < time.end;) {
        const struct past_stretch stretch = history_at(splitter->history, explanation->thread, at);
        const struct interval piece = {at, MIN(stretch.time.end, time.end)};

        explanation->by_state[stretch.state] += length_of(piece);
        if (follows_disk && stretch.state == STATE_RUNNABLE)
            explanation->wait_after_disk += length_of(piece);
        follows_disk = stretch.cause == CAUSE_DISK || stretch.cause == CAUSE_PAGE_FAULT;
        splitter->disk_waits += follows_disk;
        if (stretch.state == STATE_RUNNING)
            add_run(splitter, piece);
        else if (stretch.state == STATE_RUNNABLE)
            add_wait(splitter, &stretch, piece);
        else
            add_time(splitter,
                     &(struct part){.state = stretch.state,
                                    .cause = stretch.cause,
                                    .site = stretch.stack->site,
                                    .other = stretch.waker},
                     piece);
        at = piece.end;
    }
}

static uint64_t weight_of(const Explanation *explanation, enum thread_state state)
{
    const uint64_t moved = explanation->wait_after_disk;

    return explanation->by_state[state] + (state == STATE_BLOCKED ? moved : 0) -
           (state == STATE_RUNNABLE ? moved : 0);
}

static int compare_parts(const void *left, const void *right, void *explanation)
{
    const struct part *first = *(struct part *const *)left;
    const struct part *second = *(struct part *const *)right;
    const uint64_t first_weight = weight_of(explanation, first->state);
    const uint64_t second_weight = weight_of(explanation, second->state);

    if (first_weight != second_weight)
        return first_weight < second_weight ? 1 : -1;
    if (first->state != second->state)
        return (int)first->state - (int)second->state;
    return (first->time < second->time) - (first->time > second->time);
}

static bool is_share(const struct inquiry *inquiry, uint64_t time, unsigned percent)
{
    return time >= inquiry->whole / 100 * percent;
}

/* The thread that spent most of the time that went into filling the page cache, or NULL. */
static struct thread *find_cached_writer(History *history, uint64_t until)
{
    const GPtrArray *threads = history->analysis->threads->all;
    const uint64_t from = until - MIN(until, WRITEBACK_SECONDS * NS_PER_SECOND);
    struct thread *writer = NULL;
    guint most = 0;
    guint total = 0;

    for (guint i = 0; i < threads->len; i++) {
        GArray *samples = history_samples(history, threads->pdata[i]);
        const guint end = first_at_or_after(samples, until);
        guint count = 0;

        for (guint next = first_at_or_after(samples, from); next < end; next++)
            count += history_stack(history, g_array_index(samples, struct cpu_sample, next).stack)
                         ->is_cached_write;
        total += count;
        writer = count > most ? threads->pdata[i] : writer;
        most = MAX(most, count);
    }
    return most >= FEWEST_WRITE_SAMPLES && 2 * most > total ? writer : NULL;
}

/* Requests that were made a little earlier are still in the queue. */
static void find_disk_user(History *history, const Explanation *explanation, struct part *part)
{
    g_autoptr(GArray) bytes = g_array_new(false, true, sizeof(uint64_t));
    GArray *requests = history->disk_requests;
    uint64_t total = 0;
    guint next = 0;

    for (guint i = 0; i < part->intervals->len; i++) {
        const struct interval time = g_array_index(part->intervals, struct interval, i);

        next =
            MAX(next, first_at_or_after(requests, time.start - MIN(time.start, length_of(time))));
        for (; next < requests->len &&
               g_array_index(requests, struct disk_request, next).time < time.end;
             next++) {
            const struct disk_request *request =
                &g_array_index(requests, struct disk_request, next);
            uint64_t *sum = thread_entry(bytes, request->thread, sizeof *sum);

            total += request->bytes;
            if ((*sum += request->bytes) > part->disk_bytes) {
                part->disk_bytes = *sum;
                part->other = request->thread;
            }
        }
    }
    if (part->other == explanation->thread || part->disk_bytes < total / 2) {
        part->other = NULL;
        part->disk_bytes = 0;
    } else if (part->other && thread_is_kernels(history->analysis->threads, part->other)) {
        part->writer = find_cached_writer(
            history, g_array_index(part->intervals, struct interval, part->intervals->len - 1).end);
    }
}

/* Leaves the parts that matter, and one for the rest of each state. */
static void gather_small_parts(const struct inquiry *inquiry, Explanation *explanation)
{
    GPtrArray *kept = g_ptr_array_new_with_free_func(free_part);
    g_autoptr(GPtrArray) parts = g_steal_pointer(&explanation->parts);
    struct part *rest = NULL;

    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        const struct part *last = kept->len ? kept->pdata[kept->len - 1] : NULL;
        const bool is_first = !last || last->state != part->state;
        const unsigned least = part->other ? LEAST_PERCENT_FOLLOWED : LEAST_PERCENT_LISTED;

        rest = is_first ? NULL : rest;
        if (!last ||
            is_share(inquiry, is_first ? weight_of(explanation, part->state) : part->time, least)) {
            g_ptr_array_insert(kept, (gint)kept->len - (rest != NULL),
                               g_memdup2(part, sizeof *part));
            part->intervals = NULL;
            continue;
        }
        if (!rest) {
            rest = g_memdup2(&(struct part){.state = part->state, .is_rest = true}, sizeof *rest);
            g_ptr_array_add(kept, rest);
        }
        rest->time += part->time;
        rest->count += part->count;
    }
    explanation->parts = kept;
}

static Explanation *explain_intervals(const struct inquiry *inquiry, struct thread *thread,
                                      const struct interval *intervals, size_t count,
                                      unsigned depth)
{
    Explanation *explanation = g_new0(Explanation, 1);
    struct splitter splitter = {
        inquiry->history, explanation, g_hash_table_new(hash_part, parts_are_alike), {0}, 0};

    explanation->thread = thread;
    explanation->parts = g_ptr_array_new_with_free_func(free_part);
    for (size_t i = 0; i < count; i++)
        split(&splitter, intervals[i]);
    share_out_running_time(&splitter);
    if (splitter.disk_waits < MANY_DISK_WAITS)
        explanation->wait_after_disk = 0;
    g_hash_table_unref(splitter.parts);
    g_ptr_array_sort_with_data(explanation->parts, compare_parts, explanation);
    gather_small_parts(inquiry, explanation);

    for (guint i = 0; i < explanation->parts->len; i++) {
        struct part *part = explanation->parts->pdata[i];

        if (part->cause == CAUSE_DISK && is_share(inquiry, part->time, LEAST_PERCENT_FOLLOWED))
            find_disk_user(inquiry->history, explanation, part);
        else if (part->other && depth < MAX_DEPTH)
            part->next =
                explain_intervals(inquiry, part->other, (const void *)part->intervals->data,
                                  part->intervals->len, depth + 1);
        g_clear_pointer(&part->intervals, g_array_unref);
    }
    return explanation;
}

Explanation *explain(History *history, struct thread *thread, struct interval time)
{
    return explain_intervals(&(struct inquiry){history, length_of(time)}, thread, &time, 1, 0);
}
