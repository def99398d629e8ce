#include "tracefs/journal.h"

#include "tracefs/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL_DIRECTORY "/run/probesd"
#define JOURNAL_PREFIX "undo."

char *instance_path(const char *name)
{
    return *name ? g_strconcat("instances/", name, NULL) : g_strdup(".");
}

static char *journal_path(const char *instance_name)
{
    return g_strconcat(JOURNAL_DIRECTORY "/" JOURNAL_PREFIX, instance_name, NULL);
}

static char *between(const char *text, const char *opening, const char *closing)
{
    const char *start = strstr(text, opening);

    return start ? g_strndup(start + strlen(opening), strcspn(start + strlen(opening), closing))
                 : NULL;
}

/* What to write so that a control file reads as `shown` again. */
static char *value_behind(const char *file, char *shown)
{
    g_strchomp(shown);
    if (strcmp(file, "trace_clock") == 0 && strchr(shown, '['))
        return between(shown, "[", "]");
    if (strstr(shown, "(expanded: "))
        return between(shown, "(expanded: ", ")");
    if (g_str_has_suffix(file, "/filter") && strcmp(shown, "none") == 0)
        return g_strdup("0");
    if (g_str_has_suffix(file, "/enable"))
        return g_strndup(shown, 1);
    /* The comments that stand for an empty list. */
    return g_strdup(shown[0] == '#' || strcmp(shown, "no pid") == 0 ? "" : shown);
}

static bool is_trigger(const char *file)
{
    return g_str_has_suffix(file, "/trigger");
}

static bool append_line(const char *instance_name, const char *file, const char *undo,
                        GError **error)
{
    g_autofree char *path = journal_path(instance_name);
    g_autofree char *escaped = g_strescape(undo, NULL);
    FILE *journal =
        mkdir(JOURNAL_DIRECTORY, 0755) == 0 || errno == EEXIST ? fopen(path, "ae") : NULL;

    if (journal)
        fprintf(journal, "%s %s\n", file, escaped);
    return (journal && fclose(journal) == 0) ||
           failure(error, EIO, "cannot note in %s how to put tracefs back: %s", path,
                   g_strerror(errno));
}

bool journal_note(const char *instance_name, int directory, const char *file, const char *value,
                  bool *is_needed, GError **error)
{
    g_autofree char *shown = file_read(directory, file);

    if (!shown)
        return failure(error, EIO, "cannot read %s in tracefs: %s", file, g_strerror(errno));
    /* A buffer that is still tiny shows the size that it will grow to. */
    const bool is_pending = strstr(shown, "(expanded: ") != NULL;
    g_autofree char *undo =
        is_trigger(file) ? g_strconcat("!", value, NULL) : value_behind(file, shown);
    *is_needed = is_pending || strcmp(undo, value) != 0;
    return !*is_needed || append_line(instance_name, file, undo, error);
}

bool journal_undo(const char *instance_name, int directory)
{
    g_autofree char *path = journal_path(instance_name);
    g_auto(GStrv) lines = file_read_lines(AT_FDCWD, path);

    for (guint i = g_strv_length(lines); i-- > 0;) {
        char *escaped = lines[i];
        const char *file = strsep(&escaped, " ");
        g_autofree char *value = escaped ? g_strcompress(escaped) : NULL;

        if (value)
            (is_trigger(file) ? file_append : file_write)(directory, file, value);
    }
    return unlink(path) == 0;
}

GPtrArray *journal_list(void)
{
    g_autoptr(GPtrArray) files = directory_list(AT_FDCWD, JOURNAL_DIRECTORY);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < files->len; i++)
        if (g_str_has_prefix(files->pdata[i], JOURNAL_PREFIX))
            g_ptr_array_add(names,
                            g_strdup((const char *)files->pdata[i] + strlen(JOURNAL_PREFIX)));
    return names;
}
