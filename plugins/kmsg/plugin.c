/* linux.kmsg: the kernel's log, as instants. */
#include "lib/clock.h"
#include "lib/perf_buffer.h"
#include "lib/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_RECORD_SIZE = 8192,
    RECORDS_PER_TURN = 256, /* so that a flood leaves the loop time for others */
    RECORDS_PER_FLUSH = 65536,
    /* The most that time adjustment moves the clocks apart: one part in this many. */
    DRIFT_DIVISOR = 2000,
    CALIBRATION_PERIOD_MS = 100, /* while there are records */
};

struct kmsg {
    int fd;
    bool is_open;
    struct probesd_watch *watch;
    uint64_t next_sequence; /* 0 before the first record */
    bool missed_some;
    int64_t clock_offset;
    int64_t offset_time; /* when it was last bounded; 0 for never */
    uint64_t calibrated_at;
};

/* The log has the scheduler's clock, which no program can read. A stamp is seen after it is made,
 * so the least delay seen is the best estimate of the difference. */
static uint64_t trace_time_of(struct probesd_source *source, struct kmsg *kmsg, int64_t stamp)
{
    const int64_t now = g_get_monotonic_time() * 1000;
    const int64_t allowed = kmsg->clock_offset + (now - kmsg->offset_time) / DRIFT_DIVISOR;

    kmsg->clock_offset = kmsg->offset_time ? MIN(now - stamp, allowed) : now - stamp;
    kmsg->offset_time = now;
    return probesd_now(source) - (uint64_t)(now - stamp - kmsg->clock_offset);
}

/* The log's readers are woken only at the next tick. perf has the same clock, and its record of a
 * new mapping is there within microseconds. */
static void calibrate(struct probesd_source *source, struct kmsg *kmsg)
{
    const struct perf_event_attr mappings = {.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_DUMMY,
                                             .sample_type = PERF_SAMPLE_TIME,
                                             .mmap_data = 1,
                                             .sample_id_all = 1};
    const int event = perf_open(mappings, -1, sched_getcpu(), 0);
    struct perf_buffer buffer = {0};
    int64_t stamp;

    kmsg->calibrated_at = probesd_now(source);
    if (event < 0)
        return;
    if (perf_buffer_map(&buffer, event, perf_buffer_size(0))) {
        const uint64_t position = perf_buffer_head(&buffer);
        void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (perf_buffer_head(&buffer) > position) {
            const struct perf_event_header *record = perf_buffer_record(&buffer, position);

            memcpy(&stamp, (const uint8_t *)record + record->size - sizeof stamp, sizeof stamp);
            trace_time_of(source, kmsg, stamp);
        }
        if (page != MAP_FAILED)
            munmap(page, 1);
    }
    perf_buffer_unmap(&buffer);
    close(event);
}

static bool next_column(const char **at, uint64_t *number)
{
    return next_number(at, number) && *(*at)++ == ',';
}

/* "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT", where the kernel has escaped all but plain ASCII. */
static void write_record(struct probesd_source *source, struct kmsg *kmsg, const char *line)
{
    static const char *const levels[] = {"emerg",   "alert",  "crit", "err",
                                         "warning", "notice", "info", "debug"};
    const struct probesd_host *host = source->host;
    uint64_t priority;
    uint64_t sequence;
    uint64_t microseconds;

    if (!next_column(&line, &priority) || !next_column(&line, &sequence) ||
        !next_column(&line, &microseconds) || !(line = strchr(line, ';')))
        return;
    const uint64_t time =
        trace_time_of(source, kmsg, (int64_t)(microseconds % (INT64_MAX / 4000)) * 1000);
    if (kmsg->next_sequence ? sequence > kmsg->next_sequence : kmsg->missed_some)
        host->report_loss(source, time, PROBESD_NO_CPU, "kernel log",
                          kmsg->next_sequence ? sequence - kmsg->next_sequence : 0);
    kmsg->next_sequence = sequence + 1;

    const struct probesd_argument arguments[] = {{"level", levels[priority % 8], 0},
                                                 {"facility", NULL, (int64_t)(priority / 8)}};
    host->event(source->writer, host->track(source, "Kernel log", PROBESD_TRACK_SLICES), time,
                PROBESD_INSTANT, line + 1, arguments, G_N_ELEMENTS(arguments));
}

static void read_records(struct probesd_source *source, struct kmsg *kmsg, int max_count)
{
    char record[MAX_RECORD_SIZE + 1];

    for (int i = 0; i < max_count; i++) {
        const ssize_t size = read(kmsg->fd, record, MAX_RECORD_SIZE);

        /* EPIPE says that records were overwritten; the next one tells how many. */
        kmsg->missed_some |= size < 0 && errno == EPIPE;
        if (size < 0 && (errno == EPIPE || errno == EINTR))
            continue;
        if (size < 0 && errno != EAGAIN)
            probesd_fail(source, 0, "cannot read the kernel's log: %s", g_strerror(errno));
        if (kmsg->watch && (size == 0 || (size < 0 && errno != EAGAIN)))
            source->host->cancel_watch(g_steal_pointer(&kmsg->watch));
        if (size <= 0)
            return;
        if (probesd_now(source) - kmsg->calibrated_at > CALIBRATION_PERIOD_MS * NS_PER_MS &&
            !probesd_get(source->options, "kmsg_path")->is_set)
            calibrate(source, kmsg);
        record[size] = '\0';
        for (char *rest = record, *line; (line = next_line(&rest));)
            write_record(source, kmsg, line);
    }
}

static void on_readable(struct probesd_source *source, void *state)
{
    read_records(source, state, RECORDS_PER_TURN);
}

static int check(struct probesd_source *source, void *state)
{
    struct kmsg *kmsg = state;
    const char *path = probesd_get_string(source->options, "kmsg_path");

    kmsg->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    kmsg->is_open = kmsg->fd >= 0;
    return kmsg->is_open ? 0
                         : probesd_fail(source, -EIO, "cannot read %s: %s%s", path,
                                        g_strerror(errno), errno == ENOENT ? "" : "; run as root");
}

static int start(struct probesd_source *source, void *state)
{
    struct kmsg *kmsg = state;

    lseek(kmsg->fd, 0, SEEK_END);
    kmsg->watch = source->host->watch_fd(source, kmsg->fd, on_readable, kmsg);
    return 0;
}

static int flush(struct probesd_source *source, void *state, uint64_t ticket G_GNUC_UNUSED)
{
    read_records(source, state, RECORDS_PER_FLUSH);
    return 0;
}

static void destroy(struct probesd_source *source G_GNUC_UNUSED, void *state)
{
    const struct kmsg *kmsg = state;

    if (kmsg->is_open)
        close(kmsg->fd);
}

const struct probesd_plugin probesd_plugin_entry = {
    .size = sizeof(struct probesd_plugin),
    .abi_major = PROBESD_ABI_MAJOR,
    .name = "linux.kmsg",
    .help = "The kernel's log",
    .options = PROBESD_OPTIONS(
        PROBESD_OPTION("kmsg_path", PROBESD_STRING, .flags = PROBESD_ROOT_ONLY,
                       .default_value = "/dev/kmsg", .help = "Where the log's device is")),
    .state_size = sizeof(struct kmsg),
    .flags = PROBESD_FOR_ROOT,
    .min_host_size = sizeof(struct probesd_host),
    .check = check,
    .start = start,
    .flush = flush,
    .stop = flush,
    .destroy = destroy,
};
