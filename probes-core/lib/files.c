#include "lib/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4096,
    MAX_READ_SIZE = 64 << 10,
    MAX_FILE_SIZE = 64 << 20,
};

static void close_keeping_errno(int fd)
{
    const int cause = errno;

    close(fd);
    errno = cause;
}

bool file_read_into(GString *text, int fd, enum file_end end)
{
    const ssize_t last_size = end == FILE_ENDS_AT_SHORT_READ ? BLOCK_SIZE / 2 : 0;
    size_t length = 0;
    ssize_t size;

    do {
        g_string_set_size(text, length + CLAMP(length, BLOCK_SIZE, MAX_READ_SIZE));
        size = pread(fd, text->str + length, text->len - length, (off_t)length);
        length += (size_t)MAX(size, 0);
    } while (size > last_size && length <= MAX_FILE_SIZE);
    if (length > MAX_FILE_SIZE)
        errno = EFBIG;
    const bool is_whole = size >= 0 && length <= MAX_FILE_SIZE;
    g_string_truncate(text, is_whole ? length : 0);
    return is_whole;
}

int file_open(int directory, const char *path)
{
    return openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

char *file_read(int directory, const char *path)
{
    const int fd = file_open(directory, path);

    if (fd < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    const bool is_whole = file_read_into(text, fd, FILE_ENDS_AT_EMPTY_READ);
    close_keeping_errno(fd);
    return g_string_free(text, !is_whole);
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
