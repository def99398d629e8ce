#include "output/file_series.h"

#include "lib/error.h"
#include "output/file_draft.h"

#include <unistd.h>

struct numbered_file {
    unsigned number;
    ino_t inode; /* somebody may put another file under the name */
};

struct file_series {
    const struct directory *directory;
    char *stem;
    GArray *files; /* oldest first */
    unsigned last_number;
    char *last_name;
    struct file_draft *unfinished;
};

struct file_series *file_series_new(const struct directory *directory, const char *name)
{
    struct file_series *series = g_new(struct file_series, 1);

    *series =
        (struct file_series){.directory = directory,
                             .stem = trace_name_stem(name),
                             .files = g_array_new(false, false, sizeof(struct numbered_file))};
    return series;
}

void file_series_free(struct file_series *series)
{
    g_clear_pointer(&series->unfinished, file_draft_free);
    g_array_unref(series->files);
    g_free(series->last_name);
    g_free(series->stem);
    g_free(series);
}

static char *name_of(const struct file_series *series, unsigned number)
{
    return g_strdup_printf("%s-%04u" TRACE_EXTENSION, series->stem, number);
}

static bool refuse(const struct file_series *series, GError **error)
{
    const int cause = errno;

    fail(error, EIO, "cannot make another %s-NNNN" TRACE_EXTENSION ": %s", series->stem,
         g_strerror(cause));
    errno = cause;
    return false;
}

static bool publish(struct file_series *series)
{
    for (;;) {
        const struct numbered_file file = {++series->last_number,
                                           file_draft_inode(series->unfinished)};
        g_autofree char *name = name_of(series, file.number);

        if (file_draft_publish(series->unfinished, name, false)) {
            g_array_append_val(series->files, file);
            g_free(series->last_name);
            series->last_name = g_steal_pointer(&name);
            return true;
        }
        if (errno != EEXIST)
            return false;
    }
}

bool file_series_finish(struct file_series *series, bool is_wanted, GError **error)
{
    const bool is_published = is_wanted && (publish(series) || refuse(series, error));

    g_clear_pointer(&series->unfinished, file_draft_free);
    return is_published;
}

int file_series_add(struct file_series *series, bool is_unfinished, GError **error)
{
    int fd;

    series->unfinished = file_draft_new(series->directory, &fd);
    if (!series->unfinished) {
        refuse(series, error);
    } else if (!is_unfinished && !file_series_finish(series, true, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

const char *file_series_last_name(const struct file_series *series)
{
    return series->last_name ? series->last_name : "";
}

static void remove_oldest(struct file_series *series, guint count)
{
    for (guint i = 0; i < count; i++) {
        const struct numbered_file *file = &g_array_index(series->files, struct numbered_file, i);
        g_autofree char *name = name_of(series, file->number);

        if (directory_has_file(series->directory, name, file->inode, NULL))
            unlinkat(series->directory->fd, name, 0);
    }
    g_array_remove_range(series->files, 0, count);
}

uint64_t file_series_trim(struct file_series *series, uint64_t max_bytes)
{
    g_auto(DirectoryRights) rights = directory_take_rights(series->directory);
    guint surplus = series->files->len;
    uint64_t total = 0;

    for (; surplus > 0; surplus--) {
        const struct numbered_file *file =
            &g_array_index(series->files, struct numbered_file, surplus - 1);
        g_autofree char *name = name_of(series, file->number);
        off_t size = 0;

        directory_has_file(series->directory, name, file->inode, &size);
        if (total + (uint64_t)size > max_bytes && surplus < series->files->len)
            break;
        total += (uint64_t)size;
    }
    remove_oldest(series, surplus);
    return total;
}

void file_series_withdraw(struct file_series *series)
{
    g_auto(DirectoryRights) rights = directory_take_rights(series->directory);

    remove_oldest(series, series->files->len);
    g_clear_pointer(&series->last_name, g_free);
}
