#include "reports/filter.h"

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/units.h"

#include <fnmatch.h>

enum {
    COMM_LENGTH = 15
};

void filter_init(struct filter *filter)
{
    *filter = (struct filter){.pids = g_array_new(false, false, sizeof(int32_t)),
                              .comms = g_ptr_array_new_with_free_func(g_free),
                              .to.time = NO_TIME};
}

void filter_clear(struct filter *filter)
{
    g_array_unref(filter->pids);
    g_ptr_array_unref(filter->comms);
    g_free(filter->cpus);
}

GStrv filter_split_list(const char *list)
{
    GStrv items = g_strsplit(*list ? list : " ", ",", -1);

    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

bool filter_add_comms(struct filter *filter, const char *list, GError **error)
{
    g_auto(GStrv) items = filter_split_list(list);

    for (char **item = items; *item; item++) {
        if (!**item)
            return fail(error, EINVAL, "\"%s\" lacks the name of a thread", list);
        g_ptr_array_add(filter->comms, g_strdup(*item));
    }
    /* A name may have a comma in it. */
    if (items[1])
        g_ptr_array_add(filter->comms, g_strdup(list));
    return true;
}

bool filter_add_pids(struct filter *filter, const char *list, GError **error)
{
    g_auto(GStrv) items = filter_split_list(list);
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
    g_auto(GStrv) items = filter_split_list(list);
    g_autofree char *closed_up = g_strjoinv(",", items);
    g_autoptr(GArray) cpus = cpus_parse(closed_up);

    if (!cpus || !cpus->len)
        return fail(error, EINVAL, "\"%s\" is not a list of CPUs, such as 0-3,8", list);
    if (!filter->cpus)
        filter->cpus = g_new0(bool, MAX_CPUS);
    for (guint i = 0; i < cpus->len; i++)
        filter->cpus[g_array_index(cpus, int, i)] = true;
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
    rest += strspn(rest, " ");
    /* As in "+0ms", since a duration cannot be 0. */
    if (!*time)
        rest += *rest && strchr("mun", *rest) && rest[1] == 's';
    rest += *rest == 's' || *rest == ':';
    return !*rest && seconds < INT64_MAX / NS_PER_SECOND;
}

bool filter_parse_time(const char *given, struct time_limit *limit, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(given));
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

static uint64_t resolve(struct time_limit limit, const struct trace_facts *facts)
{
    return limit.time + (limit.is_relative && facts->first_time != NO_TIME ? facts->first_time : 0);
}

uint64_t filter_from(const struct filter *filter, const struct trace_facts *facts)
{
    return resolve(filter->from, facts);
}

uint64_t filter_to(const struct filter *filter, const struct trace_facts *facts)
{
    return resolve(filter->to, facts);
}

bool glob_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

/* The commands print a thread as NAME-ID. */
static bool is_label_of(const char *wanted, const char *name, int32_t id)
{
    const size_t length = strlen(name);

    return strncmp(wanted, name, length) == 0 && wanted[length] == '-' &&
           g_ascii_string_to_signed(wanted + length + 1, 10, id, id, NULL, NULL);
}

static bool comm_matches(const char *wanted, const char *name, int32_t id)
{
    return glob_matches(wanted, name) || is_label_of(wanted, name, id) ||
           (strlen(name) == COMM_LENGTH && strncmp(wanted, name, COMM_LENGTH) == 0);
}

bool filter_wants_thread(const struct filter *filter, int32_t id, int32_t process, const char *name)
{
    for (guint i = 0; i < filter->pids->len; i++) {
        const int32_t pid = g_array_index(filter->pids, int32_t, i);

        if (pid == id || (pid && pid == process))
            return true;
    }
    for (guint i = 0; name && *name && i < filter->comms->len; i++)
        if (comm_matches(filter->comms->pdata[i], name, id))
            return true;
    return !filter_picks_threads(filter);
}
