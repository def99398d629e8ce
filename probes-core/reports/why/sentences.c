#include "reports/why/sentences.h"

#include "reports/cells.h"

enum {
    /* A longer chain names only its ends and the threads between. */
    MAX_FULL_CLAUSES = 3,
    LONGEST_COMMAND = 100,
    /* In percent. */
    MOST = 50,
    NEARLY_ALL = 85,
};

static const struct {
    const char *name;
    const char *awaited; /* follows "waited 3 ms" */
    const char *ending;  /* follows "blocked" */
} causes[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unknown", "", ""},
    [CAUSE_THREAD] = {"thread", "", ""},
    [CAUSE_LOCAL_PEER] = {"network", " on the network", ", on the network"},
    [CAUSE_TIMER] = {"timer", "", ", until a timer expired"},
    [CAUSE_DISK] = {"disk", " for the disk", ", on the disk"},
    [CAUSE_NETWORK] = {"network", " for the network", ", on the network"},
    [CAUSE_INTERRUPT] = {"interrupt", " for an interrupt", ", until an interrupt"},
    [CAUSE_TRACE_END] = {"end of trace", ", until the trace ended", ", until the trace ended"},
    [CAUSE_PAGE_FAULT] = {"page fault", " for major page faults", ", on a major page fault"},
    [CAUSE_NOT_STARTED] = {"not started", "", ""},
    [CAUSE_COMPUTING] = {"computing", "", ""},
    [CAUSE_BUSY_CPU] = {"waiting for a CPU", " for a CPU", ""},
    [CAUSE_THROTTLING] = {"throttling", " by the CPU quota of its cgroup",
                          ", throttled by the quota of its cgroup"},
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

static const char *name_of(const struct thread *thread)
{
    return *thread->identity.name ? thread->identity.name : "<...>";
}

/* With three digits. */
static void add_duration(GString *text, uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;

    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    g_string_append_printf(text, " %.*f %s",
                           !unit || value >= 99.95 ? 0
                           : value >= 9.995        ? 1
                                                   : 2,
                           value, units[unit]);
}

/* Such a function says how a thread waits, and its callers say what for. */
static bool is_waiting_primitive(const char *function)
{
    static const char *const words[] = {"wait", "poll", "semaphore", "lock", "futex"};

    for (size_t i = 0; function && i < G_N_ELEMENTS(words); i++)
        if (strcasestr(function, words[i]))
            return true;
    return false;
}

static void add_place(GString *text, const struct call_site *site, bool in_full)
{
    if (site->function || site->callee)
        g_string_append_printf(text, " in %s", site->function ? site->function : site->callee);
    if (site->function && site->callee && (in_full || site->is_indirect))
        g_string_append_printf(text, " (%s)", site->callee);
    for (size_t i = 0;
         i < SITE_CALLERS && site->callers[i] && strcmp(site->callers[i], "main") != 0 &&
         (in_full || is_waiting_primitive(i ? site->callers[i - 1] : site->function));
         i++)
        g_string_append_printf(text, " < %s", site->callers[i]);
}

static void add_disk_user(GString *text, const struct part *part)
{
    g_string_append_printf(text, ", which %s kept busy with %s", name_of(part->other),
                           number_cell(part->disk_bytes, UNIT_BYTES).text);
    if (part->writer)
        g_string_append_printf(text, ", written mostly by %s", name_of(part->writer));
}

static const char *verb_of(const struct part *part)
{
    return part->state == STATE_UNKNOWN       ? " spent"
           : part->cause == CAUSE_COMPUTING   ? " computed for"
           : part->cause == CAUSE_TIMER       ? " slept"
           : part->cause == CAUSE_THROTTLING  ? " was throttled for"
           : part->cause == CAUSE_NOT_STARTED ? " was started after"
                                              : " waited";
}

/* Samples tell only roughly where running time went, so it is given whole. */
static void add_computing(GString *text, const Explanation *explanation, const struct part *part)
{
    const double share = percent_of(part->time, explanation->by_state[STATE_RUNNING]);

    add_duration(g_string_append(text, verb_of(part)), explanation->by_state[STATE_RUNNING]);
    if (part->site.function || part->site.callee)
        add_place(g_string_append(text, share >= NEARLY_ALL ? ""
                                        : share >= MOST     ? ", mostly"
                                                            : ", partly"),
                  &part->site, false);
}

/* With its id if another thread on the chain has its name. */
static void add_name(GString *text, const struct thread *thread, const Explanation *chain)
{
    g_string_append(text, name_of(thread));
    for (; chain; chain = main_part(chain) ? main_part(chain)->next : NULL) {
        if (chain->thread != thread && strcmp(name_of(chain->thread), name_of(thread)) == 0) {
            g_string_append_printf(text, "-%d", thread->identity.id);
            return;
        }
    }
}

static void add_clause(GString *text, const Explanation *explanation, const Explanation *chain)
{
    const struct part *part = main_part(explanation);
    const uint64_t in_state = explanation->by_state[part->state];
    const bool is_one_of_many = percent_of(part->time, in_state) < MOST;

    if (part->state == STATE_RUNNING) {
        add_computing(text, explanation, part);
        return;
    }
    if (is_one_of_many) {
        add_duration(g_string_append(text, " waited"), in_state);
        g_string_append(text, part->state == STATE_RUNNABLE ? " for a CPU. Of that, it"
                                                            : ". Of that, it");
    }
    add_duration(g_string_append(text, verb_of(part)), part->time);
    add_place(text, &part->site, false);
    if (part->state == STATE_UNKNOWN)
        g_string_append(text, " in a state that the trace does not show");
    else if (!is_one_of_many || part->cause != CAUSE_BUSY_CPU)
        g_string_append(text, causes[part->cause].awaited);
    if (part->disk_bytes)
        add_disk_user(text, part);
    else if (part->other)
        add_name(g_string_append(text, part->cause == CAUSE_BUSY_CPU      ? " behind "
                                       : part->cause == CAUSE_NOT_STARTED ? " by "
                                                                          : " for "),
                 part->other, chain);
    if ((part->cause == CAUSE_DISK || part->cause == CAUSE_PAGE_FAULT) && !part->next &&
        explanation->wait_after_disk > part->time / 4) {
        add_duration(g_string_append(text, ". After its waits for the disk, it spent a further"),
                     explanation->wait_after_disk);
        g_string_append(text, " waiting for a CPU");
    }
}

static void add_chain(GString *text, const Explanation *explanation)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new();

    add_name(text, explanation->thread, explanation);
    for (const Explanation *each = explanation; each && main_part(each);
         each = main_part(each)->next)
        g_ptr_array_add(chain, (void *)each);

    for (guint i = 0; i < chain->len; i++) {
        const struct part *part = main_part(chain->pdata[i]);

        if (i == 0 || i + 1 == chain->len || chain->len <= MAX_FULL_CLAUSES)
            add_clause(g_string_append(text, i ? ", which" : ""), chain->pdata[i], explanation);
        else
            add_name(g_string_append(text, part->cause == CAUSE_BUSY_CPU
                                               ? ", which waited for a CPU behind "
                                               : ", which waited for "),
                     part->other, explanation);
    }
    g_string_append(text, chain->len ? "." : " took no time.");
}

const char *command_of(const Why *why, const struct step *step)
{
    const struct described_process *process =
        facts_process(why->history->analysis->facts, step->process->identity.id, step->span.end);

    return process && process->cmdline ? process->cmdline : name_of(step->process);
}

/* The end of a command line mostly names what it works on. */
char *say_command(const Why *why, const struct step *step, size_t longest)
{
    g_autofree char *command = g_utf8_make_valid(command_of(why, step), -1);
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    const char *start = slash ? slash + 1 : command;
    const glong length = g_utf8_strlen(start, -1);
    const glong half = (glong)(longest - strlen("...")) / 2;

    if (length <= (glong)longest)
        return g_strdup(start);
    return g_strdup_printf("%.*s...%s", (int)(g_utf8_offset_to_pointer(start, half) - start), start,
                           g_utf8_offset_to_pointer(start, length - half));
}

enum cause main_cause_of(const struct step *step)
{
    enum cause main = CAUSE_UNKNOWN;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        main = step->by_cause[cause] > step->by_cause[main] ? cause : main;
    return main;
}

static void add_path(GString *text, const Why *why)
{
    const struct step *steps = (const void *)why->critical_path->data;
    const struct step *longest = steps;

    for (guint i = 0; i < why->critical_path->len; i++)
        longest = steps[i].time > longest->time ? &steps[i] : longest;
    g_autoptr(Explanation) explanation = explain(why->history, longest->process, longest->span);
    g_autofree char *command = say_command(why, longest, LONGEST_COMMAND);

    g_string_append_printf(text, "%s took", name_of(why->thread));
    add_duration(text, length_of(why->time));
    g_string_append_printf(text, ". The longest step on its critical path was %s, with", command);
    add_duration(text, longest->time);
    if (longest->brief_processes)
        g_string_append_printf(text, " in it and the %u brief process%s that it started.",
                               longest->brief_processes, longest->brief_processes > 1 ? "es" : "");
    /* A process that is on the path again and again waited for others in between. */
    else if (longest->time < length_of(longest->span) / 2)
        g_string_append_c(text, '.');
    else
        add_chain(g_string_append(text, ": "), explanation);
}

char *say_cause(const Why *why)
{
    GString *text = g_string_new(NULL);

    if (why->critical_path)
        add_path(text, why);
    else
        add_chain(text, why->explanation);
    return g_string_free(text, false);
}

char *say_choice(const Why *why)
{
    GString *text = g_string_new(NULL);

    if (why->choice == CHOICE_SPAN)
        g_string_append_printf(text, "The longest span %s, in", why->question.span);
    else if (why->choice == CHOICE_TRIGGER)
        g_string_append_printf(text, "The wait that fired the trigger %s, in", why->trigger);
    else
        g_string_append(text, why->choice == CHOICE_WORST_STALL ? "The worst stall of"
                              : why->choice == CHOICE_LONGEST_WAIT
                                  ? "No stall stands out; the longest ordinary wait of"
                              : why->choice == CHOICE_WHOLE ? "The whole life of"
                                                            : "The given times of");
    g_string_append_printf(text, " %s-%d: %s, from %s to %s", name_of(why->thread),
                           why->thread->identity.id, duration_cell(length_of(why->time)).text,
                           number_cell(why->time.start, UNIT_TIME).text,
                           number_cell(why->time.end, UNIT_TIME).text);
    return g_string_free(text, false);
}

static const char *const state_words[STATE_COUNT] = {
    [STATE_UNKNOWN] = "unknown",
    [STATE_RUNNING] = "running",
    [STATE_RUNNABLE] = "waiting for a CPU",
    [STATE_BLOCKED] = "blocked",
};

char *say_part(const struct part *part)
{
    GString *text = g_string_new(part->cause == CAUSE_NOT_STARTED ? "not yet started"
                                                                  : state_words[part->state]);

    add_place(text, &part->site, true);
    g_string_append(text, causes[part->cause].ending);
    if (part->disk_bytes)
        add_disk_user(text, part);
    else if (part->other)
        g_string_append_printf(text,
                               part->cause == CAUSE_BUSY_CPU      ? ", behind %s-%d"
                               : part->cause == CAUSE_NOT_STARTED ? " by %s-%d"
                                                                  : ", until %s-%d woke it",
                               name_of(part->other), part->other->identity.id);
    if (part->count && part->state == STATE_RUNNING && !part->is_rest)
        g_string_append_printf(text, " (%" G_GUINT64_FORMAT " sample%s)", part->count,
                               part->count > 1 ? "s" : "");
    else if (part->count > 1 && part->state > STATE_RUNNING && !part->is_rest)
        g_string_append_printf(text, " (%" G_GUINT64_FORMAT " times)", part->count);
    return g_string_free(text, false);
}

char *say_stall(const Why *why, const struct stall *stall)
{
    GString *text = g_string_new(NULL);

    g_string_append_printf(text, "%s-%d", name_of(stall->thread), stall->thread->identity.id);
    if (why->choice != CHOICE_SPAN)
        g_string_append_printf(text, " %s", state_words[stall->state]);
    add_place(text, &stall->site, false);
    g_string_append(text, stall->is_ordinary ? ", probably idle" : "");
    return g_string_free(text, false);
}

const char *say_advice(const Why *why)
{
    const History *history = why->history;

    if (history->has_block_samples && history->has_cpu_samples)
        return NULL;
    if (history->has_block_samples)
        return "To see in which functions threads ran, record with --profile or --preset why.";
    return history->has_cpu_samples
               ? "To see in which functions threads blocked, record with --off-cpu or --preset why."
               : "To see functions, record with --preset why, or add --profile and --off-cpu.";
}
