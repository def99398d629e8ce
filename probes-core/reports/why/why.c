#include "reports/why/why.h"

#include "lib/error.h"
#include "lib/nearest.h"
#include "reports/escape.h"
#include "reports/slice_subscription.h"

enum {
    MAX_RUNNERS_UP = 3,
    /* Some of the candidates overlap better ones. */
    KEPT_CANDIDATES = 16,
    /* A trigger fires within this of its wait's end. */
    TRIGGER_DELAY_NS = 300000000,
};

static void add_slice(void *data, const struct slice *slice)
{
    Why *why = data;
    Analysis *analysis = why->history->analysis;
    const uint64_t length = slice->end - slice->start;

    if (slice->thread <= 0 || !worst_wants(&why->spans, length) || slice->end < analysis->from ||
        slice->start > analysis->to)
        return;
    g_autofree char *name = g_strndup((const char *)slice->name.at, wire_size(slice->name));
    struct thread *thread = threads_find(analysis->threads, slice->thread);
    if (name && glob_matches(why->question.span, name) && analysis_wants_thread(analysis, thread))
        worst_add(
            &why->spans,
            &(struct stall){.score = length, .thread = thread, .time = {slice->start, slice->end}});
}

static bool is_recorders(const Analysis *analysis, struct thread *thread)
{
    const char *name = threads_leader(analysis->threads, thread)->identity.name;

    return strcmp(name, "probesd") == 0 || strcmp(name, "probesctl") == 0;
}

/* Whether it is the command that the recorder ran, or comes from that. */
static bool is_commands(const Analysis *analysis, struct thread *thread)
{
    const struct described_process *process =
        facts_process(analysis->facts, thread->origin->identity.process, 0);

    return process && process->parent > 0 &&
           is_recorders(analysis, threads_find(analysis->threads, process->parent));
}

/* Without -P or --comm, those of programs. */
static bool is_candidate(const History *history, struct thread *thread)
{
    const Analysis *analysis = history->analysis;

    if (!length_of(history_life(history, thread)))
        return false;
    if (analysis->picks_threads)
        return analysis_wants_thread(analysis, thread);
    return !thread_is_kernels(analysis->threads, thread) && !is_recorders(analysis, thread);
}

static bool refuse_threads(const History *history, GError **error)
{
    const Analysis *analysis = history->analysis;
    const GPtrArray *all = analysis->threads->all;
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < all->len; i++)
        if (length_of(history_life(history, all->pdata[i])))
            g_ptr_array_add(names, ((struct thread *)all->pdata[i])->identity.name);
    g_autofree char *hint =
        suggest_name(analysis->filter->comms->len ? analysis->filter->comms->pdata[0] : "", names,
                     "probesctl report runqueue lists those that ran");
    g_autofree char *safe_hint = escape_text(hint);
    return fail(error, ESRCH, "no such thread ran or waited in %s%s", reader_name(analysis->reader),
                safe_hint);
}

/* Those of the traced command go before others of the same name. */
static GPtrArray *find_candidates(const History *history, GError **error)
{
    const GPtrArray *all = history->analysis->threads->all;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GPtrArray) commands = g_ptr_array_new();

    for (guint i = 0; i < all->len; i++)
        if (is_candidate(history, all->pdata[i]))
            g_ptr_array_add(is_commands(history->analysis, all->pdata[i]) ? commands : candidates,
                            all->pdata[i]);
    if (commands->len)
        return g_steal_pointer(&commands);
    return candidates->len || refuse_threads(history, error) ? g_steal_pointer(&candidates) : NULL;
}

static struct interval overlap(struct interval first, struct interval second)
{
    const uint64_t start = MAX(first.start, second.start);

    return (struct interval){start, MAX(start, MIN(first.end, second.end))};
}

/* The one whose id was given, or else the longest-lived, which is a process's first. */
static struct thread *choose_by_life(const History *history, const GPtrArray *candidates,
                                     struct interval window)
{
    struct thread *best = NULL;
    uint64_t longest = 0;

    for (guint i = 0; i < candidates->len; i++) {
        struct thread *thread = candidates->pdata[i];
        const uint64_t length = length_of(overlap(history_life(history, thread), window));

        if (length && filter_wants_thread(history->analysis->filter, thread->identity.id, 0, "") &&
            history->analysis->picks_threads)
            return thread;
        if (length > longest || !best) {
            best = thread;
            longest = length;
        }
    }
    return best;
}

/* Takes the first, and keeps as runners-up those that are apart from all better ones. */
static void choose_first(Why *why, struct worst *ranked)
{
    struct stall *stalls = (struct stall *)(void *)ranked->cases->data;
    size_t kept = 1;

    for (guint i = 1; i < ranked->cases->len && kept <= MAX_RUNNERS_UP; i++) {
        bool is_apart = true;

        for (size_t better = 0; better < kept; better++)
            is_apart &= stalls[better].thread != stalls[i].thread ||
                        !length_of(overlap(stalls[better].time, stalls[i].time));
        if (is_apart)
            stalls[kept++] = stalls[i];
    }
    why->thread = stalls->thread;
    why->time = stalls->time;
    why->runners_up = stalls + 1;
    why->runner_up_count = kept - 1;
}

static bool choose_span(Why *why, GError **error)
{
    worst_sort(&why->spans);
    if (!why->spans.cases->len)
        return fail(error, ESRCH,
                    "no thread has a span \"%s\"; probesctl report spans lists them, and "
                    "probesd records them with -u, -e ftrace/print or a configuration's spans",
                    why->question.span);
    why->choice = CHOICE_SPAN;
    choose_first(why, &why->spans);
    return true;
}

/* In a wait for a CPU, the key is the thread, and another thread's waking began it. */
static struct thread *find_waiter(History *history, const struct slow_wait *wait)
{
    struct threads *threads = history->analysis->threads;
    struct thread *keyed = threads_find(threads, wait->key);
    const bool is_keyed =
        wait->key > 0 && history_at(history, keyed, wait->time.end - 1).time.end == wait->time.end;

    return is_keyed ? keyed : threads_find(threads, wait->thread);
}

/* A snapshot's own trigger is the last in it. The first of the waits just before that fired it. */
static bool choose_trigger(Why *why)
{
    History *history = why->history;
    const GArray *triggers = history->analysis->facts->triggers;

    for (guint i = 0; triggers->len && i < history->slow_waits->len; i++) {
        const struct trace_trigger *trigger =
            &g_array_index(triggers, struct trace_trigger, triggers->len - 1);
        const struct slow_wait *wait = &g_array_index(history->slow_waits, struct slow_wait, i);
        struct thread *thread = find_waiter(history, wait);

        if (wait->time.end > trigger->time || g_strcmp0(wait->trigger, trigger->name) != 0 ||
            thread->identity.id <= 0 || !analysis_wants_thread(history->analysis, thread) ||
            (why->thread && trigger->time - why->time.end <= TRIGGER_DELAY_NS))
            continue;
        why->choice = CHOICE_TRIGGER;
        why->trigger = wait->trigger;
        why->thread = thread;
        why->time = wait->time;
    }
    return why->thread != NULL;
}

static bool choose(Why *why, GError **error)
{
    History *history = why->history;
    const Analysis *analysis = history->analysis;
    const struct interval window = {analysis->from, analysis->to};
    const bool has_times = analysis->from > 0 || analysis->to != NO_TIME;

    if (why->question.span)
        return choose_span(why, error);
    if (!why->question.wants_whole && !has_times && choose_trigger(why))
        return true;
    g_autoptr(GPtrArray) candidates = find_candidates(history, error);
    if (!candidates)
        return false;
    for (guint i = 0; !why->question.wants_whole && i < candidates->len; i++)
        find_stalls(history, candidates->pdata[i], window, &why->stalls);
    worst_sort(&why->stalls);
    const struct stall *worst =
        why->stalls.cases->len ? (const void *)why->stalls.cases->data : NULL;
    if (worst && !has_times) {
        why->choice = worst->is_ordinary ? CHOICE_LONGEST_WAIT : CHOICE_WORST_STALL;
        choose_first(why, &why->stalls);
        return true;
    }
    why->choice = has_times ? CHOICE_TIMES : CHOICE_WHOLE;
    why->thread = worst ? worst->thread : choose_by_life(history, candidates, window);
    why->time = overlap(history_life(history, why->thread), window);
    return length_of(why->time) ||
           fail(error, ESRCH, "the trace has nothing of that thread between those times");
}

Why *why_new(Analysis *analysis, struct why_question question, GError **error)
{
    g_autoptr(Why) why = g_new0(Why, 1);

    why->history = history_new(analysis);
    why->question = question;
    worst_init(&why->spans, sizeof(struct stall), KEPT_CANDIDATES);
    worst_init(&why->stalls, sizeof(struct stall), KEPT_CANDIDATES);
    if (question.span)
        analysis_on_slices(analysis, add_slice, why);
    if (!analysis_run(analysis, error))
        return NULL;
    if (!scheduling_coverage(analysis->scheduling)->has_switches) {
        fail(error, ENODATA, "%s has no switches between threads; record with probesd --preset why",
             reader_name(analysis->reader));
        return NULL;
    }
    if (!choose(why, error))
        return NULL;
    why->explanation = explain(why->history, why->thread, why->time);
    if (question.wants_whole)
        why->critical_path = find_critical_path(why->history, why->thread, why->time);
    return g_steal_pointer(&why);
}

void why_free(Why *why)
{
    g_clear_pointer(&why->critical_path, g_array_unref);
    g_clear_pointer(&why->explanation, explanation_free);
    worst_clear(&why->spans);
    worst_clear(&why->stalls);
    history_free(why->history);
    g_free(why);
}
