#include "replay/replay_metadata.h"

#include "lib/put_packet.h"

/* Perfetto's numbers. */
enum {
    SNAPSHOT_REALTIME = 1,
    SNAPSHOT_MONOTONIC = 3,
    SNAPSHOT_MONOTONIC_RAW = 5,
    SNAPSHOT_BOOTTIME = 6,
    BUNDLE_CLOCK_GLOBAL = 2,
    BUNDLE_CLOCK_LOCAL = 3,
};

enum {
    MAX_THREAD_NAME = 255,
    MAX_UNAME = 1024,
};

/* A recording does not relate its clock to boot time, which is Perfetto's. So the trace declares
 * the two equal, and every time stays as it was recorded. */
static const struct recorded_clock {
    const char *name;
    uint32_t snapshot_id;
    uint32_t bundle_id;
} clocks[] = {
    {"realtime", SNAPSHOT_REALTIME, 0},      {"mono", SNAPSHOT_MONOTONIC, 0},
    {"mono_raw", SNAPSHOT_MONOTONIC_RAW, 0}, {"global", 0, BUNDLE_CLOCK_GLOBAL},
    {"local", 0, BUNDLE_CLOCK_LOCAL},
};

static struct recorded_clock clock_of(const struct recording *recording)
{
    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++)
        if (g_strcmp0(recording->clock, clocks[i].name) == 0)
            return clocks[i];
    return (struct recorded_clock){0};
}

struct clock_link replay_clock_link(const struct recording *recording)
{
    const uint32_t id = clock_of(recording).bundle_id;

    /* Perfetto would skip a pair of zeros. */
    return (struct clock_link){
        .perfetto_id = id, .trace_time = 1, .boot_time = 1, .needs_pair = id != 0};
}

static void write_clock(struct probesd_writer *writer, uint32_t id)
{
    Pftrace__ClockSnapshot__Clock boot = {MESSAGE_OF(pftrace__clock_snapshot__clock),
                                          PRESENT(clock_id, SNAPSHOT_BOOTTIME),
                                          PRESENT(timestamp, 0)};
    Pftrace__ClockSnapshot__Clock recorded = boot;
    Pftrace__ClockSnapshot snapshot = {MESSAGE_OF(pftrace__clock_snapshot), .n_clocks = 2,
                                       .clocks =
                                           (Pftrace__ClockSnapshot__Clock *[]){&boot, &recorded}};

    recorded.clock_id = id;
    put_packet(writer,
               &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .clock_snapshot = &snapshot});
}

/* Perfetto reads thread states by the kernel's release, and takes 4.4 where it is given none. The
 * bit that marks a preempted thread tells which releases a recording can be from. */
static const char *release_by_states(const struct table *table)
{
    return table->preempted_state == 0x100    ? "4.14.x or later"
           : table->preempted_state == 0x1000 ? "4.8.x to 4.13.x"
                                              : NULL;
}

/* Cuts up `line`. Leaves `names` as it is unless that has a system, a release and a machine. */
static void parse_uname(char *line, Pftrace__SystemInfo__Utsname *names)
{
    char *rest = line ? g_strchomp(line) : NULL;
    char *system = strsep(&rest, " ");
    char *release = strsep(&rest, " ");

    if (!rest)
        return;
    char *last_space = strrchr(rest, ' ');
    names->sysname = system;
    names->release = release;
    names->machine = last_space ? last_space + 1 : rest;
    if (last_space) {
        *last_space = '\0';
        names->version = rest;
    }
}

void write_replay_machine(struct probesd_writer *writer, const struct recording *recording,
                          const struct table *table)
{
    g_autofree char *line = g_strndup(recording->uname, MAX_UNAME);
    Pftrace__SystemInfo__Utsname names = {MESSAGE_OF(pftrace__system_info__utsname),
                                          .sysname = (char *)"Linux",
                                          .release = (char *)release_by_states(table)};
    Pftrace__SystemInfo info = {MESSAGE_OF(pftrace__system_info), .utsname = &names};

    parse_uname(line, &names);
    if (names.release)
        put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .system_info = &info});
    machine_names_write(table->machine_names, architecture_named(names.machine), writer);
}

/* In a process tree, a thread without a tgid would join process 0 for good. This leaves Perfetto
 * free to learn the process from task_newtask and from markers. */
static void write_rename(struct probesd_writer *writer, int32_t tid, char *name)
{
    Pftrace__TaskRename rename = {MESSAGE_OF(pftrace__task_rename), PRESENT(tid, tid),
                                  .name = name};

    put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .task_rename = &rename});
}

static void write_thread_names(struct probesd_writer *writer, const struct recording *recording)
{
    g_autofree char *text = g_strdup(recording->thread_names);

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *name;
        const int32_t tid = (int32_t)strtol(line, &name, 10);

        if (tid <= 0 || *name++ != ' ')
            continue;
        name[strnlen(name, MAX_THREAD_NAME)] = '\0';

        write_rename(writer, tid, name);
    }
}

void write_replay_metadata(struct probesd_writer *writer, const struct recording *recording,
                           const struct table *table)
{
    if (clock_of(recording).snapshot_id)
        write_clock(writer, clock_of(recording).snapshot_id);
    write_replay_machine(writer, recording, table);
    write_thread_names(writer, recording);
}
