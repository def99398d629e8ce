#include "output/file_series.h"

#include "lib/error.h"
#include "lib/trust.h"
#include "output/file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXTENSION ".pftrace"

enum {
    MAX_GROUPS = 256
};

struct file_series {
    int directory;
    char *stem;
    uid_t uid;
    gid_t gid;
    uid_t owner; /* these two are -1 to leave a file to its maker */
    gid_t owning_group;
    /* Its files have the numbers after `removed` up to `newest`, but for those of strangers. */
    unsigned removed;
    unsigned newest;
    GHashTable *strangers;
    char *last_name;
    struct file_draft *unfinished;
};

struct identity {
    int group_count;
    gid_t groups[MAX_GROUPS];
};

/* The C library would change the groups of every thread; the system call changes only this one's.
 */
static void take_identity(const struct file_series *series, struct identity *own)
{
    own->group_count = series->uid == geteuid() ? -1 : getgroups(MAX_GROUPS, own->groups);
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
        fail(error, EINVAL,
             "a session that writes several files needs a file name in a directory for -o");
        return NULL;
    }
    struct file_series *series = g_new(struct file_series, 1);
    *series = (struct file_series){
        .directory = copy,
        .uid = uid,
        .gid = gid,
        .owner = (uid_t)-1,
        .owning_group = (gid_t)-1,
        .strangers = g_hash_table_new(NULL, NULL),
        .stem = g_strndup(name, strlen(name) -
                                    (g_str_has_suffix(name, EXTENSION) ? strlen(EXTENSION) : 0))};
    find_sudo_user(&series->owner, &series->owning_group);
    return series;
}

void file_series_give_to(struct file_series *series, uid_t owner, gid_t group)
{
    series->owner = owner;
    series->owning_group = group;
}

void file_series_free(struct file_series *series)
{
    if (series->unfinished)
        file_series_finish(series, false, NULL);
    close(series->directory);
    g_hash_table_unref(series->strangers);
    g_free(series->last_name);
    g_free(series->stem);
    g_free(series);
}

static char *name_of(const struct file_series *series, unsigned number)
{
    return g_strdup_printf("%s-%04u" EXTENSION, series->stem, number);
}

static bool is_own(const struct file_series *series, unsigned number)
{
    return !g_hash_table_contains(series->strangers, GUINT_TO_POINTER(number));
}

static bool refuse(const struct file_series *series, GError **error)
{
    return fail(error, EIO, "cannot make another %s-NNNN" EXTENSION ": %s", series->stem,
                g_strerror(errno));
}

static bool publish(struct file_series *series, struct file_draft *draft)
{
    for (unsigned number = series->newest + 1;; number++) {
        g_autofree char *name = name_of(series, number);

        if (is_own(series, number) && file_draft_publish(draft, name, false)) {
            series->newest = number;
            g_free(series->last_name);
            series->last_name = g_steal_pointer(&name);
            return true;
        }
        if (is_own(series, number) && errno != EEXIST)
            return false;
        g_hash_table_add(series->strangers, GUINT_TO_POINTER(number));
    }
}

static bool conclude(struct file_series *series, struct file_draft *draft, bool is_wanted,
                     GError **error)
{
    struct identity own;

    take_identity(series, &own);
    const bool is_published = is_wanted && (publish(series, draft) || refuse(series, error));
    file_draft_free(draft);
    restore_identity(&own);
    return is_published;
}

int file_series_add(struct file_series *series, bool is_unfinished, GError **error)
{
    struct identity own;
    int fd;

    take_identity(series, &own);
    struct file_draft *draft = file_draft_new(series->directory, &fd);
    restore_identity(&own);
    if (!draft) {
        refuse(series, error);
        return -1;
    }
    /* Some filesystems have no owners. */
    if (fchown(fd, series->owner, series->owning_group) != 0)
        errno = 0;
    if (is_unfinished) {
        series->unfinished = draft;
    } else if (!conclude(series, draft, true, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

bool file_series_finish(struct file_series *series, bool is_wanted, GError **error)
{
    return conclude(series, g_steal_pointer(&series->unfinished), is_wanted, error);
}

const char *file_series_last_name(const struct file_series *series)
{
    return series->last_name ? series->last_name : "";
}

static void remove_up_to(struct file_series *series, unsigned last)
{
    struct identity own;

    take_identity(series, &own);
    while (series->removed < last) {
        g_autofree char *name = name_of(series, ++series->removed);

        if (!g_hash_table_remove(series->strangers, GUINT_TO_POINTER(series->removed)))
            unlinkat(series->directory, name, 0);
    }
    restore_identity(&own);
}

void file_series_trim(struct file_series *series, uint64_t most_bytes)
{
    unsigned number = series->newest;
    struct identity own;
    struct stat status;

    take_identity(series, &own);
    for (uint64_t total = 0; number > series->removed; number--) {
        g_autofree char *name = name_of(series, number);

        if (is_own(series, number) &&
            fstatat(series->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            total += (uint64_t)status.st_size;
        if (total > most_bytes && number != series->newest)
            break;
    }
    restore_identity(&own);
    remove_up_to(series, number);
}

void file_series_withdraw(struct file_series *series)
{
    remove_up_to(series, series->newest);
    g_clear_pointer(&series->last_name, g_free);
}
