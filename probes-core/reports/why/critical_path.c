#include "reports/why/critical_path.h"

enum kinship {
    KINSHIP_UNKNOWN,
    KINSHIP_FAMILY,
    KINSHIP_STRANGER,
};

struct member {
    enum kinship kinship;
    guint step; /* 1 more than its place in the path, or 0 */
};

struct walk {
    struct threads *threads;
    struct thread *root;
    GArray *members; /* by thread */
    GArray *steps;
};

static struct member *member_of(struct walk *walk, const struct thread *thread)
{
    return thread_entry(walk->members, thread, sizeof(struct member));
}

static bool is_family(struct walk *walk, struct thread *thread)
{
    const int32_t process = walk->root->identity.process;
    const struct thread *each = thread;

    while (each && each != walk->root && !(process && each->identity.process == process) &&
           !member_of(walk, each)->kinship)
        each = each->creator;
    const bool is_kin = each && member_of(walk, each)->kinship != KINSHIP_STRANGER;
    member_of(walk, thread)->kinship = is_kin ? KINSHIP_FAMILY : KINSHIP_STRANGER;
    return is_kin;
}

static void add_to_step(struct walk *walk, struct thread *thread,
                        const struct past_stretch *stretch, struct interval time)
{
    struct thread *process = threads_leader(walk->threads, thread);
    struct member *member = member_of(walk, process);

    if (!member->step) {
        g_array_append_vals(walk->steps, &(struct step){.process = process, .span = time}, 1);
        member->step = walk->steps->len;
    }
    struct step *step = &g_array_index(walk->steps, struct step, member->step - 1);
    step->span.start = time.start;
    step->time += length_of(time);
    step->by_state[stretch->state] += length_of(time);
    step->by_cause[stretch->state == STATE_RUNNING    ? CAUSE_COMPUTING
                   : stretch->state == STATE_RUNNABLE ? CAUSE_BUSY_CPU
                                                      : stretch->cause] += length_of(time);
}

static void merge_step(struct step *job, struct step *brief)
{
    job->span.start = MIN(job->span.start, brief->span.start);
    job->span.end = MAX(job->span.end, brief->span.end);
    job->time += brief->time;
    job->brief_processes += brief->brief_processes + 1;
    for (size_t state = 0; state < STATE_COUNT; state++)
        job->by_state[state] += brief->by_state[state];
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        job->by_cause[cause] += brief->by_cause[cause];
    brief->time = 0;
}

/* A script's time is spread over the hundreds of programs that it runs. The root's children are its
 * jobs, and stay apart. */
static void merge_brief_steps(struct walk *walk, uint64_t whole)
{
    const GPtrArray *threads = walk->threads->all;
    struct step *steps = (void *)walk->steps->data;
    const struct thread *root = threads_leader(walk->threads, walk->root);
    guint kept = 0;

    /* Children come after their creators. */
    for (guint i = threads->len; i-- > 0;) {
        const struct thread *process = threads->pdata[i];
        const guint own = member_of(walk, process)->step;

        if (!own || !process->creator || steps[own - 1].time >= whole / 100 * LEAST_PERCENT_OF_PATH)
            continue;
        const struct thread *parent = threads_leader(walk->threads, process->creator);
        const guint job = member_of(walk, parent)->step;
        if (job && job != own && steps[job - 1].time && parent != root)
            merge_step(&steps[job - 1], &steps[own - 1]);
    }
    for (guint i = 0; i < walk->steps->len; i++)
        if (steps[i].time)
            steps[kept++] = steps[i];
    g_array_set_size(walk->steps, kept);
}

static int compare_ends(const void *left, const void *right)
{
    const uint64_t first = ((const struct step *)left)->span.end;
    const uint64_t second = ((const struct step *)right)->span.end;

    return (first > second) - (first < second);
}

/* Walks back from the end. At a block, it goes on in the thread that ended the block, and stays
 * there: what the blocked thread did earlier did not hold anything up. */
GArray *find_critical_path(History *history, struct thread *thread, struct interval time)
{
    g_autoptr(GArray) members = g_array_new(false, true, sizeof(struct member));
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
    struct walk walk = {history->analysis->threads, thread, members, steps};
    /* Wakers are running, so only a damaged trace leads round in a circle. */
    guint jumps_left = walk.threads->all->len;

    for (uint64_t at = time.end; at > time.start;) {
        const struct past_stretch stretch = history_at(history, thread, at - 1);

        if (stretch.waker && jumps_left && is_family(&walk, stretch.waker)) {
            thread = stretch.waker;
            jumps_left--;
            continue;
        }
        const struct interval piece = {MAX(stretch.time.start, time.start), at};
        add_to_step(&walk, thread, &stretch, piece);
        jumps_left = walk.threads->all->len;
        at = piece.start;
    }
    merge_brief_steps(&walk, length_of(time));
    g_array_sort(steps, compare_ends);
    return steps->len > 1 ? g_steal_pointer(&steps) : NULL;
}
