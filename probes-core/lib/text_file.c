#include "lib/text_file.h"

#include "lib/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int open_root(struct probesd_source *source, const char *path)
{
    const int directory = directory_open(AT_FDCWD, path);

    return directory >= 0
               ? directory
               : probesd_fail(source, -EIO, "cannot read %s: %s", path, g_strerror(errno));
}

bool text_read_fd(GString *text, int fd)
{
    return file_read_into(text, fd, FILE_ENDS_AT_SHORT_READ);
}

bool text_read(GString *text, int directory, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, path_format);
    g_vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    const int fd = file_open(directory, path);
    const bool is_read = text_read_fd(text, fd);
    if (fd >= 0)
        close(fd);
    return is_read;
}

char *next_line(char **rest)
{
    return strchr(*rest, '\n') ? strsep(rest, "\n") : NULL;
}

const char *find_line(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strchr(at, '\n') ? at + strlen(key) : NULL;
    return NULL;
}

bool next_number(const char **at, uint64_t *number)
{
    const char *digit = *at;

    while (digit && (*digit == ' ' || *digit == '\t'))
        digit++;
    if (!digit || !g_ascii_isdigit(*digit))
        return false;
    for (*number = 0; g_ascii_isdigit(*digit); digit++)
        *number = *number * 10 + (uint64_t)(*digit - '0');
    *at = digit;
    return true;
}

void for_each_numbered(int directory, const char *path, const char *prefix,
                       void (*visit)(void *data, int32_t number), void *data)
{
    const int fd = directory_open(directory, path);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    const size_t prefix_length = strlen(prefix);

    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *rest = strncmp(entry->d_name, prefix, prefix_length) == 0
                               ? entry->d_name + prefix_length
                               : NULL;
        uint64_t number;

        if (next_number(&rest, &number) && !*rest && number <= INT32_MAX)
            visit(data, (int32_t)number);
    }
    closedir(entries);
}

void put_text(struct probesd_writer *writer, uint32_t field, const char *text, size_t size)
{
    g_autofree char *mended =
        g_utf8_validate_len(text, size, NULL) ? NULL : g_utf8_make_valid(text, (gssize)size);

    probesd_put_bytes(writer, field, mended ? mended : text, mended ? strlen(mended) : size);
}
