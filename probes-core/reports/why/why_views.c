#include "reports/why/why_views.h"

#include "reports/coverage.h"
#include "reports/listing.h"
#include "reports/why/sentences.h"

enum {
    /* Beside the main chain, so that it all fits on a screen. */
    MAX_SIDE_LINES = 12,
    LONGEST_LISTED_COMMAND = 32,
};

static const char *const state_keys[STATE_COUNT] = {
    [STATE_UNKNOWN] = "unknown",
    [STATE_RUNNING] = "running",
    [STATE_RUNNABLE] = "runnable",
    [STATE_BLOCKED] = "blocked",
};

static json_t *take_text(char *text)
{
    json_t *value = json_of_text(text);

    g_free(text);
    return value;
}

static json_t *describe_states(const uint64_t by_state[STATE_COUNT])
{
    return json_pack("{sosososo}", "running_ns", json_of_number(by_state[STATE_RUNNING]),
                     "runnable_ns", json_of_number(by_state[STATE_RUNNABLE]), "blocked_ns",
                     json_of_number(by_state[STATE_BLOCKED]), "unknown_ns",
                     json_of_number(by_state[STATE_UNKNOWN]));
}

static Listing *list_path(const Why *why, bool is_for_text)
{
    static const struct column columns[] = {
        {"duration_ns", "Time", UNIT_DURATION}, {"percent", "Share", UNIT_PERCENT},
        {"cause", "Mostly", UNIT_TEXT},         {NULL, "Process", UNIT_THREAD},
        {"command", "Command", UNIT_TEXT},      {0}};
    Listing *listing = listing_new("critical_path", "The critical path", columns);
    const uint64_t whole = length_of(why->time);
    uint64_t rest = 0;
    guint rest_count = 0;

    for (guint i = 0; i < why->critical_path->len; i++) {
        const struct step *step = &g_array_index(why->critical_path, struct step, i);

        if (percent_of(step->time, whole) < LEAST_PERCENT_OF_PATH &&
            step->time * why->critical_path->len < 4 * whole) {
            rest += step->time;
            rest_count++;
            continue;
        }
        json_t *row = json_of_thread(&step->process->identity);
        json_object_update_new(row, describe_states(step->by_state));
        json_object_update_new(
            row,
            json_pack("{sosfsososossso}", "duration_ns", json_of_number(step->time), "percent",
                      percent_of(step->time, whole), "start_ns", json_of_number(step->span.start),
                      "end_ns", json_of_number(step->span.end), "brief_processes",
                      json_of_number(step->brief_processes), "cause",
                      cause_name(main_cause_of(step)), "command",
                      is_for_text ? take_text(say_command(why, step, LONGEST_LISTED_COMMAND))
                                  : json_of_text(command_of(why, step))));
        json_array_append_new(listing->rows, row);
    }
    if (rest)
        json_array_append_new(
            listing->rows, json_pack("{sosfso}", "duration_ns", json_of_number(rest), "percent",
                                     percent_of(rest, whole), "command",
                                     take_text(g_strdup_printf("(%u shorter steps)", rest_count))));
    return listing;
}

static Listing *list_runners_up(const Why *why)
{
    static const struct column columns[] = {{"duration_ns", "Time", UNIT_DURATION},
                                            {"start_ns", "From", UNIT_TIME},
                                            {"end_ns", "To", UNIT_TIME},
                                            {"text", "What", UNIT_TEXT},
                                            {0}};
    Listing *listing =
        listing_new("runners_up", "Runners-up; give --from and --to for one of them", columns);

    for (size_t i = 0; i < why->runner_up_count; i++) {
        const struct stall *stall = &why->runners_up[i];
        json_t *row = json_of_thread(&stall->thread->identity);

        json_object_update_new(row, json_pack("{sosososo}", "duration_ns",
                                              json_of_number(length_of(stall->time)), "start_ns",
                                              json_of_number(stall->time.start), "end_ns",
                                              json_of_number(stall->time.end), "text",
                                              take_text(say_stall(why, stall))));
        json_array_append_new(listing->rows, row);
    }
    return listing;
}

/* A critical path takes the place of the threads that woke this one, most of which ran beside it.
 */
static json_t *describe_explanation(const Explanation *explanation, bool follows)
{
    json_t *object = describe_states(explanation->by_state);
    json_t *parts = json_array();

    for (guint i = 0; follows && i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];

        json_t *described = json_pack(
            "{sssososssosososo}", "state", state_keys[part->state], "duration_ns",
            json_of_number(part->time), "count", json_of_number(part->count), "cause",
            cause_name(part->cause), "function", json_of_text(part->site.function), "callee",
            json_of_text(part->site.callee), "thread",
            part->other ? json_of_thread(&part->other->identity) : json_null(), "meanwhile",
            part->next ? describe_explanation(part->next, true) : json_null());

        if (part->writer)
            json_object_set_new(described, "written_by", json_of_thread(&part->writer->identity));
        json_array_append_new(parts, described);
    }
    json_object_update_new(
        object, json_pack("{sososo}", "thread", json_of_thread(&explanation->thread->identity),
                          "duration_ns", json_of_number(explanation->time), "parts", parts));
    return object;
}

static json_t *describe_root(const Explanation *explanation)
{
    while (main_part(explanation) && main_part(explanation)->next)
        explanation = main_part(explanation)->next;
    const struct part *part = main_part(explanation);

    return part ? json_pack("{sssososo}", "cause", cause_name(part->cause), "thread",
                            json_of_thread(&explanation->thread->identity), "function",
                            json_of_text(part->site.function), "duration_ns",
                            json_of_number(part->time))
                : json_null();
}

json_t *why_as_json(const Why *why)
{
    static const char *const choices[] = {[CHOICE_WORST_STALL] = "worst stall",
                                          [CHOICE_LONGEST_WAIT] = "longest wait",
                                          [CHOICE_WHOLE] = "whole",
                                          [CHOICE_TIMES] = "times",
                                          [CHOICE_SPAN] = "span",
                                          [CHOICE_TRIGGER] = "trigger"};
    g_autoptr(Listing) runners_up = list_runners_up(why);
    g_autoptr(Listing) path = why->critical_path ? list_path(why, false) : NULL;
    json_t *root =
        json_pack("{sossso*}", "cause", take_text(say_cause(why)), "chosen", choices[why->choice],
                  "root", path ? NULL : describe_root(why->explanation));

    json_object_update_new(root, coverage_as_json(why->history->analysis));
    json_object_update_new(root, describe_explanation(why->explanation, !path));
    json_object_update_new(
        root, json_pack("{sososO*sOso}", "start_ns", json_of_number(why->time.start), "end_ns",
                        json_of_number(why->time.end), "critical_path", path ? path->rows : NULL,
                        "runners_up", runners_up->rows, "advice", json_of_text(say_advice(why))));
    return root;
}

static void add_line(GString *text, const char *before, char *line)
{
    g_autofree char *safe = escape_text(line);

    g_string_append_printf(text, "%s%s\n", before, safe);
    g_free(line);
}

/* The first thread's parts are all shown, so that they can be seen to add up. */
static void add_parts(GString *text, const Explanation *explanation, int depth, bool is_main,
                      int *side_lines)
{
    for (guint i = 0; i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];
        const bool is_on_main = is_main && i == 0;

        if (depth && !is_on_main && (part->is_rest || (*side_lines)++ >= MAX_SIDE_LINES))
            continue;
        g_autofree char *words = say_part(part);
        g_string_append_printf(text, "%12s  %*s", duration_cell(part->time).text, 2 * depth, "");
        add_line(text, "",
                 g_strdup_printf(
                     "%s%s%s%s", depth ? explanation->thread->identity.name : "", depth ? ": " : "",
                     words,
                     part->is_rest && i &&
                             ((const struct part *)explanation->parts->pdata[i - 1])->state ==
                                 part->state
                         ? ", otherwise"
                         : ""));
        if (part->next)
            add_parts(text, part->next, depth + 1, is_on_main, side_lines);
    }
}

char *why_as_text(const Why *why)
{
    GString *text = g_string_new(NULL);
    int side_lines = 0;

    add_line(text, "", say_cause(why));
    add_line(text, "\n", say_choice(why));
    if (why->critical_path) {
        g_autoptr(Listing) path = list_path(why, true);

        listing_add_as_text(path, text);
    } else {
        add_parts(text, why->explanation, 0, true, &side_lines);
    }
    if (why->runner_up_count) {
        g_autoptr(Listing) runners_up = list_runners_up(why);

        listing_add_as_text(runners_up, text);
    }
    coverage_add_as_text(why->history->analysis, text);
    if (say_advice(why))
        g_string_append_printf(text, "\n%s\n", say_advice(why));
    return g_string_free(text, false);
}
