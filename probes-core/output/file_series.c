#include "output/file_series.h"

#include "base/error.h"
#include "base/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXTENSION ".pftrace"

enum {
    MOST_GROUPS = 256
};

struct file_series {
    int directory;
    char *stem;
    uid_t uid;
    gid_t gid;
    unsigned number;
    GQueue names;
    char *unfinished;
};

struct identity {
    int group_count;
    gid_t groups[MOST_GROUPS];
};

/* The C library would change the groups of every thread; the system call changes only this one's.
 */
static void take_identity(const struct file_series *series, struct identity *own)
{
    own->group_count = series->uid == geteuid() ? -1 : getgroups(MOST_GROUPS, own->groups);
    if (own->group_count >= 0)
        syscall(SYS_setgroups, 0, NULL);
    setfsgid(series->gid);
    setfsuid(series->uid);
}

static void restore_identity(const struct identity *own)
{
    const int cause = errno;

    setfsuid(geteuid());
    setfsgid(getegid());
    if (own->group_count >= 0)
        syscall(SYS_setgroups, own->group_count, own->groups);
    errno = cause;
}

struct file_series *file_series_new(int directory, const char *name, uid_t uid, gid_t gid,
                                    GError **error)
{
    const int copy = strchr(name, '/') ? -1 : fcntl(directory, F_DUPFD_CLOEXEC, 0);

    if (copy < 0) {
        fail(error, STATUS_BAD_USAGE,
             "a session that writes several files needs a file name in a directory for -o");
        return NULL;
    }
    struct file_series *series = g_new(struct file_series, 1);
    *series = (struct file_series){
        .directory = copy,
        .uid = uid,
        .gid = gid,
        .stem = g_strndup(name, strlen(name) -
                                    (g_str_has_suffix(name, EXTENSION) ? strlen(EXTENSION) : 0))};
    return series;
}

void file_series_free(struct file_series *series)
{
    if (series->unfinished)
        file_series_finish(series, false, NULL);
    close(series->directory);
    g_queue_clear_full(&series->names, g_free);
    g_free(series->stem);
    g_free(series);
}

static int create(const struct file_series *series, const char *name)
{
    const int fd = openat(series->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0 && series->uid == geteuid())
        give_to_sudo_user(fd);
    return fd;
}

/* Takes the next free name by making the file. */
static int create_next(struct file_series *series)
{
    for (;;) {
        g_autofree char *name =
            g_strdup_printf("%s-%04u" EXTENSION, series->stem, ++series->number);
        const int fd = create(series, name);

        if (fd >= 0)
            g_queue_push_tail(&series->names, g_steal_pointer(&name));
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static bool refuse(const struct file_series *series, GError **error)
{
    return fail(error, STATUS_FAILED, "cannot make another %s-NNNN" EXTENSION ": %s", series->stem,
                g_strerror(errno));
}

int file_series_add(struct file_series *series, bool is_unfinished, GError **error)
{
    g_autofree char *hidden = g_strdup_printf(".probesd-%08x%08x", g_random_int(), g_random_int());
    struct identity own;

    take_identity(series, &own);
    const int fd = is_unfinished ? create(series, hidden) : create_next(series);
    restore_identity(&own);
    if (fd < 0)
        refuse(series, error);
    else if (is_unfinished)
        series->unfinished = g_steal_pointer(&hidden);
    return fd;
}

/* Where a filesystem cannot promise not to replace, a look beforehand has to do. */
static bool publish(struct file_series *series, const char *hidden)
{
    for (;;) {
        g_autofree char *name =
            g_strdup_printf("%s-%04u" EXTENSION, series->stem, ++series->number);

        if (faccessat(series->directory, name, F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) == 0)
            continue;
        if (renameat2(series->directory, hidden, series->directory, name, RENAME_NOREPLACE) == 0 ||
            (errno == EINVAL &&
             renameat(series->directory, hidden, series->directory, name) == 0)) {
            g_queue_push_tail(&series->names, g_steal_pointer(&name));
            return true;
        }
        if (errno != EEXIST)
            return false;
    }
}

bool file_series_finish(struct file_series *series, bool is_wanted, GError **error)
{
    g_autofree char *hidden = g_steal_pointer(&series->unfinished);
    struct identity own;

    take_identity(series, &own);
    const bool is_published = is_wanted && (publish(series, hidden) || refuse(series, error));
    if (!is_published)
        unlinkat(series->directory, hidden, 0);
    restore_identity(&own);
    return is_published;
}

const char *file_series_last_name(const struct file_series *series)
{
    return series->names.tail ? series->names.tail->data : "";
}

void file_series_trim(struct file_series *series, uint64_t most_bytes)
{
    const GList *newest_unwanted = series->names.tail;
    struct identity own;
    struct stat status;

    take_identity(series, &own);
    for (uint64_t total = 0; newest_unwanted; newest_unwanted = newest_unwanted->prev) {
        if (fstatat(series->directory, newest_unwanted->data, &status, AT_SYMLINK_NOFOLLOW) == 0)
            total += (uint64_t)status.st_size;
        if (total > most_bytes && newest_unwanted->next)
            break;
    }
    for (bool is_done = !newest_unwanted; !is_done;) {
        is_done = series->names.head == newest_unwanted;
        g_autofree char *name = g_queue_pop_head(&series->names);
        unlinkat(series->directory, name, 0);
    }
    restore_identity(&own);
}
