/* Which files were read, written and synced, by whom, and for how long. */
#include "reports/file_calls.h"
#include "reports/kinds/kinds.h"
#include "reports/kinds/pairing.h"

struct files {
    struct file_calls *calls;
    struct table *stored[FILE_OPERATION_COUNT];
    struct table *others;
};

#define CALLS_ON_FILES                                                                             \
    .unit = UNIT_DURATION, .parts = TABLE_PERCENTILES | TABLE_WORST, .grouping = GROUP_BY_PROCESS, \
    .count_heading = "Calls", .subject = {.key = "file", .heading = "File"}

static const struct table_spec stored_specs[] = {
    [FILE_READ] = {"reads", "Reads", CALLS_ON_FILES,
                   .sums = {{"size_bytes", "Size", UNIT_BYTES}, {"errors", "Errors", UNIT_COUNT}}},
    [FILE_WRITE] = {"writes", "Writes", CALLS_ON_FILES,
                    .sums = {{"size_bytes", "Size", UNIT_BYTES}, {"errors", "Errors", UNIT_COUNT}}},
    [FILE_SYNC] = {"syncs", "Syncs", CALLS_ON_FILES, .sums = {{"errors", "Errors", UNIT_COUNT}}},
};

/* Apart from the files, since a read of one of these may just wait for input. */
static const struct table_spec others_spec = {
    .id = "others",
    .title = "Pipes, sockets, devices and unknown descriptors",
    .unit = UNIT_DURATION,
    .grouping = GROUP_BY_PROCESS,
    .count_heading = "Calls",
    .subject = {.key = "file", .heading = "File"},
    .sums = {{"read_bytes", "Read", UNIT_BYTES}, {"written_bytes", "Written", UNIT_BYTES}},
};

static void add_call(void *state, const struct file_call *call, const struct file_name *name)
{
    const struct files *files = state;
    struct table_case access = {.thread = call->thread,
                                .subject = (const char *)name,
                                .time = call->start,
                                .value = call->duration,
                                .has_cpu = true,
                                .cpu = call->cpu};

    if (call->operation == FILE_SYNC) {
        access.sums[0] = call->result < 0;
    } else if (name->is_stored) {
        access.sums[0] = MAX(call->result, 0);
        access.sums[1] = call->result < 0;
    } else {
        access.sums[call->operation == FILE_WRITE] = MAX(call->result, 0);
    }
    table_add(name->is_stored || call->operation == FILE_SYNC ? files->stored[call->operation]
                                                              : files->others,
              &access);
}

static const char *text_of_name(void *data G_GNUC_UNUSED, const char *subject)
{
    return ((const struct file_name *)(const void *)subject)->text;
}

static struct table *add_table(struct report *report, const struct table_spec *spec)
{
    struct table *table = report_add_table(report, spec);

    table->name_subject = text_of_name;
    return table;
}

static void begin(struct report *report, void *state)
{
    struct files *files = state;

    for (size_t operation = FILE_OPERATION_COUNT; operation-- > 0;)
        files->stored[operation] = add_table(report, &stored_specs[operation]);
    files->others = add_table(report, &others_spec);
    files->calls = file_calls_new(report->analysis, add_call, files);
}

static void finish(struct report *report, void *state)
{
    const struct files *files = state;

    note_dropped(report, file_calls_finish(files->calls), "calls");
    if (!report_is_empty(report) && !file_calls_have_names(files->calls))
        report_note(report, "The trace has no paths of files. Root's --preset io records them.");
}

static void clear(void *state)
{
    file_calls_free(((struct files *)state)->calls);
}

const struct report_kind files_report = {
    .name = "files",
    .purpose = "which files were read, written and synced, by whom, and for how long",
    .recording = "--preset io",
    .events = "ext4/ext4_sync_file_enter xfs/xfs_file_fsync syscalls/sys_enter_fsync",
    .state_size = sizeof(struct files),
    .begin = begin,
    .finish = finish,
    .clear = clear,
};
