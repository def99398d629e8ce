#include "reports/dump/event_choice.h"

#include "lib/error.h"
#include "lib/log.h"
#include "lib/nearest.h"
#include "lib/sort.h"
#include "reports/escape.h"
#include "reports/filter.h"

#define CALL_GROUP "syscalls"

enum {
    MAX_SEEN_NAMES = 1 << 16
};

struct pattern {
    char *text;
    bool has_matched;
};

struct event_choice {
    GArray *patterns;
    GHashTable *seen_names;
};

static void clear_pattern(void *pattern)
{
    g_free(((struct pattern *)pattern)->text);
}

EventChoice *event_choice_new(void)
{
    EventChoice *choice = g_new(EventChoice, 1);

    choice->patterns = g_array_new(false, false, sizeof(struct pattern));
    choice->seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(choice->patterns, clear_pattern);
    return choice;
}

void event_choice_free(EventChoice *choice)
{
    g_array_unref(choice->patterns);
    g_hash_table_unref(choice->seen_names);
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

static bool call_matches(const char *pattern, const char *group, const char *name)
{
    g_autofree char *prefixed = g_strconcat("sys_", name, NULL);

    return pattern_matches(pattern, group, name) || strcmp(pattern, prefixed) == 0;
}

/* "FILE:FUNCTION", perhaps with arguments. */
static bool probe_matches(const char *pattern, const char *group G_GNUC_UNUSED, const char *name)
{
    g_autofree char *place = g_strndup(pattern, strcspn(pattern, " "));
    const char *colon = strchr(place, ':');

    return glob_matches(place, name) || (colon && glob_matches(colon + 1, name));
}

static bool has_match(EventChoice *choice, const char *group, const char *name,
                      bool (*matches)(const char *pattern, const char *group, const char *name))
{
    bool is_wanted = false;

    for (guint i = 0; i < choice->patterns->len; i++) {
        struct pattern *pattern = &g_array_index(choice->patterns, struct pattern, i);

        if (matches(pattern->text, group, name))
            is_wanted = pattern->has_matched = true;
    }
    if (!g_hash_table_contains(choice->seen_names, name) &&
        g_hash_table_size(choice->seen_names) < MAX_SEEN_NAMES)
        g_hash_table_add(choice->seen_names, g_strdup(name));
    return is_wanted;
}

bool event_choice_has(EventChoice *choice, const char *group, const char *name)
{
    return event_choice_is_empty(choice) || has_match(choice, group, name, pattern_matches);
}

bool event_choice_has_call(EventChoice *choice, const char *name)
{
    return has_match(choice, CALL_GROUP, name, call_matches);
}

bool event_choice_has_probe(EventChoice *choice, const char *function)
{
    return has_match(choice, "", function, probe_matches);
}

bool event_choice_may_have_call(const EventChoice *choice, const char *name)
{
    for (guint i = 0; i < choice->patterns->len; i++)
        if (call_matches(g_array_index(choice->patterns, struct pattern, i).text, CALL_GROUP, name))
            return true;
    return false;
}

static void add_name(void *name, void *value G_GNUC_UNUSED, void *names)
{
    g_ptr_array_add(names, name);
}

void event_choice_report(const EventChoice *choice)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_hash_table_foreach(choice->seen_names, add_name, names);
    g_ptr_array_sort(names, compare_strings);
    for (guint i = 0; i < choice->patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(choice->patterns, struct pattern, i);
        const char *separator = strpbrk(pattern->text, "/:");

        if (pattern->has_matched)
            continue;
        g_autofree char *hint = suggest_name(separator ? separator + 1 : pattern->text, names,
                                             "probesctl summary lists what the trace has");
        g_autofree char *safe_hint = escape_text(hint);
        log_message("no event matches \"%s\"%s", pattern->text, safe_hint);
    }
}
