#include "tracefs/catalog.h"

#include "lib/files.h"
#include "tracefs/claim.h"

#include <fnmatch.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Cuts up `list`, which may be NULL. */
static GPtrArray *split_names(char *list)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *line; (line = strsep(&list, "\n"));)
        if (*line)
            g_ptr_array_add(names, g_strdelimit(g_strdup(line), ":", '/'));
    return names;
}

GPtrArray *catalog_of_kernel(int tracefs, GError **error)
{
    g_autofree char *list = file_read(tracefs, "available_events");

    if (!list && errno != ENOENT) {
        fail(error, EIO, "cannot read available_events in tracefs: %s", g_strerror(errno));
        return NULL;
    }
    GPtrArray *names = split_names(list);
    /* Another session could not remove its probes while a glob of ours had them enabled. */
    for (guint i = names->len; i-- > 0;)
        if (claim_has_prefix(names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    /* These need no enabling, so the kernel does not list them. */
    g_ptr_array_add(names, g_strdup("ftrace/print"));
    g_ptr_array_add(names, g_strdup("ftrace/bprint"));
    g_ptr_array_add(names, g_strdup("ftrace/bputs"));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* An event that only has a trigger is in set_event too, and its switch reads "0*". */
static bool is_switched_on(int directory, const char *event)
{
    g_autofree char *path = g_strconcat("events/", event, "/enable", NULL);
    g_autofree char *state = file_read(directory, path);

    return state && *state == '1';
}

GPtrArray *catalog_of_enabled(int directory)
{
    g_autofree char *list = file_read(directory, "set_event");
    GPtrArray *names = split_names(list);

    for (guint i = names->len; i-- > 0;)
        if (!is_switched_on(directory, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    return names;
}

GPtrArray *catalog_of_snapshot(int directory)
{
    g_autoptr(GPtrArray) groups = directory_list(directory, "events");
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < groups->len; i++) {
        g_autofree char *group = g_strconcat("events/", groups->pdata[i], NULL);
        g_autoptr(GPtrArray) events = directory_list(directory, group);

        for (guint j = 0; j < events->len; j++) {
            g_autofree char *format = g_strconcat(group, "/", events->pdata[j], "/format", NULL);

            if (file_exists(directory, format))
                g_ptr_array_add(names, g_strconcat(groups->pdata[i], "/", events->pdata[j], NULL));
        }
    }
    return names;
}

static void add_matches(GPtrArray *matches, const GPtrArray *catalog, const char *glob)
{
    /* The ftrace group can take over the top-level buffer, so a wildcard does not reach it. */
    const bool reaches_ftrace =
        g_str_has_prefix(glob, "ftrace/") || !strpbrk(strchr(glob, '/'), "*?[");

    for (guint i = 0; i < catalog->len; i++)
        if (fnmatch(glob, catalog->pdata[i], FNM_PATHNAME) == 0 &&
            (reaches_ftrace || !g_str_has_prefix(catalog->pdata[i], "ftrace/")))
            g_ptr_array_add(matches, catalog->pdata[i]);
}

GPtrArray *catalog_match(const GPtrArray *catalog, const char *pattern)
{
    g_autofree char *glob = g_strdelimit(g_strstrip(g_strdup(pattern)), ":", '/');
    g_autofree char *as_group = g_strconcat(glob, "/*", NULL);
    g_autofree char *as_event = g_strconcat("*/", glob, NULL);
    GPtrArray *matches = g_ptr_array_new();

    add_matches(matches, catalog, strchr(glob, '/') ? glob : as_event);
    if (matches->len == 0 && !strchr(glob, '/'))
        add_matches(matches, catalog, as_group);
    return matches;
}
