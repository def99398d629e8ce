/* linux.inode_file_map: the paths of the files that events name by device and inode. A thread looks
 * for them: now and then in a long session, at idle priority, and when it ends. */
#include "inode_file_map/search.h"
#include "lib/payload_packet.h"
#include "lib/text_file.h"
#include "trace_fields.h"

#include <errno.h>
#include <linux/ioprio.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FRAMING_ROOM = 128,
    MAX_FILES = 256 * 1024, /* in each of the two sets */
};

struct inode_map {
    struct probesd_source *source;
    const struct probesd_value *config;
    GHashTable *seen;
    GHashTable *unsearched;
    uint64_t overflow;
    uint64_t next_search;

    /* The thread has these while it runs. There is a new one for each search. */
    struct probesd_writer *writer;
    const struct probesd_track *track;
    GHashTable *searched;
    pthread_t thread;
    bool has_thread;
    atomic_uint_least64_t deadline;
    /* 0 while it searches, then DONE; or the stop's ticket, which it then takes over. */
    atomic_uint_least64_t handover;
};

#define DONE UINT64_MAX

static void on_inodes(struct probesd_source *source G_GNUC_UNUSED, void *state, const void *message,
                      size_t size)
{
    struct inode_map *map = state;
    const struct probesd_inode *files = message;

    for (size_t i = 0; i < size / sizeof *files; i++) {
        if (g_hash_table_size(map->seen) >= MAX_FILES)
            g_hash_table_remove_all(map->seen);
        if (g_hash_table_size(map->unsearched) >= MAX_FILES)
            map->overflow++;
        else if (inode_set_add(map->seen, files[i]))
            inode_set_add(map->unsearched, files[i]);
    }
}

static bool has_time(void *state)
{
    struct inode_map *map = state;

    return probesd_now(map->source) < atomic_load(&map->deadline);
}

static void write_path(void *state, struct probesd_inode file, const char *path, bool is_directory)
{
    const struct inode_map *map = state;
    const uint64_t now = probesd_now(map->source);
    const struct probesd_argument arguments[] = {{"device", NULL, (int64_t)file.device},
                                                 {"inode", NULL, (int64_t)file.inode}};
    g_autofree char *text = g_utf8_make_valid(path, -1);
    uint8_t *payload =
        begin_payload(map->writer, FRAMING_ROOM + strlen(text), now, PACKET_INODE_FILE_MAP);

    probesd_put_uint(map->writer, INODE_FILE_MAP_DEVICE, file.device);
    uint8_t *entry = probesd_begin_nested(map->writer, INODE_FILE_MAP_ENTRIES);
    probesd_put_uint(map->writer, INODE_FILE_MAP_ENTRY_INODE, file.inode);
    probesd_put_string(map->writer, INODE_FILE_MAP_ENTRY_PATHS, text);
    probesd_put_uint(map->writer, INODE_FILE_MAP_ENTRY_TYPE,
                     is_directory ? INODE_FILE_MAP_ENTRY_DIRECTORY : INODE_FILE_MAP_ENTRY_FILE);
    probesd_end_nested(map->writer, entry);
    end_payload(map->writer, payload);
    /* Perfetto's own viewer has no table for that packet. */
    map->source->host->event(map->writer, map->track, now, PROBESD_INSTANT, text, arguments,
                             G_N_ELEMENTS(arguments));
}

static void search_for(struct inode_map *map, GHashTable *files)
{
    struct probesd_source *source = map->source;
    const struct search search = {files,
                                  probesd_get(map->config, "scan_mount_points"),
                                  !probesd_get_bool(map->config, "do_not_scan"),
                                  has_time,
                                  write_path,
                                  map};

    if (g_hash_table_size(files) && !search_run(&search))
        source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU,
                                  "paths not found within scan_budget_ms",
                                  g_hash_table_size(files));
    g_hash_table_remove_all(files);
    source->host->commit(map->writer);
}

static void *run(void *state)
{
    struct inode_map *map = state;

    pthread_setname_np(pthread_self(), "probesd-inodes");
    if (!atomic_load(&map->handover))
        syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0));
    search_for(map, map->searched);
    const uint64_t ticket = atomic_exchange(&map->handover, DONE);
    if (ticket) {
        /* After stop, the loop leaves this set alone. */
        search_for(map, map->unsearched);
        map->source->host->acknowledge(map->source, ticket);
    }
    return NULL;
}

static void join(struct inode_map *map)
{
    if (map->has_thread)
        pthread_join(map->thread, NULL);
    map->has_thread = false;
}

static void renew_budget(struct inode_map *map)
{
    atomic_store(&map->deadline,
                 probesd_now(map->source) +
                     (uint64_t)probesd_get_int(map->config, "scan_budget_ms") * 1000000);
}

/* Unless `ticket` is 0, the thread acknowledges it. */
static int begin_search(struct inode_map *map, uint64_t ticket)
{
    GHashTable *empty = map->searched;

    join(map);
    map->searched = map->unsearched;
    map->unsearched = empty;
    renew_budget(map);
    atomic_store(&map->handover, ticket);
    const int error = pthread_create(&map->thread, NULL, run, map);
    map->has_thread = error == 0;
    if (error)
        atomic_store(&map->handover, DONE);
    else if (!ticket)
        pthread_setschedparam(map->thread, SCHED_IDLE, &(struct sched_param){0});
    return error ? probesd_fail(map->source, -error, "cannot start a thread: %s", g_strerror(error))
                 : PROBESD_PENDING;
}

static void on_search_due(struct probesd_source *source, void *state)
{
    struct inode_map *map = state;

    if (probesd_now(source) >= map->next_search && g_hash_table_size(map->unsearched) &&
        atomic_load(&map->handover) == DONE)
        begin_search(map, 0);
}

static int check(struct probesd_source *source, void *state)
{
    struct inode_map *map = state;

    *map = (struct inode_map){.source = source,
                              .config = probesd_get(source->options, "inode_file_config"),
                              .seen = inode_set_new(),
                              .unsearched = inode_set_new(),
                              .searched = inode_set_new(),
                              .handover = DONE};
    if (!source->is_restricted)
        source->host->subscribe(source, PROBESD_TOPIC_INODES, on_inodes);
    else if (probesd_get_bool(map->config, "optional"))
        probesd_log(source, PROBESD_LOG_WARNING, "files will have no names: only root gets those");
    else
        return probesd_fail(source, -EINVAL, "only root may record the paths of files");
    return 0;
}

static int start(struct probesd_source *source, void *state)
{
    struct inode_map *map = state;

    map->writer = source->host->new_writer(source);
    map->track = source->host->track(source, "Files", PROBESD_TRACK_SLICES);
    map->next_search =
        probesd_now(source) + (uint64_t)probesd_get_int(map->config, "scan_delay_ms") * 1000000;
    source->host->watch_timer(source, (uint32_t)probesd_get_int(map->config, "scan_interval_ms"),
                              on_search_due, map);
    return 0;
}

static void clear_state(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    g_hash_table_remove_all(((struct inode_map *)state)->seen);
}

static int stop(struct probesd_source *source, void *state, uint64_t ticket)
{
    struct inode_map *map = state;
    uint64_t searching = 0;

    if (map->overflow)
        source->host->report_loss(source, probesd_now(source), PROBESD_NO_CPU,
                                  "too many files to look for", map->overflow);
    renew_budget(map);
    /* At idle priority, a busy machine would leave it no time. */
    if (map->has_thread)
        pthread_setschedparam(map->thread, SCHED_OTHER, &(struct sched_param){0});
    return atomic_compare_exchange_strong(&map->handover, &searching, ticket)
               ? PROBESD_PENDING
               : begin_search(map, ticket);
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    struct inode_map *map = state;

    atomic_store(&map->deadline, 0);
    join(map);
    g_clear_pointer(&map->seen, g_hash_table_unref);
    g_clear_pointer(&map->unsearched, g_hash_table_unref);
    g_clear_pointer(&map->searched, g_hash_table_unref);
}

static const struct probesd_option *const members[] = {
    PROBESD_OPTION(
        "scan_budget_ms", PROBESD_INT, .default_value = "2500", .min = 1, .max = UINT32_MAX,
        .help = "How long each search may take; keep it below data_source_stop_timeout_ms"),
    PROBESD_OPTION("scan_delay_ms", PROBESD_INT, .default_value = "10000", .max = UINT32_MAX,
                   .help = "Do not search before this, unless the session ends"),
    PROBESD_OPTION("scan_interval_ms", PROBESD_INT, .default_value = "10000", .min = 10,
                   .max = UINT32_MAX, .help = "How often to search after scan_delay_ms"),
    PROBESD_OPTION("scan_mount_points", PROBESD_STRING,
                   .flags = PROBESD_REPEATED | PROBESD_ROOT_ONLY,
                   .help = "Search only these; by default, every local filesystem"),
    PROBESD_OPTION("do_not_scan", PROBESD_BOOL,
                   .help =
                       "List no directories, and take only the paths that the kernel has at hand"),
    PROBESD_OPTION("optional", PROBESD_BOOL,
                   .help = "In a session that is not root's, do nothing instead of refusing"),
    PROBESD_OPTION("scan_batch_size", PROBESD_INT, .max = UINT32_MAX,
                   .help = "No effect: a search runs in the background, within scan_budget_ms"),
    PROBESD_OPTION("mount_point_mapping", PROBESD_OBJECT, .flags = PROBESD_UNSUPPORTED,
                   .help = "use scan_mount_points"),
    NULL,
};

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.inode_file_map",
    .help = "The paths of the files in other sources' events; for root",
    .options =
        PROBESD_OPTIONS(PROBESD_OPTION("inode_file_config", PROBESD_OBJECT, .members = members)),
    .state_size = sizeof(struct inode_map),
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .start = start,
    .clear_state = clear_state,
    .stop = stop,
    .destroy = destroy,
};
