#include "tracefs/journal.h"

#include "lib/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL_DIRECTORY "/run/probesd"
#define JOURNAL_PREFIX "undo."
#define RESET_LATER "; run probesd --reset later"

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
           fail(error, EIO, "cannot note in %s how to put tracefs back: %s", path,
                g_strerror(errno));
}

bool journal_note(const char *instance_name, int directory, const char *file, const char *value,
                  bool *is_needed, GError **error)
{
    g_autofree char *shown = file_read(directory, file);

    if (!shown)
        return fail(error, EIO, "cannot read %s in tracefs: %s", file, g_strerror(errno));
    /* A buffer that is still tiny shows the size that it will grow to. */
    const bool is_pending = strstr(shown, "(expanded: ") != NULL;
    g_autofree char *undo =
        is_trigger(file) ? g_strconcat("!", value, NULL) : value_behind(file, shown);
    *is_needed = is_pending || strcmp(undo, value) != 0;
    return !*is_needed || append_line(instance_name, file, undo, error);
}

/* Returns an errno if trying again later could help. */
static int put_back(int directory, const char *file, const char *value)
{
    if ((is_trigger(file) ? file_append : file_write)(directory, file, value))
        return 0;
    const int cause = errno;
    g_autofree char *shown = file_read(directory, file);
    g_autofree char *present = shown ? value_behind(file, shown) : NULL;

    /* The change may never have been made, or what it named may be gone. */
    return g_strcmp0(present, value) == 0 || cause == ENOENT || cause == ENODEV || cause == EINVAL
               ? 0
               : cause;
}

bool journal_undo(const char *instance_name, int directory, GError **error)
{
    g_autofree char *path = journal_path(instance_name);
    g_autofree char *text = file_read(AT_FDCWD, path);
    bool ok = true;

    if (!text)
        return errno == ENOENT ||
               fail(error, EIO, "cannot read %s: %s" RESET_LATER, path, g_strerror(errno));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        char *escaped = lines[i];
        const char *file = strsep(&escaped, " ");
        g_autofree char *value = escaped ? g_strcompress(escaped) : NULL;
        const int cause = value ? put_back(directory, file, value) : 0;

        if (cause && ok)
            ok = fail(error, EIO, "cannot put back %s in tracefs: %s" RESET_LATER, file,
                      g_strerror(cause));
    }
    if (ok)
        journal_discard(instance_name);
    return ok;
}

void journal_discard(const char *instance_name)
{
    g_autofree char *path = journal_path(instance_name);

    unlink(path);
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
