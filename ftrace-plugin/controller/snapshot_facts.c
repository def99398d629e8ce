#include "controller/snapshot_facts.h"

#include "put_packet.h"
#include "tracefs/files.h"

/* The file holds what "uname -srvm" prints. */
static void write_system_info(struct probesd_writer *writer, int directory)
{
    g_autofree char *line = file_read(directory, "uname");
    char *version = line ? g_strchomp(line) : NULL;
    Pftrace__SystemInfo__Utsname names = {MESSAGE_OF(pftrace__system_info__utsname)};

    names.sysname = strsep(&version, " ");
    names.release = strsep(&version, " ");
    char *last_space = version ? strrchr(version, ' ') : NULL;
    if (!version)
        return;
    names.machine = last_space ? last_space + 1 : version;
    if (last_space) {
        *last_space = '\0';
        names.version = version;
    }
    Pftrace__SystemInfo info = {MESSAGE_OF(pftrace__system_info), .utsname = &names};
    put_packet(writer, &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .system_info = &info});
}

static void write_thread_names(struct probesd_writer *writer, int directory)
{
    g_auto(GStrv) lines = file_read_lines(directory, "saved_cmdlines");

    for (char **line = lines; *line; line++) {
        char *name;
        Pftrace__ProcessTree__Thread thread = {MESSAGE_OF(pftrace__process_tree__thread),
                                               PRESENT(tid, (int32_t)strtol(*line, &name, 10))};
        Pftrace__ProcessTree tree = {MESSAGE_OF(pftrace__process_tree), .n_threads = 1,
                                     .threads = (Pftrace__ProcessTree__Thread *[]){&thread}};

        thread.name = name + 1;
        if (thread.tid > 0 && *name == ' ')
            put_packet(writer,
                       &(Pftrace__Packet){MESSAGE_OF(pftrace__packet), .process_tree = &tree});
    }
}

void write_snapshot_facts(struct probesd_writer *writer, int directory)
{
    write_system_info(writer, directory);
    write_thread_names(writer, directory);
}
