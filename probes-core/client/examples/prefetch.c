/* Prints the files, and the ranges of bytes in them, that a command brings into the page cache:
 * what a prefetcher would read ahead of its next launch. Run it as root.
 *
 *   cc -o prefetch prefetch.c $(pkg-config --cflags --libs probesd-client)
 *   ./prefetch [--socket SOCKET] COMMAND ARG...
 */
#include <probesd/client.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The pid is this program's, which the command's processes are children of. */
#define CONFIG                                                               \
    "{\"deferred_start\": true, \"data_sources\": ["                         \
    "  {\"config\": {\"name\": \"linux.ftrace\", \"ftrace_config\": {"       \
    "    \"ftrace_events\": [\"filemap/mm_filemap_add_to_page_cache\"],"     \
    "    \"descriptor_events\": [\"filemap/mm_filemap_add_to_page_cache\"]," \
    "    \"pids_to_trace\": [%d]}}},"                                        \
    "  {\"config\": {\"name\": \"linux.inode_file_map\"}}]}"

struct range {
    uint64_t device, inode, start, end;
};

struct ranges {
    struct range *items;
    size_t count, room;
};

static void add_range(void *data, const struct probesd_kernel_event *event)
{
    struct ranges *ranges = data;
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t start = probesd_kernel_event_number(event, "index") * page;

    if (ranges->count == ranges->room) {
        ranges->room = 2 * ranges->room + 1024;
        struct range *items = realloc(ranges->items, ranges->room * sizeof *items);
        if (!items)
            abort();
        ranges->items = items;
    }
    /* Newer kernels add 2^order pages at once. */
    ranges->items[ranges->count++] = (struct range){
        probesd_kernel_event_number(event, "s_dev"), probesd_kernel_event_number(event, "i_ino"),
        start, start + (page << probesd_kernel_event_number(event, "order"))};
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

/* Joins the ranges that touch. */
static void print_file(void *data, uint64_t device, uint64_t inode, const char *path)
{
    const struct ranges *ranges = data;
    uint64_t end = 0;

    /* A file's name may hold what a terminal would obey. */
    for (; *path; path++)
        putchar((unsigned char)*path < ' ' ? '?' : *path);
    for (size_t i = 0; i < ranges->count; i++) {
        const struct range *range = &ranges->items[i];

        if (range->device != device || range->inode != inode)
            continue;
        if (end && range->start > end)
            printf("%" PRIu64, end);
        if (!end || range->start > end)
            printf(" %" PRIu64 "-", range->start);
        end = range->end > end ? range->end : end;
    }
    printf("%" PRIu64 "\n", end);
}

static int print_reads(struct probesd_trace *trace)
{
    struct ranges ranges = {0};
    const int result = probesd_trace_visit(trace, add_range, NULL, &ranges);

    if (ranges.count) {
        qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_starts);
        probesd_trace_visit(trace, NULL, print_file, &ranges);
    }
    if (result < 0)
        fprintf(stderr, "prefetch: %s\n", probesd_trace_error(trace));
    free(ranges.items);
    return result;
}

static bool launch(char **command)
{
    const pid_t child = fork();
    int status = 1;

    if (child == 0) {
        execvp(command[0], command);
        perror(command[0]);
        _exit(1);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    const bool has_socket = argc > 2 && strcmp(argv[1], "--socket") == 0;
    char **command = argv + (has_socket ? 3 : 1);
    char config[sizeof CONFIG + 16];
    const struct probesd_session_request request = {.size = sizeof request, .config = config};
    struct probesd_trace *trace = NULL;
    bool ok = false;

    if (!*command) {
        fputs("Usage: prefetch [--socket SOCKET] COMMAND ARG...\n", stderr);
        return 2;
    }
    snprintf(config, sizeof config, CONFIG, getpid());

    /* Creating is the slow part. A real prefetcher does it long before the launch. */
    struct probesd_client *client = probesd_client_new();
    if (probesd_client_connect(client, has_socket ? argv[2] : NULL) == 0 &&
        probesd_client_create(client, &request) == 0 && probesd_client_start(client) == 0) {
        ok = launch(command);
        if (probesd_client_stop(client) == 0)
            probesd_client_take_trace(client, &trace);
    }
    if (!trace)
        fprintf(stderr, "prefetch: %s\n", probesd_client_error(client));
    ok = trace && print_reads(trace) == 0 && ok;
    probesd_trace_free(trace);
    probesd_client_free(client);
    return !ok;
}
