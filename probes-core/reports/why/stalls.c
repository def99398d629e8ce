/* A thread with nothing to do waits in one place, its idle site: the outermost of those where it
 * waits often. A wait anywhere else is in the middle of its work. */
#include "reports/why/stalls.h"

#include "model/distribution.h"

/* A wait that may be idleness scores no more than a real stall of these lengths. */
enum {
    SLEEP_SCORE_NS = 100000,
    IDLE_SCORE_NS = 6000000,
    UNUSUAL_IDLE_SCORE_NS = 12000000,
    /* Unless the thread has no sure block to rival it. An unusual one then scores this part of its
     * length. */
    UNRIVALLED_DIVISOR = 8,
    /* A busy machine makes everybody wait for a CPU now and then. */
    RUNNABLE_DIVISOR = 2,
    /* Before its loop a thread is still starting, and nobody waits for its answers yet. */
    STARTING_DIVISOR = 8,
};

enum {
    /* A value is unusual among at least this many, if it is so many times their median. */
    FEWEST_FOR_USUAL = 3,
    UNUSUAL_RATIO = 5,
    SHORTEST_BURST_NS = 1000000,
};

/* Where a thread waits: by its stack or, without one, by what wakes it. */
struct wait_site {
    const struct thread *waker;
    enum cause cause;
    const struct stack_facts *stack;
    bool may_be_idle;
    struct distribution lengths;
    uint64_t second_start;
    uint64_t last_end;
    uint64_t timeouts;
    uint64_t median;
};

struct finder {
    History *history;
    struct thread *thread;
    struct interval life;
    GHashTable *sites;
    GQueue ordered_sites; /* by their first wait, so that ties go the same way in every run */
    struct wait_site *latest_site;
    const struct wait_site *idle_site;
    uint32_t idle_depth;
    uint64_t first_wait_start;
    struct distribution bursts; /* of running, between blocks */
    uint64_t loop_start;        /* when it first came back to its idle site */
    uint64_t usual_burst;
    uint64_t longest_sure_block;
    struct worst *stalls;
};

/* A run of like waits. */
struct episode {
    struct stall stall;
    uint64_t total;
    uint64_t longest;
    struct interval longest_time;
};

static guint hash_site(const void *data)
{
    const struct wait_site *site = data;

    return call_site_hash(&site->stack->site) + g_direct_hash(site->waker) + site->cause;
}

static gboolean sites_are_equal(const void *left, const void *right)
{
    const struct wait_site *first = left;
    const struct wait_site *second = right;

    return first->waker == second->waker && first->cause == second->cause &&
           first->may_be_idle == second->may_be_idle &&
           (first->stack == second->stack ||
            call_sites_are_equal(&first->stack->site, &second->stack->site));
}

static void free_site(void *site)
{
    distribution_clear(&((struct wait_site *)site)->lengths);
    g_free(site);
}

static bool may_be_idle(const struct past_stretch *block)
{
    return !block->is_uninterruptible && !block->stack->is_contended &&
           block->cause != CAUSE_DISK && block->cause != CAUSE_PAGE_FAULT;
}

static struct wait_site *site_of(struct finder *finder, const struct past_stretch *block)
{
    const struct call_site *place = &block->stack->site;
    const bool has_stack = place->function || place->callee;
    const struct wait_site key = {.waker = has_stack ? NULL : block->waker,
                                  .cause = has_stack ? CAUSE_UNKNOWN : block->cause,
                                  .stack = block->stack,
                                  .may_be_idle = may_be_idle(block)};

    if (!finder->latest_site || !sites_are_equal(finder->latest_site, &key))
        finder->latest_site = g_hash_table_lookup(finder->sites, &key);
    if (!finder->latest_site) {
        g_hash_table_add(finder->sites, finder->latest_site = g_memdup2(&key, sizeof key));
        g_queue_push_tail(&finder->ordered_sites, finder->latest_site);
    }
    return finder->latest_site;
}

static void survey(struct finder *finder)
{
    uint64_t burst = 0;

    for (uint64_t at = finder->life.start; at < finder->life.end;) {
        const struct past_stretch stretch = history_at(finder->history, finder->thread, at);

        at = stretch.time.end;
        burst += stretch.state == STATE_RUNNING ? length_of(stretch.time) : 0;
        if (stretch.state != STATE_BLOCKED)
            continue;
        struct wait_site *site = site_of(finder, &stretch);
        distribution_add(&site->lengths, length_of(stretch.time));
        site->timeouts += stretch.cause == CAUSE_TIMER;
        site->second_start = site->lengths.count == 2 ? stretch.time.start : site->second_start;
        site->last_end = stretch.time.end;
        if (!site->may_be_idle)
            continue;
        finder->first_wait_start = MIN(finder->first_wait_start, stretch.time.start);
        distribution_add(&finder->bursts, burst);
        burst = 0;
    }
    finder->usual_burst = distribution_percentile(&finder->bursts, 50);
}

static bool is_idler(const struct wait_site *site, const struct wait_site *other)
{
    const uint32_t depth = site->stack->site.depth;
    const uint32_t other_depth = other->stack->site.depth;
    const bool sleeps = 2 * site->timeouts > site->lengths.count;

    if (depth && other_depth && depth != other_depth)
        return depth < other_depth;
    if (sleeps != (2 * other->timeouts > other->lengths.count))
        return sleeps;
    if (site->stack->is_polling != other->stack->is_polling)
        return site->stack->is_polling;
    return site->lengths.total > other->lengths.total;
}

static void find_idle_site(struct finder *finder)
{
    const GList *sites = finder->ordered_sites.head;
    uint64_t most = 0;

    for (const GList *each = sites; each; each = each->next) {
        struct wait_site *site = each->data;

        site->median = distribution_percentile(&site->lengths, 50);
        most = MAX(most, site->may_be_idle ? site->lengths.count : 0);
    }
    for (const GList *each = sites; each; each = each->next) {
        const struct wait_site *site = each->data;

        if (site->may_be_idle && 2 * site->lengths.count >= most &&
            (!finder->idle_site || is_idler(site, finder->idle_site)))
            finder->idle_site = site;
    }
    finder->idle_depth = finder->idle_site ? finder->idle_site->stack->site.depth : 0;
    finder->loop_start = finder->idle_site ? finder->idle_site->second_start : 0;
    for (const GList *each = sites; each; each = each->next) {
        const struct wait_site *site = each->data;
        const uint64_t score =
            site->lengths.max / (site->last_end <= finder->loop_start ? STARTING_DIVISOR : 1);

        if (!site->may_be_idle ||
            (site != finder->idle_site && !site->timeouts && site->lengths.count > 1))
            finder->longest_sure_block = MAX(finder->longest_sure_block, score);
    }
}

static bool is_unusual(uint64_t value, uint64_t count, uint64_t median)
{
    return count >= FEWEST_FOR_USUAL && value / UNUSUAL_RATIO >= median;
}

/* Returns 0 for a block that is surely a stall, and otherwise the most that it can score. */
static uint64_t score_limit(struct finder *finder, const struct past_stretch *block)
{
    if (!may_be_idle(block))
        return 0;
    const struct wait_site *site = site_of(finder, block);
    const bool is_first = block->time.start == finder->first_wait_start;

    g_assert(site);
    if (block->cause == CAUSE_TIMER) {
        const bool is_within_work = site->stack->site.depth > finder->idle_depth;

        return is_within_work && !is_first ? UNUSUAL_IDLE_SCORE_NS : SLEEP_SCORE_NS;
    }
    /* A wait that never ends, in a place where earlier ones did, is a hang. */
    if (block->cause == CAUSE_TRACE_END)
        return site != finder->idle_site && site->lengths.count > 1 + site->timeouts
                   ? 0
                   : SLEEP_SCORE_NS;
    if (is_first)
        return IDLE_SCORE_NS;
    if (site != finder->idle_site)
        return 0;
    if (!is_unusual(length_of(block->time), site->lengths.count, site->median))
        return IDLE_SCORE_NS;
    return MAX(UNUSUAL_IDLE_SCORE_NS, finder->longest_sure_block < UNUSUAL_IDLE_SCORE_NS
                                          ? length_of(block->time) / UNRIVALLED_DIVISOR
                                          : 0);
}

static void offer(struct finder *finder, struct stall stall)
{
    stall.thread = finder->thread;
    if (stall.score && worst_wants(finder->stalls, stall.score))
        worst_add(finder->stalls, &stall);
}

/* Scattered waits count for less than their sum. */
static void close_episode(struct finder *finder, struct episode *episode)
{
    struct stall stall = episode->stall;

    if (!episode->total)
        return;
    const double density = (double)episode->total / (double)length_of(stall.time);
    stall.score = (uint64_t)((double)episode->total * density * density);
    if (stall.score <= episode->longest) {
        stall.score = episode->longest;
        stall.time = episode->longest_time;
    }
    if (stall.time.end <= finder->loop_start)
        stall.score /= STARTING_DIVISOR;
    else if (stall.state == STATE_RUNNABLE)
        stall.score /= RUNNABLE_DIVISOR;
    offer(finder, stall);
    episode->total = 0;
}

static void extend_episode(struct finder *finder, struct episode *episode,
                           const struct past_stretch *wait, struct interval time)
{
    const struct call_site *site = &wait->stack->site;

    if (site->function && episode->stall.site.function &&
        site->function != episode->stall.site.function)
        close_episode(finder, episode);
    if (!episode->total)
        *episode = (struct episode){.stall = {.time = time, .state = wait->state}};
    if (!episode->stall.site.function)
        episode->stall.site = *site;
    episode->stall.time.end = time.end;
    episode->total += length_of(time);
    if (length_of(time) > episode->longest) {
        episode->longest = length_of(time);
        episode->longest_time = time;
    }
}

/* So that the longer of two waits that both reach the limit still comes first. */
static uint64_t limited(uint64_t length, uint64_t limit)
{
    return (uint64_t)((double)limit * (double)length / ((double)length + (double)limit));
}

static void close_burst(struct finder *finder, struct stall *burst)
{
    if (burst->score >= SHORTEST_BURST_NS &&
        is_unusual(burst->score / 2, finder->bursts.count, finder->usual_burst) &&
        burst->time.start > finder->first_wait_start)
        offer(finder, (struct stall){
                          .score = burst->score / 2, .time = burst->time, .state = STATE_RUNNING});
    burst->score = 0;
}

static void rank(struct finder *finder, struct interval within)
{
    struct episode episodes[STATE_BLOCKED + 1] = {0};
    struct stall burst = {0};

    for (uint64_t at = within.start; at < within.end;) {
        const struct past_stretch stretch = history_at(finder->history, finder->thread, at);
        const struct interval time = {at, MIN(stretch.time.end, within.end)};
        const uint64_t limit = stretch.state == STATE_BLOCKED ? score_limit(finder, &stretch) : 0;

        at = time.end;
        if (stretch.state == STATE_RUNNING) {
            burst.time = (struct interval){burst.score ? burst.time.start : time.start, time.end};
            burst.score += length_of(time);
        } else if (stretch.state != STATE_UNKNOWN && !limit) {
            extend_episode(finder, &episodes[stretch.state], &stretch, time);
        } else {
            close_episode(finder, &episodes[STATE_RUNNABLE]);
            close_episode(finder, &episodes[STATE_BLOCKED]);
            close_burst(finder, &burst);
            const uint64_t score = limited(length_of(time), limit);
            if (worst_wants(finder->stalls, score))
                offer(finder, (struct stall){.score = score,
                                             .time = time,
                                             .state = STATE_BLOCKED,
                                             .site = stretch.stack->site,
                                             .is_ordinary = limit < UNUSUAL_IDLE_SCORE_NS});
        }
    }
    close_episode(finder, &episodes[STATE_RUNNABLE]);
    close_episode(finder, &episodes[STATE_BLOCKED]);
    close_burst(finder, &burst);
}

void find_stalls(History *history, struct thread *thread, struct interval within,
                 struct worst *stalls)
{
    struct finder finder = {.history = history,
                            .thread = thread,
                            .life = history_life(history, thread),
                            .sites =
                                g_hash_table_new_full(hash_site, sites_are_equal, free_site, NULL),
                            .first_wait_start = NO_TIME,
                            .stalls = stalls};

    survey(&finder);
    find_idle_site(&finder);
    rank(&finder,
         (struct interval){MAX(within.start, finder.life.start), MIN(within.end, finder.life.end)});
    g_queue_clear(&finder.ordered_sites);
    g_hash_table_unref(finder.sites);
    distribution_clear(&finder.bursts);
}
