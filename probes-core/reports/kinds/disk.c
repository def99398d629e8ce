/* The latency and size of disks' requests, and who made them. */
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

#include <sys/sysmacros.h>

enum {
    SECTOR_SIZE = 512,
    SUBJECT_ROOM = 64,
};

enum field {
    DEVICE,
    SECTOR,
    SECTOR_COUNT,
    RWBS,
    ERROR,
};

#define FIELDS "dev sector nr_sector rwbs error|errors"

/* The letters of rwbs, and then any other. */
static const char operation_letters[] = "RWDF";
static const char *const operations[] = {"read", "write", "discard", "flush", "other"};

struct disk {
    uint64_t device;
    /* Rewritten when the disk's name turns up. */
    char subjects[G_N_ELEMENTS(operations)][SUBJECT_ROOM];
};

struct request {
    struct thread *maker; /* a worker often issues it */
    uint64_t made_at;
    uint64_t issued_at; /* 0 while it is queued */
    bool is_counted;
    bool has_twin; /* another for the same sector is under way, so either may complete first */
};

struct disks {
    struct pairs *requests; /* by device and sector */
    GHashTable *disks;      /* by device */
    struct table *latencies;
    struct table *makers;
    uint64_t issued_count;
    uint64_t timed_count;
    uint64_t twin_count;
};

static const struct table_spec latencies_spec = {
    .id = "latency",
    .title = "Time at the device",
    .unit = UNIT_DURATION,
    .parts = TABLE_LATENCIES,
    .count_heading = "Requests",
    .subject = {.key = "request", .heading = "Request"},
    .detail_heading = "What",
    .sums = {{"size_bytes", "Size", UNIT_BYTES},
             {"queued_ns", "Queued", UNIT_DURATION},
             {"errors", "Errors", UNIT_COUNT}},
};

static const struct table_spec makers_spec = {
    .id = "issuers",
    .title = "Sizes of requests, by who made them",
    .unit = UNIT_BYTES,
    .parts = TABLE_PERCENTILES | TABLE_HISTOGRAM | TABLE_SHARE,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Requests",
    .subject = {.key = "request", .heading = "Request"},
};

static void name_disk(struct disk *disk, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        g_snprintf(disk->subjects[i], SUBJECT_ROOM, "%.48s %s", name, operations[i]);
}

static struct disk *find_disk(struct disks *disks, uint64_t device)
{
    struct disk *disk = g_hash_table_lookup(disks->disks, &device);

    if (!disk) {
        g_autofree char *numbers = g_strdup_printf("%u,%u", major(device), minor(device));

        disk = g_new(struct disk, 1);
        disk->device = device;
        name_disk(disk, numbers);
        g_hash_table_insert(disks->disks, &disk->device, disk);
    }
    return disk;
}

static void note_names(void *state, const struct trace_record *record)
{
    const Pftrace__SysStats *stats = record->stats->sys_stats;

    for (size_t i = 0; stats && i < stats->n_disks; i++)
        if (stats->disks[i]->has_device && stats->disks[i]->name)
            name_disk(find_disk(state, stats->disks[i]->device), stats->disks[i]->name);
}

/* An F before the operation's own letter asks for a flush first. */
static size_t operation_of(const struct event_match *match)
{
    const struct wire rwbs = field_text(match->event, match->fields[RWBS]);
    const size_t at = wire_size(rwbs) > 1 && rwbs.at[0] == 'F' && strchr("RWDFN", rwbs.at[1]);
    const char *letter = at < wire_size(rwbs) ? strchr(operation_letters, rwbs.at[at]) : NULL;

    return letter ? (size_t)(letter - operation_letters) : G_N_ELEMENTS(operations) - 1;
}

/* Fails for what has no data and is no flush, such as an empty write that asks for one. */
static bool find_key(const struct event_match *match, struct pair_key *key)
{
    const bool is_flush = operation_letters[operation_of(match)] == 'F';

    *key = (struct pair_key){match_number(match, DEVICE),
                             is_flush ? UINT64_MAX : match_number(match, SECTOR)};
    return is_flush || match_number(match, SECTOR_COUNT);
}

/* Kernels differ in which event comes first. */
static struct request *find_queued(struct disks *disks, const struct event_match *match)
{
    struct pair_key key;

    if (!find_key(match, &key))
        return NULL;
    struct request *request = pairs_find(disks->requests, key);
    if (request && !request->issued_at)
        return request;
    const bool has_twin = request != NULL;
    request = pairs_begin(disks->requests, key);
    *request = (struct request){match->thread, match->event->time, .has_twin = has_twin};
    return request;
}

static void note_queued(void *state, const struct event_match *match)
{
    find_queued(state, match);
}

static struct table_case case_of(struct disks *disks, const struct event_match *match,
                                 const struct request *request)
{
    const struct disk *disk = find_disk(disks, match_number(match, DEVICE));

    return (struct table_case){.thread = request->maker,
                               .subject = disk->subjects[operation_of(match)],
                               .time = request->issued_at,
                               .value = match_number(match, SECTOR_COUNT) * SECTOR_SIZE,
                               .has_cpu = true,
                               .cpu = match->event->cpu};
}

static void note_issue(void *state, const struct event_match *match)
{
    struct disks *disks = state;
    struct request *request = find_queued(disks, match);

    if (!request)
        return;
    request->issued_at = match->event->time;
    if (request->is_counted)
        return;
    request->is_counted = true;
    disks->issued_count++;
    const struct table_case issued = case_of(disks, match, request);
    if (issued.value)
        table_add(disks->makers, &issued);
}

static void note_requeue(void *state, const struct event_match *match)
{
    struct pair_key key;
    struct request *request =
        find_key(match, &key) ? pairs_find(((struct disks *)state)->requests, key) : NULL;

    if (request)
        request->issued_at = 0;
}

/* The request has become part of another. */
static void note_merge(void *state, const struct event_match *match)
{
    struct pair_key key;

    if (find_key(match, &key))
        pairs_end(((struct disks *)state)->requests, key);
}

/* The request after this bio now begins with it. */
static void note_front_merge(void *state, const struct event_match *match)
{
    struct disks *disks = state;
    const struct pair_key key = {match_number(match, DEVICE), match_number(match, SECTOR)};
    const struct request *grown =
        pairs_end(disks->requests,
                  (struct pair_key){key.first, key.second + match_number(match, SECTOR_COUNT)});

    if (grown) {
        const struct request kept = *grown;

        *(struct request *)pairs_begin(disks->requests, key) = kept;
    }
}

static void note_completion(void *state, const struct event_match *match)
{
    struct disks *disks = state;
    struct pair_key key;
    const struct request *request = find_key(match, &key) ? pairs_find(disks->requests, key) : NULL;

    if (!request || !request->issued_at)
        return;
    request = pairs_end(disks->requests, key);
    disks->twin_count += request->has_twin ? 2 : 0;
    if (request->has_twin)
        return;
    struct table_case done = case_of(disks, match, request);
    const uint64_t size = done.value;
    done.value = match->event->time - MIN(request->issued_at, match->event->time);
    done.sums[0] = (int64_t)size;
    done.sums[1] = (int64_t)(request->issued_at - request->made_at);
    done.sums[2] = match_number(match, ERROR) != 0;
    disks->timed_count++;
    if (table_add(disks->latencies, &done) && size)
        table_describe(disks->latencies, "%s at sector %" PRIu64,
                       number_cell(size, UNIT_BYTES).text, key.second);
}

static const struct subscription subscriptions[] = {
    {"block/block_getrq block/block_io_start block/block_rq_insert", FIELDS, note_queued},
    {"block/block_rq_issue", FIELDS, note_issue},
    {"block/block_rq_requeue", FIELDS, note_requeue},
    {"block/block_rq_merge", FIELDS, note_merge},
    {"block/block_bio_frontmerge", FIELDS, note_front_merge},
    {"block/block_rq_complete", FIELDS, note_completion},
    {0},
};

static void begin(struct report *report, void *state)
{
    struct disks *disks = state;

    disks->requests = report_pairs(report, sizeof(struct request), PAIRS_ON_ANY_CPU);
    disks->disks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    disks->latencies = report_add_table(report, &latencies_spec);
    disks->makers = report_add_table(report, &makers_spec);
    subscribe_all(report->analysis, subscriptions, state);
    analysis_on_records(report->analysis, RECORD_STATS, note_names, disks);
}

static void finish(struct report *report, void *state)
{
    const struct disks *disks = state;

    note_dropped(report, pairs_dropped(disks->requests), "requests");
    if (follows_some_threads(report->analysis) && disks->timed_count < disks->issued_count) {
        /* Those that remain are no fair sample. */
        table_empty(disks->latencies);
        report_note(report, "Times at the device are left out, because requests complete outside "
                            "the threads that were followed. Record without -F, -P or --cgroup.");
    } else if (disks->twin_count) {
        report_note(report,
                    "%" PRIu64 " requests have no time, because they overlapped with another for "
                    "the same sector.",
                    disks->twin_count);
    }
}

static void clear(void *state)
{
    g_hash_table_unref(((struct disks *)state)->disks);
}

const struct report_kind disk_report = {
    .name = "disk",
    .purpose = "the latency and size of disks' requests, and who made them",
    .recording = "--preset io",
    .events = "block/block_rq_issue",
    .state_size = sizeof(struct disks),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
