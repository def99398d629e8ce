#include "tracefs/journal.h"

#include "lib/cpus.h"
#include "lib/files.h"
#include "tracefs/control_file.h"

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

static bool note_value(const char *instance_name, int directory, const char *file, GError **error)
{
    g_autofree char *shown = file_read(directory, file);

    if (!shown)
        return fail(error, EIO, "cannot read %s in tracefs: %s", file, g_strerror(errno));
    g_autofree char *value = control_file_value(file, shown);
    return append_line(instance_name, file, value, error);
}

/* Where the CPUs' sizes differ, the instance's file reads "X". */
static bool note_sizes(const char *instance_name, int directory, GError **error)
{
    g_autofree char *shown = file_read(directory, "buffer_size_kb");
    g_autoptr(GArray) cpus = cpus_with_buffers(directory);

    if (!shown || *shown != 'X')
        return note_value(instance_name, directory, "buffer_size_kb", error);
    if (!cpus->len)
        return fail(error, EIO, "cannot list per_cpu in tracefs: %s", g_strerror(errno));
    for (guint i = 0; i < cpus->len; i++) {
        g_autofree char *file =
            g_strdup_printf("per_cpu/cpu%d/buffer_size_kb", g_array_index(cpus, int, i));

        if (!note_value(instance_name, directory, file, error))
            return false;
    }
    return true;
}

static bool reads_as(int directory, const char *file, const char *value)
{
    g_autofree char *shown = file_read(directory, file);
    /* A buffer that is still tiny shows the size that it will grow to. */
    g_autofree char *present =
        shown && !strstr(shown, "(expanded: ") ? control_file_value(file, shown) : NULL;

    return g_strcmp0(present, value) == 0;
}

bool journal_note(const char *instance_name, int directory, const char *file, const char *value,
                  bool *is_needed, GError **error)
{
    *is_needed = !reads_as(directory, file, value);
    if (!*is_needed)
        return true;
    if (strcmp(file, "buffer_size_kb") == 0)
        return note_sizes(instance_name, directory, error);
    /* Another size of page rounds the buffers' sizes anew. */
    return (strcmp(file, "buffer_subbuf_size_kb") != 0 ||
            note_sizes(instance_name, directory, error)) &&
           note_value(instance_name, directory, file, error);
}

/* Returns 0 or an errno. */
static int put_back(int directory, const char *file, const char *value)
{
    if (control_file_write(directory, file, value))
        return 0;
    const int cause = errno;

    /* The change may never have been made, or the file may have gone with its module. */
    return reads_as(directory, file, value) || (!file_exists(directory, file) && errno == ENOENT)
               ? 0
               : cause;
}

/* Takes the file's name off the front of `line`, and returns the value. */
static char *split_line(char *line)
{
    char *escaped = line;

    strsep(&escaped, " ");
    return g_strcompress(escaped ? escaped : "");
}

bool journal_undo(const char *instance_name, int directory, GError **error)
{
    g_autofree char *path = journal_path(instance_name);
    g_autofree char *text = file_read(AT_FDCWD, path);

    if (!text)
        return errno == ENOENT ||
               fail(error, EIO, "cannot read %s: %s" RESET_LATER, path, g_strerror(errno));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) problems = g_string_new(NULL);
    g_autoptr(GString) remaining = g_string_new(NULL);

    /* What follows the last newline was cut short before its change was made. */
    for (guint i = MAX(g_strv_length(lines), 1) - 1; i-- > 0;) {
        g_autofree char *file = g_strdup(lines[i]);
        g_autofree char *value = split_line(file);
        const int cause = put_back(directory, file, value);

        if (cause)
            g_string_append_printf(problems, "%scannot put back \"%.200s\" in %s of tracefs: %s",
                                   problems->len ? "; " : "", value, file, g_strerror(cause));
        /* A value that the kernel no longer accepts would be tried for ever, over later ones. */
        if (cause && cause != EINVAL)
            g_string_prepend(g_string_prepend_c(remaining, '\n'), lines[i]);
    }
    if (remaining->len)
        g_file_set_contents(path, remaining->str, -1, NULL);
    else
        journal_discard(instance_name);
    return !problems->len ||
           fail(error, EIO, "%s%s", problems->str, remaining->len ? RESET_LATER : "");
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
