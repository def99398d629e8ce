/* No file shows a thread's id in an outer namespace. But waitid takes any thread's local id, and
 * before it finds that this is no child, sched_process_wait has recorded the kernel's. */
#include "lib/pid_namespace.h"

#include "lib/files.h"
#include "lib/perf_buffer.h"
#include "lib/text_file.h"
#include "lib/tracefs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel gives the first namespace this number. */
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define PID_FIELD " pid;\toffset:"

enum {
    /* With more new ids than this, it is quicker to ask /proc which of them are alive. */
    MAX_TRIED_IDS = 4096
};

struct pid_map {
    int event; /* -1 in the first namespace */
    struct perf_buffer buffer;
    uint64_t pid_offset;
    GHashTable *local_ids; /* by the kernel's */
    int32_t newest;        /* the local id up to which they have been learnt */
};

bool is_in_inner_pid_namespace(void)
{
    struct stat space;

    return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != FIRST_PID_NAMESPACE;
}

bool proc_has_own_pids(void)
{
    g_autofree char *status = file_read(AT_FDCWD, "/proc/self/status");
    const char *ids = status ? find_line(status, "NSpid:") : NULL;
    uint64_t outer;
    uint64_t inner;

    /* There is one for each namespace from that of /proc inwards. */
    return !(next_number(&ids, &outer) && next_number(&ids, &inner));
}

static bool open_event(struct pid_map *map, GError **error)
{
    const int tracefs = tracefs_open("", TRACEFS_TO_READ, error);

    if (tracefs < 0)
        return false;
    g_autofree char *format = file_read(tracefs, "events/sched/sched_process_wait/format");
    const char *id = format ? find_line(format, "ID:") : NULL;
    const char *field = format ? strstr(format, PID_FIELD) : NULL;
    const char *offset = field ? field + strlen(PID_FIELD) : NULL;
    uint64_t number;

    close(tracefs);
    if (!next_number(&id, &number) || !next_number(&offset, &map->pid_offset))
        return fail(error, EIO, "tracefs does not describe sched/sched_process_wait");
    map->event = perf_open((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT,
                                                    .config = number,
                                                    .sample_period = 1,
                                                    .sample_type = PERF_SAMPLE_RAW},
                           0, -1, 0);
    return (map->event >= 0 && perf_buffer_map(&map->buffer, map->event, perf_buffer_size(0))) ||
           fail(error, EIO,
                "perf_event_open says: %s; give the container CAP_PERFMON, and allow that call in "
                "its seccomp profile",
                g_strerror(errno));
}

struct pid_map *pid_map_new(GError **error)
{
    struct pid_map *map = g_new(struct pid_map, 1);

    *map = (struct pid_map){.event = -1, .local_ids = g_hash_table_new(NULL, NULL)};
    if (is_in_inner_pid_namespace() && !open_event(map, error)) {
        g_prefix_error(error, "cannot learn the kernel's ids of this pid namespace's threads: ");
        g_clear_pointer(&map, pid_map_free);
    }
    return map;
}

void pid_map_free(struct pid_map *map)
{
    perf_buffer_unmap(&map->buffer);
    if (map->event >= 0)
        close(map->event);
    g_hash_table_unref(map->local_ids);
    g_free(map);
}

int32_t pid_map_to_kernel(struct pid_map *map, int32_t local)
{
    int32_t kernel = 0;

    if (map->event < 0)
        return local;
    /* The thread's other waits are there too. */
    const uint64_t position = perf_buffer_head(&map->buffer);
    perf_buffer_release(&map->buffer, position);
    waitid(P_PID, (id_t)local, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT);
    for (uint64_t at = position; at < perf_buffer_head(&map->buffer);) {
        const struct perf_event_header *record = perf_buffer_record(&map->buffer, at);
        const size_t offset = sizeof *record + sizeof(uint32_t) + map->pid_offset;

        if (record->type == PERF_RECORD_SAMPLE && offset + sizeof kernel <= record->size)
            memcpy(&kernel, (const uint8_t *)record + offset, sizeof kernel);
        at += record->size;
    }
    return kernel;
}

static void learn_thread(void *data, int32_t local)
{
    struct pid_map *map = data;
    const int32_t kernel = pid_map_to_kernel(map, local);

    if (kernel)
        g_hash_table_insert(map->local_ids, GINT_TO_POINTER(kernel), GINT_TO_POINTER(local));
}

static void learn_process(void *map, int32_t local)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", local);

    for_each_numbered(AT_FDCWD, path, "", learn_thread, map);
}

static void learn_new_threads(struct pid_map *map)
{
    g_autofree char *load = file_read(AT_FDCWD, "/proc/loadavg");
    const char *last_word = load ? strrchr(load, ' ') : NULL;
    const int32_t newest = last_word ? (int32_t)strtol(last_word, NULL, 10) : 0;

    /* Starting afresh now and then also forgets the threads that are gone. */
    if (!map->newest || newest < map->newest ||
        newest / MAX_TRIED_IDS != map->newest / MAX_TRIED_IDS) {
        g_hash_table_remove_all(map->local_ids);
        for_each_numbered(AT_FDCWD, "/proc", "", learn_process, map);
    } else {
        for (int32_t local = map->newest + 1; local <= newest; local++)
            learn_thread(map, local);
    }
    map->newest = newest;
}

static int32_t look_up(struct pid_map *map, int32_t kernel)
{
    const int32_t local =
        GPOINTER_TO_INT(g_hash_table_lookup(map->local_ids, GINT_TO_POINTER(kernel)));

    /* Either id may have been used again since. */
    return local && pid_map_to_kernel(map, local) == kernel ? local : 0;
}

int32_t pid_map_to_local(struct pid_map *map, int32_t kernel)
{
    const int32_t local = map->event < 0 ? kernel : look_up(map, kernel);

    if (local)
        return local;
    learn_new_threads(map);
    return look_up(map, kernel);
}
