#include "reports/dump/event_choice.h"

#include "lib/error.h"
#include "lib/log.h"
#include "lib/nearest.h"
#include "reports/escape.h"
#include "reports/filter.h"

struct pattern {
    char *text;
    bool has_matched;
};

struct event_choice {
    GArray *patterns;
    GPtrArray *seen_names;
};

static void clear_pattern(void *pattern)
{
    g_free(((struct pattern *)pattern)->text);
}

EventChoice *event_choice_new(void)
{
    EventChoice *choice = g_new(EventChoice, 1);

    choice->patterns = g_array_new(false, false, sizeof(struct pattern));
    choice->seen_names = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(choice->patterns, clear_pattern);
    return choice;
}

void event_choice_free(EventChoice *choice)
{
    g_array_unref(choice->patterns);
    g_ptr_array_unref(choice->seen_names);
    g_free(choice);
}

bool event_choice_add(EventChoice *choice, const char *list, GError **error)
{
    g_auto(GStrv) items = filter_split_list(list);

    for (char **item = items; *item; item++) {
        if (!**item)
            return fail(error, EINVAL, "\"%s\" lacks the name of an event", list);
        g_array_append_vals(choice->patterns, &(struct pattern){g_strdup(*item), false}, 1);
    }
    return true;
}

bool event_choice_is_empty(const EventChoice *choice)
{
    return !choice->patterns->len;
}

static bool pattern_matches(const char *pattern, const char *group, const char *name)
{
    const size_t split = strcspn(pattern, "/:");

    if (glob_matches(pattern, name) || glob_matches(pattern, group))
        return true;
    if (!pattern[split])
        return false;
    g_autofree char *group_glob = g_strndup(pattern, split);
    const char *name_glob = pattern + split + 1;
    /* Some forms do not record the group, which leaves only the name to go by. */
    return glob_matches(name_glob, name) &&
           (glob_matches(group_glob, group) || (!*group && strcmp(name_glob, "*") != 0));
}

bool event_choice_has(EventChoice *choice, const char *group, const char *name)
{
    bool is_wanted = false;

    if (event_choice_is_empty(choice))
        return true;
    for (guint i = 0; i < choice->patterns->len; i++) {
        struct pattern *pattern = &g_array_index(choice->patterns, struct pattern, i);

        if (pattern_matches(pattern->text, group, name))
            is_wanted = pattern->has_matched = true;
    }
    g_ptr_array_add(choice->seen_names, g_strdup(name));
    return is_wanted;
}

void event_choice_report(const EventChoice *choice)
{
    for (guint i = 0; i < choice->patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(choice->patterns, struct pattern, i);
        const char *separator = strpbrk(pattern->text, "/:");

        if (pattern->has_matched)
            continue;
        g_autofree char *hint =
            suggest_name(separator ? separator + 1 : pattern->text, choice->seen_names,
                         "probesctl summary lists what the trace has");
        g_autofree char *safe_hint = escape_text(hint);
        log_message("no event matches \"%s\"%s", pattern->text, safe_hint);
    }
}
