#include "reports/filter.h"

#include "config/units.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/log.h"
#include "lib/nearest.h"
#include "reports/escape.h"

#include <fnmatch.h>

struct pattern {
    char *text;
    bool has_matched;
};

static void clear_pattern(void *pattern)
{
    g_free(((struct pattern *)pattern)->text);
}

void filter_init(struct filter *filter)
{
    *filter = (struct filter){.patterns = g_array_new(false, false, sizeof(struct pattern)),
                              .pids = g_array_new(false, false, sizeof(int32_t)),
                              .to.time = NO_TIME};
    g_array_set_clear_func(filter->patterns, clear_pattern);
}

void filter_clear(struct filter *filter)
{
    g_array_unref(filter->patterns);
    g_array_unref(filter->pids);
    g_free(filter->cpus);
}

/* Gives one empty item for an empty list, for the caller to refuse. */
static GStrv split_list(const char *list)
{
    GStrv items = g_strsplit(*list ? list : " ", ",", -1);

    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

bool filter_add_events(struct filter *filter, const char *list, GError **error)
{
    g_auto(GStrv) items = split_list(list);

    for (char **item = items; *item; item++) {
        if (!**item)
            return fail(error, EINVAL, "\"%s\" lacks the name of an event", list);
        g_array_append_vals(filter->patterns, &(struct pattern){g_strdup(*item), false}, 1);
    }
    return true;
}

bool filter_add_pids(struct filter *filter, const char *list, GError **error)
{
    g_auto(GStrv) items = split_list(list);
    guint64 pid;

    for (char **item = items; *item; item++) {
        if (!g_ascii_string_to_unsigned(*item, 10, 0, INT32_MAX, &pid, NULL))
            return fail(error, EINVAL, "\"%s\" is not the id of a process or a thread", *item);
        g_array_append_vals(filter->pids, &(int32_t){(int32_t)pid}, 1);
    }
    return true;
}

bool filter_add_cpus(struct filter *filter, const char *list, GError **error)
{
    g_auto(GStrv) items = split_list(list);

    if (!filter->cpus)
        filter->cpus = g_new0(bool, MAX_CPUS);
    for (char **item = items; *item; item++) {
        char *rest = *item;
        const char *start = strsep(&rest, "-");
        guint64 first;
        guint64 last;

        if (!g_ascii_string_to_unsigned(start, 10, 0, MAX_CPUS - 1, &first, NULL) ||
            !g_ascii_string_to_unsigned(rest ? rest : start, 10, first, MAX_CPUS - 1, &last, NULL))
            return fail(error, EINVAL, "\"%s\" is not a list of CPUs, such as 0-3,8", list);
        memset(filter->cpus + first, true, (size_t)(last - first + 1));
    }
    return true;
}

/* A double would lose the last digits of a time that was copied from a dump. */
static bool parse_seconds(const char *text, uint64_t *time)
{
    uint64_t place = NS_PER_SECOND;
    char *rest;

    if (!g_ascii_isdigit(*text))
        return false;
    const uint64_t seconds = g_ascii_strtoull(text, &rest, 10);
    *time = seconds * NS_PER_SECOND;
    if (*rest == '.')
        while (g_ascii_isdigit(*++rest))
            *time += (uint64_t)(*rest - '0') * (place /= 10);
    rest += *rest == 's' || *rest == ':';
    return !*rest && seconds < INT64_MAX / NS_PER_SECOND;
}

bool filter_parse_time(const char *text, struct time_limit *limit, GError **error)
{
    gint64 length;

    limit->is_relative = *text == '+';
    if (parse_seconds(text + limit->is_relative, &limit->time))
        return true;
    if (!limit->is_relative || !parse_duration(text + 1, 1, &length, NULL))
        return fail(error, EINVAL,
                    "\"%s\" is not a time: give seconds as a dump shows them, such as 1234.5, or "
                    "a distance from the start, such as +20ms",
                    text);
    limit->time = (uint64_t)length;
    return true;
}

static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool pattern_matches(const char *pattern, const char *group, const char *name)
{
    const size_t split = strcspn(pattern, "/:");

    if (matches(pattern, name) || matches(pattern, group))
        return true;
    if (!pattern[split])
        return false;
    g_autofree char *group_glob = g_strndup(pattern, split);
    const char *name_glob = pattern + split + 1;
    /* Some forms do not record the group, which leaves only the name to go by. */
    return matches(name_glob, name) &&
           (matches(group_glob, group) || (!*group && strcmp(name_glob, "*") != 0));
}

bool filter_wants_name(struct filter *filter, const char *group, const char *name)
{
    bool is_wanted = !filter->patterns->len;

    for (guint i = 0; i < filter->patterns->len; i++) {
        struct pattern *pattern = &g_array_index(filter->patterns, struct pattern, i);

        if (pattern_matches(pattern->text, group, name))
            is_wanted = pattern->has_matched = true;
    }
    return is_wanted;
}

void filter_report(const struct filter *filter, const GPtrArray *seen_names)
{
    for (guint i = 0; i < filter->patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(filter->patterns, struct pattern, i);
        const char *separator = strpbrk(pattern->text, "/:");

        if (pattern->has_matched)
            continue;
        g_autofree char *hint = suggest_name(separator ? separator + 1 : pattern->text, seen_names,
                                             "probesctl summary lists what the trace has");
        g_autofree char *safe_hint = escape_text(hint);
        log_message("no event matches \"%s\"%s", pattern->text, safe_hint);
    }
}

bool filter_names_thread(const struct filter *filter, const struct thread *thread)
{
    for (guint i = 0; i < filter->pids->len; i++) {
        const int32_t pid = g_array_index(filter->pids, int32_t, i);

        if (pid == thread->identity.id || (pid && pid == thread->identity.process))
            return true;
    }
    return false;
}
