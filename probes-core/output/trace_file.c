#include "output/trace_file.h"

#include "lib/error.h"
#include "lib/trust.h"
#include "output/file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct trace_file {
    char *path;
    int directory; /* -1 for standard output */
    char *name;
    struct file_draft *draft;
    bool is_special; /* a device, a pipe or a link in /proc, which is written in place */
    bool is_stdout;
    bool replaces_another;
    int fd;
};

static bool refuse(const struct trace_file *file, const char *cause, GError **error)
{
    return fail(error, EIO, "cannot write the trace to %s: %s; choose another place with -o",
                file->path, cause);
}

static char *first_free_name(void)
{
    char *name = g_strdup("trace.pftrace");
    struct stat status;

    for (unsigned number = 2; lstat(name, &status) == 0; number++) {
        g_free(name);
        name = g_strdup_printf("trace-%u.pftrace", number);
    }
    return name;
}

static bool is_same_as_stdout(const struct trace_file *file)
{
    struct stat target;
    struct stat out;

    return fstatat(file->directory, file->name, &target, 0) == 0 &&
           fstat(STDOUT_FILENO, &out) == 0 && target.st_dev == out.st_dev &&
           target.st_ino == out.st_ino && !S_ISCHR(out.st_mode);
}

static bool check_path(struct trace_file *file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    struct stat status;

    file->directory = open_parent_safely(file->path, &file->name, &cause);
    if (file->directory < 0)
        return refuse(file, cause->message, error);
    if (fstatat(file->directory, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (S_ISDIR(status.st_mode))
            return refuse(file, g_strerror(EISDIR), error);
        file->is_special = !S_ISREG(status.st_mode);
        file->replaces_another = !file->is_special;
        file->is_stdout = file->is_special && is_same_as_stdout(file);
        if (file->is_special && !is_trusted_user(status.st_uid))
            return refuse(file, "it is a pipe or a device that belongs to another user", error);
        if (faccessat(file->directory, file->name, W_OK, AT_EACCESS) != 0)
            return refuse(file, g_strerror(errno), error);
    } else if (errno != ENOENT) {
        return refuse(file, g_strerror(errno), error);
    }
    return file->is_special || faccessat(file->directory, ".", W_OK, AT_EACCESS) == 0 ||
           refuse(file, g_strerror(errno), error);
}

struct trace_file *trace_file_prepare(const char *path, GError **error)
{
    struct trace_file *file = g_new0(struct trace_file, 1);

    file->fd = file->directory = -1;
    file->is_stdout = strcmp(path, "-") == 0;
    file->path = *path ? g_strdup(file->is_stdout ? "standard output" : path) : first_free_name();
    if (file->is_stdout ? isatty(STDOUT_FILENO) && !refuse(file, "it is a terminal", error)
                        : !check_path(file, error))
        g_clear_pointer(&file, trace_file_free);
    return file;
}

static int create_draft(struct trace_file *file)
{
    int fd;

    file->draft = file_draft_new(file->directory, &fd);
    if (file->draft)
        give_to_sudo_user(fd);
    return fd;
}

/* The entry may have been swapped since it was checked; in /proc it cannot have been. */
static int open_special(const struct trace_file *file)
{
    return openat(file->directory, file->name,
                  O_WRONLY | O_NOCTTY | O_CLOEXEC |
                      (is_in_proc(file->directory) ? O_TRUNC : O_NOFOLLOW));
}

int trace_file_open(struct trace_file *file, GError **error)
{
    if (file->is_stdout)
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        file->fd = file->is_special ? open_special(file) : create_draft(file);
    if (file->fd < 0)
        refuse(file, g_strerror(errno), error);
    return file->fd;
}

bool trace_file_publish(struct trace_file *file, GError **error)
{
    if (file->draft && !file_draft_publish(file->draft, file->name, true))
        return refuse(file, g_strerror(errno), error);
    g_clear_pointer(&file->draft, file_draft_free);
    return true;
}

bool trace_file_close(struct trace_file *file, GError **error)
{
    const int fd = file->fd;

    file->fd = -1;
    return fd < 0 || close(fd) == 0 || refuse(file, g_strerror(errno), error);
}

void trace_file_free(struct trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    g_clear_pointer(&file->draft, file_draft_free);
    if (file->directory >= 0)
        close(file->directory);
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}

const char *trace_file_name(const struct trace_file *file)
{
    return file->path;
}

int trace_file_directory(const struct trace_file *file)
{
    return file->is_special ? -1 : file->directory;
}

const char *trace_file_base_name(const struct trace_file *file)
{
    return file->name ? file->name : "";
}

bool trace_file_replaces_another(const struct trace_file *file)
{
    return file->replaces_another;
}

bool trace_file_is_stdout(const struct trace_file *file)
{
    return file->is_stdout;
}
