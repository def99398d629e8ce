#include "output/trace_file.h"

#include "lib/trust.h"
#include "output/existing_file.h"
#include "output/file_draft.h"
#include "output/file_lock.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_NAME "trace" TRACE_EXTENSION

struct trace_file {
    char *path;
    struct directory directory; /* has no descriptor for standard output */
    char *name;
    struct file_series *series;
    struct file_draft *draft;
    bool has_default_name;
    bool is_special; /* a device, a pipe or a link in /proc, which is written in place */
    bool is_stdout;
    bool is_forced;
    int reserved_fd; /* of the file that has the name, or -1 */
    struct stat reserved;
    ino_t claimed_inode; /* or 0 */
    int fd;
};

static bool refuse(const struct trace_file *file, const char *cause, GError **error)
{
    return fail(error, EIO, "cannot write the trace to %s: %s; choose another place with -o",
                file->path, cause);
}

static bool exists(int directory, const char *name)
{
    return fstatat(directory, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
}

static char *first_free_name(int directory, const char *wanted)
{
    g_autofree char *stem = trace_name_stem(wanted);
    char *name = g_strdup(wanted);

    for (unsigned number = 2; exists(directory, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%u" TRACE_EXTENSION, stem, number);
    }
    return name;
}

static bool is_same_as_stdout(const struct trace_file *file)
{
    struct stat target;
    struct stat out;

    return fstatat(file->directory.fd, file->name, &target, 0) == 0 &&
           fstat(STDOUT_FILENO, &out) == 0 && target.st_dev == out.st_dev &&
           target.st_ino == out.st_ino && !S_ISCHR(out.st_mode);
}

static bool check_path(struct trace_file *file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const int directory = file->directory.fd = open_parent_safely(file->path, &file->name, &cause);
    struct stat status;

    if (directory < 0)
        return refuse(file, cause->message, error);
    if (fstatat(directory, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (S_ISDIR(status.st_mode))
            return refuse(file, g_strerror(EISDIR), error);
        file->is_special = !S_ISREG(status.st_mode);
        file->is_stdout = file->is_special && is_same_as_stdout(file);
        if (file->is_special && !is_trusted_user(status.st_uid))
            return refuse(file, "it is a pipe or a device that belongs to another user", error);
        if (faccessat(directory, file->name, W_OK, AT_EACCESS) != 0)
            return refuse(file, g_strerror(errno), error);
    } else if (errno != ENOENT) {
        return refuse(file, g_strerror(errno), error);
    }
    if (file->is_special)
        return true;
    file->series = file_series_new(&file->directory, file->name);
    return faccessat(directory, ".", W_OK, AT_EACCESS) == 0 ||
           refuse(file, g_strerror(errno), error);
}

static struct trace_file *trace_file_new(char *path)
{
    struct trace_file *file = g_new(struct trace_file, 1);

    *file =
        (struct trace_file){.path = path,
                            .directory = {.fd = -1, .owner = (uid_t)-1, .owning_group = (gid_t)-1},
                            .reserved_fd = -1,
                            .fd = -1};
    return file;
}

struct trace_file *trace_file_prepare(const char *path, GError **error)
{
    const bool is_stdout = strcmp(path, "-") == 0;
    struct trace_file *file = trace_file_new(*path ? g_strdup(is_stdout ? "standard output" : path)
                                                   : first_free_name(AT_FDCWD, DEFAULT_NAME));

    file->has_default_name = !*path;
    file->is_stdout = is_stdout;
    find_sudo_user(&file->directory.owner, &file->directory.owning_group);
    if (is_stdout ? isatty(STDOUT_FILENO) && !refuse(file, "it is a terminal", error)
                  : !check_path(file, error))
        g_clear_pointer(&file, trace_file_free);
    return file;
}

struct trace_file *trace_file_prepare_in(const struct directory *directory, const char *name,
                                         GError **error)
{
    if (strchr(name, '/')) {
        fail(error, EINVAL, "the name of a file in a directory has no slash");
        return NULL;
    }
    struct trace_file *file = trace_file_new(g_strdup(name));
    file->name = g_strdup(name);
    file->directory = *directory;
    file->series = file_series_new(&file->directory, name);
    file->directory.fd = fcntl(directory->fd, F_DUPFD_CLOEXEC, 0);
    if (file->directory.fd < 0 && !refuse(file, g_strerror(errno), error))
        g_clear_pointer(&file, trace_file_free);
    return file;
}

void trace_file_free(struct trace_file *file)
{
    trace_file_close(file, NULL);
    trace_file_release(file);
    g_clear_pointer(&file->draft, file_draft_free);
    g_clear_pointer(&file->series, file_series_free);
    if (file->directory.fd >= 0)
        close(file->directory.fd);
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}

void trace_file_force(struct trace_file *file)
{
    file->is_forced = true;
}

/* The entry may have been swapped since it was checked; in /proc it cannot have been. */
static int follow_flag(const struct trace_file *file)
{
    return is_in_proc(file->directory.fd) ? 0 : O_NOFOLLOW;
}

bool trace_file_reserve(struct trace_file *file, GError **error)
{
    g_auto(DirectoryRights) rights = directory_take_rights(&file->directory);
    g_autoptr(GError) cause = NULL;
    struct stat target;

    if (file->is_stdout || file->has_default_name || file->reserved_fd >= 0 ||
        fstatat(file->directory.fd, file->name, &target,
                file->is_special ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    if (file->is_special && !S_ISREG(target.st_mode))
        return !S_ISBLK(target.st_mode) || file->is_forced ||
               refuse(file, "it is a disk, and only --force overwrites it", error);
    if (!S_ISREG(target.st_mode))
        return refuse(file, "it is not a regular file", error);
    file->reserved_fd = existing_file_reserve(file->directory.fd, file->name, follow_flag(file),
                                              file->is_forced, &cause);
    if (file->reserved_fd < 0)
        return refuse(file, cause->message, error);
    fstat(file->reserved_fd, &file->reserved);
    return true;
}

void trace_file_release(struct trace_file *file)
{
    if (file->reserved_fd < 0)
        return;
    file_unlock(file->reserved_fd);
    close(file->reserved_fd);
    file->reserved_fd = -1;
}

int trace_file_open(struct trace_file *file, GError **error)
{
    if (!trace_file_reserve(file, error))
        return -1;
    if (file->is_stdout) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (file->is_special) {
        trace_file_release(file);
        file->fd =
            openat(file->directory.fd, file->name,
                   O_WRONLY | O_NOCTTY | O_CLOEXEC | (follow_flag(file) ? O_NOFOLLOW : O_TRUNC));
    } else {
        file->draft = file_draft_new(&file->directory, &file->fd);
    }
    if (file->fd < 0)
        refuse(file, g_strerror(errno), error);
    return file->fd;
}

static bool take_free_name(struct trace_file *file, const char *wanted, GError **error)
{
    for (;;) {
        g_autofree char *name = first_free_name(file->directory.fd, wanted);

        if (file_draft_publish(file->draft, name, false)) {
            char *path = trace_file_sibling(file, name);

            g_free(file->path);
            file->path = path;
            g_free(file->name);
            file->name = g_steal_pointer(&name);
            return true;
        }
        if (errno != EEXIST)
            return refuse(file, g_strerror(errno), error);
    }
}

/* The name may have changed hands since it was reserved, or found to be free. */
static bool take_given_name(struct trace_file *file, GError **error)
{
    if (!directory_has_file(&file->directory, file->name, file->reserved.st_ino, NULL))
        trace_file_release(file);
    return trace_file_reserve(file, error) &&
           (file_draft_publish(file->draft, file->name, file->reserved_fd >= 0) ||
            refuse(file, errno == EEXIST ? FILE_IS_LOCKED : g_strerror(errno), error));
}

static bool take_name(struct trace_file *file, bool has_content, GError **error)
{
    g_auto(DirectoryRights) rights = directory_take_rights(&file->directory);
    g_autoptr(GError) refusal = NULL;

    if (!file->draft)
        return true;
    if (file->has_default_name ? take_free_name(file, DEFAULT_NAME, &refusal)
                               : take_given_name(file, &refusal))
        file->claimed_inode = file_draft_inode(file->draft);
    else if (has_content && take_free_name(file, file->name, NULL))
        fail(error, EIO, "%s. The trace is in %s", refusal->message, file->path);
    else
        fail(error, EIO, "%s", refusal->message);
    g_clear_pointer(&file->draft, file_draft_free);
    trace_file_release(file);
    return !refusal;
}

bool trace_file_claim(struct trace_file *file, GError **error)
{
    return trace_file_awaits_content(file) || take_name(file, false, error);
}

bool trace_file_publish(struct trace_file *file, GError **error)
{
    return take_name(file, true, error);
}

void trace_file_withdraw(struct trace_file *file)
{
    g_auto(DirectoryRights) rights = directory_take_rights(&file->directory);

    if (file->claimed_inode &&
        directory_has_file(&file->directory, file->name, file->claimed_inode, NULL))
        unlinkat(file->directory.fd, file->name, 0);
    if (file->series)
        file_series_withdraw(file->series);
}

bool trace_file_close(struct trace_file *file, GError **error)
{
    const int fd = file->fd;

    file->fd = -1;
    return fd < 0 || close(fd) == 0 || refuse(file, g_strerror(errno), error);
}

const char *trace_file_name(const struct trace_file *file)
{
    return file->path;
}

const char *trace_file_base_name(const struct trace_file *file)
{
    return file->name ? file->name : "";
}

char *trace_file_sibling(const struct trace_file *file, const char *name)
{
    const char *slash = strrchr(file->path, '/');

    return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - file->path) : 0, file->path, name);
}

int trace_file_directory(const struct trace_file *file)
{
    return file->series ? file->directory.fd : -1;
}

struct file_series *trace_file_series(const struct trace_file *file)
{
    return file->series;
}

bool trace_file_awaits_content(const struct trace_file *file)
{
    return file->series && file->reserved_fd >= 0 && file->reserved.st_size > 0;
}

bool trace_file_is_stdout(const struct trace_file *file)
{
    return file->is_stdout;
}
