#include "services/unwind/jit_map.h"

#include "lib/files.h"
#include "lib/text_file.h"
#include "services/elf/demangle.h"
#include "services/elf/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    READ_SIZE = 32 * 1024,
    /* Of one update, so that a huge file does not hold up other processes' samples. */
    MAX_READ_SIZE = 8 << 20,
    MAX_MEMORY = 32 << 20,
    NODE_MEMORY = 80,
    UPDATE_PERIOD_US = 5000,
    /* Of starttime in /proc/PID/stat, counting from the state. */
    START_TIME_INDEX = 19,
};

struct jit_function {
    uint64_t start;
    uint64_t end;
    char name[];
};

struct jit_map {
    int32_t pid;
    uint64_t inner_pid; /* in its own namespace */
    uint64_t uid;
    int64_t started_at; /* in seconds of the real time */

    uint64_t inode;
    off_t offset;
    int64_t updated_at;
    GTree *functions;
    size_t memory;
};

/* They never overlap in the tree, so one that overlaps another can stand for it. */
static int compare_functions(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const struct jit_function *a = left;
    const struct jit_function *b = right;

    return (a->start >= b->end) - (b->start >= a->end);
}

static int64_t start_time_of(int32_t pid)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at =
        text_read(text, AT_FDCWD, "/proc/%d/stat", pid) ? strrchr(text->str, ')') : NULL;
    struct timespec since_boot;
    uint64_t ticks;

    for (int i = 0; at && i <= START_TIME_INDEX; i++)
        at = strchr(at + 1, ' ');
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    return at && next_number(&at, &ticks) ? g_get_real_time() / G_USEC_PER_SEC - since_boot.tv_sec +
                                                (int64_t)ticks / sysconf(_SC_CLK_TCK)
                                          : g_get_real_time() / G_USEC_PER_SEC;
}

struct jit_map *jit_map_new(int32_t pid)
{
    struct jit_map *map = g_new(struct jit_map, 1);
    g_autoptr(GString) status = g_string_new(NULL);

    *map = (struct jit_map){.pid = pid,
                            .inner_pid = (uint64_t)pid,
                            .uid = geteuid(),
                            .started_at = start_time_of(pid),
                            .functions = g_tree_new_full(compare_functions, NULL, g_free, NULL)};
    text_read(status, AT_FDCWD, "/proc/%d/status", pid);
    /* The last of each: the id by which it makes files, and its pid in the innermost namespace. */
    uint64_t number;
    for (const char *at = find_line(status->str, "Uid:"); at && next_number(&at, &number);)
        map->uid = number;
    for (const char *at = find_line(status->str, "NSpid:"); at && next_number(&at, &number);)
        map->inner_pid = number;
    return map;
}

void jit_map_free(struct jit_map *map)
{
    g_tree_unref(map->functions);
    g_free(map);
}

void jit_map_add_line(struct jit_map *map, const char *line)
{
    char *rest;
    const uint64_t start = g_ascii_strtoull(line, &rest, 16);
    const struct jit_function range = {start, start + g_ascii_strtoull(rest, &rest, 16)};

    if (range.end <= range.start || *rest != ' ')
        return;
    for (const struct jit_function *old; (old = g_tree_lookup(map->functions, &range));) {
        map->memory -= strlen(old->name) + NODE_MEMORY;
        g_tree_remove(map->functions, old);
    }
    const size_t length = strnlen(++rest, MAX_NAME_SIZE);
    if (!length || map->memory > MAX_MEMORY)
        return;
    struct jit_function *function = g_malloc0(sizeof *function + length + 1);
    function->start = range.start;
    function->end = range.end;
    memcpy(function->name, rest, length);
    map->memory += length + NODE_MEMORY;
    g_tree_insert(map->functions, function, function);
}

/* Anybody can make a file in /tmp, and one may be left from an earlier process with this pid. */
static int open_map(const struct jit_map *map, struct stat *status)
{
    g_autofree char *inside = g_strdup_printf("/proc/%d/root/tmp/perf-%" G_GUINT64_FORMAT ".map",
                                              map->pid, map->inner_pid);
    g_autofree char *outside = g_strdup_printf("/tmp/perf-%d.map", map->pid);
    int fd = open_regular(inside, O_NOFOLLOW, 0);

    if (fd < 0 && (fd = open_regular(outside, O_NOFOLLOW, 0)) < 0)
        return -1;
    if (fstat(fd, status) == 0 && status->st_uid == map->uid &&
        status->st_mtime >= map->started_at - 2)
        return fd;
    close(fd);
    return -1;
}

static void read_lines(struct jit_map *map, int fd)
{
    char text[READ_SIZE + 1];
    const off_t end = map->offset + MAX_READ_SIZE;

    for (ssize_t size; map->offset < end && (size = pread(fd, text, READ_SIZE, map->offset)) > 0;) {
        char *line = text;

        for (char *newline; (newline = memchr(line, '\n', (size_t)(text + size - line)));
             line = newline + 1) {
            *newline = '\0';
            jit_map_add_line(map, line);
        }
        /* A last line may still be being written. One that fills the buffer is skipped. */
        if (line == text && size < READ_SIZE)
            return;
        map->offset += line == text ? size : line - text;
    }
}

void jit_map_update(struct jit_map *map)
{
    struct stat status;

    if (g_get_monotonic_time() - map->updated_at < UPDATE_PERIOD_US)
        return;
    const int64_t began = g_get_monotonic_time();
    const int fd = open_map(map, &status);

    if (fd >= 0) {
        if (status.st_ino != map->inode || status.st_size < map->offset)
            map->offset = 0;
        map->inode = status.st_ino;
        read_lines(map, fd);
        close(fd);
    }
    /* The pause keeps reading to a fifth of the time. */
    map->updated_at = began + 5 * (g_get_monotonic_time() - began);
}

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
    const struct jit_function *function =
        g_tree_lookup(map->functions, &(struct jit_function){address, address + 1});

    return function && address != UINT64_MAX ? function->name : NULL;
}
