#include "lib/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20
};

static void close_keeping_errno(int fd)
{
    const int cause = errno;

    close(fd);
    errno = cause;
}

char *file_read(int directory, const char *path)
{
    const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char block[8192];
    ssize_t size;

    if (fd < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    while ((size = read(fd, block, sizeof block)) > 0 && text->len < LARGEST_FILE)
        g_string_append_len(text, block, size);
    if (size > 0)
        errno = EFBIG;
    close_keeping_errno(fd);
    return g_string_free(text, size != 0);
}

char **file_read_lines(int directory, const char *path)
{
    g_autofree char *text = file_read(directory, path);
    GPtrArray *lines = g_ptr_array_new();

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            g_ptr_array_add(lines, g_strdup(line));
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

static bool write_text(int directory, const char *path, const char *text, int flags)
{
    const int fd = openat(directory, path, O_WRONLY | O_CLOEXEC | flags);
    ssize_t written = 1;

    if (fd < 0)
        return false;
    /* Some files take one word for each write. */
    while (*text && (written = write(fd, text, strlen(text))) > 0)
        text += written;
    close_keeping_errno(fd);
    return written > 0;
}

bool file_write(int directory, const char *path, const char *text)
{
    return write_text(directory, path, text, O_TRUNC);
}

bool file_append(int directory, const char *path, const char *text)
{
    return write_text(directory, path, text, O_APPEND);
}

bool file_exists(int directory, const char *path)
{
    return faccessat(directory, path, F_OK, 0) == 0;
}

GPtrArray *directory_list(int directory, const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    struct dirent **entries = NULL;
    const int count = scandirat(directory, path, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

int directory_open(int directory, const char *path)
{
    return openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}
