#include "replay/open_recording.h"

#include "replay/snapshot.h"
#include "replay/trace_dat.h"

#include <fcntl.h>
#include <sys/stat.h>

#define WHAT_IS_TAKEN                                                                         \
    "it takes a trace.dat file, or a snapshot: a directory with events/ and per_cpu/, as in " \
    "tracefs"

static bool read_either(struct recording *recording, struct probesd_source *source,
                        const char *instance, GError **error)
{
    struct stat status;

    if (recording->fd < 0 || fstat(recording->fd, &status) != 0)
        return fail(error, EIO, "%s; " WHAT_IS_TAKEN, g_strerror(errno));
    if (S_ISREG(status.st_mode)) {
        recording->file_size = (uint64_t)status.st_size;
        return trace_dat_read(recording, source, instance, error);
    }
    if (!S_ISDIR(status.st_mode))
        return fail(error, EIO, "it is a pipe or a device; " WHAT_IS_TAKEN);
    if (instance)
        return fail(error, EINVAL, "instance_name needs a live kernel or a trace.dat");
    recording->is_snapshot = true;
    return snapshot_read(recording, error);
}

struct recording *open_any_recording(struct probesd_source *source, const char *path,
                                     const char *instance, GError **error)
{
    struct recording *recording = g_new0(struct recording, 1);

    recording->runs = g_array_new(false, false, sizeof(struct page_run));
    recording->kallsyms = probesd_kallsyms(source);
    recording->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (!read_either(recording, source, instance, error))
        g_clear_pointer(&recording, recording_free);
    return recording;
}
