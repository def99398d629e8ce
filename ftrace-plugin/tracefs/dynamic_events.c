#include "tracefs/dynamic_events.h"

#include "lib/files.h"

static const char *const list_files[] = {
    [KERNEL_PROBES] = "kprobe_events", [USER_PROBES] = "uprobe_events"};

bool probe_family_exists(int tracefs, enum probe_family family)
{
    return file_exists(tracefs, list_files[family]);
}

/* error_log has "[time] where: error: REASON", and then the command that it is about. */
static char *reason_for_refusal(int tracefs, const char *event, int cause)
{
    g_auto(GStrv) log = file_read_lines(tracefs, "error_log");

    for (guint i = g_strv_length(log); i-- > 1;) {
        const char *reason = strstr(log[i - 1], "error: ");

        if (reason && strstr(log[i], event))
            return g_strdup(reason + strlen("error: "));
    }
    return g_strdup(cause == ENOENT ? "no such function" : g_strerror(cause));
}

bool probe_add(int tracefs, enum probe_family family, const char *event, bool at_return,
               const char *definition, GError **error)
{
    /* The default allows so few calls at once that a function that sleeps would lose its returns.
     */
    const char *return_kind = family == KERNEL_PROBES ? "r1024" : "r";
    g_autofree char *command =
        g_strdup_printf("%s:%s %s\n", at_return ? return_kind : "p", event, definition);

    if (file_append(tracefs, list_files[family], command))
        return true;
    const int cause = errno;
    g_autofree char *reason = reason_for_refusal(tracefs, event, cause);
    return fail(error, cause == EPERM || cause == EACCES ? cause : EINVAL, "%s", reason);
}

bool probe_remove(int tracefs, enum probe_family family, const char *event)
{
    g_autofree char *command = g_strdup_printf("-:%s\n", event);

    return file_append(tracefs, list_files[family], command);
}

/* An event has a line for each of its places. */
static GPtrArray *events_of_lines(int tracefs, enum probe_family family)
{
    g_auto(GStrv) lines = file_read_lines(tracefs, list_files[family]);
    GPtrArray *events = g_ptr_array_new_with_free_func(g_free);

    for (char **line = lines; *line; line++) {
        const char *colon = strchr(*line, ':');

        if (colon)
            g_ptr_array_add(events, g_strndup(colon + 1, strcspn(colon + 1, " ")));
    }
    return events;
}

GPtrArray *probe_list(int tracefs, enum probe_family family)
{
    GPtrArray *events = events_of_lines(tracefs, family);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = events->len; i-- > 0;)
        if (!g_hash_table_add(seen, g_strdup(events->pdata[i])))
            g_ptr_array_remove_index(events, i);
    return events;
}

/* kprobe_profile has "name hits misses" with no group, in the order of kprobe_events. */
uint64_t kprobe_misses(int tracefs, const char *event)
{
    g_autoptr(GPtrArray) events = events_of_lines(tracefs, KERNEL_PROBES);
    g_auto(GStrv) profile = file_read_lines(tracefs, "kprobe_profile");
    guint index;

    if (!g_ptr_array_find_with_equal_func(events, event, g_str_equal, &index) ||
        events->len != g_strv_length(profile))
        return 0;
    const char *last_word = strrchr(profile[index], ' ');
    return last_word ? g_ascii_strtoull(last_word, NULL, 10) : 0;
}
