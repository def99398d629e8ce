#include "replay/snapshot.h"

#include "lib/cpus.h"
#include "lib/files.h"
#include "tracefs/catalog.h"
#include "tracefs/cpu_stats.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Returns whether it has pages. A CPU that was never online has a directory and none. */
static bool add_cpu(struct recording *recording, int cpu)
{
    g_autofree char *path = g_strdup_printf(SNAPSHOT_PAGES, cpu);
    struct page_run run = {.cpu = cpu, .page_size = recording->layout.size};
    struct cpu_stats stats;
    struct stat status;

    cpu_stats_read(recording->fd, cpu, &stats);
    run.lost = cpu_stats_lost(&stats);
    if (fstatat(recording->fd, path, &status, 0) == 0)
        run.size = (uint64_t)status.st_size;
    g_array_append_val(recording->runs, run);
    return run.size > 0;
}

bool snapshot_read(struct recording *recording, GError **error)
{
    const int directory = recording->fd;
    struct statfs filesystem;
    bool has_pages = false;

    if (fstatfs(directory, &filesystem) == 0 && filesystem.f_type == TRACEFS_MAGIC)
        return fail(error, EINVAL, "it is the live tracefs; read that with preserve_ftrace_buffer");
    if (!page_layout_read(directory, directory, &recording->layout, error))
        return false;
    g_autoptr(GArray) cpus = cpus_with_buffers(directory);
    for (guint i = 0; i < cpus->len; i++)
        has_pages |= add_cpu(recording, g_array_index(cpus, int, i));
    if (!has_pages)
        return fail(error, EIO, "it has no pages in per_cpu/cpuN/trace_pipe_raw");
    recording->catalog = catalog_of_snapshot(directory);
    recording->printk_formats = file_read(directory, "printk_formats");
    recording->thread_names = file_read(directory, "saved_cmdlines");
    recording->uname = file_read(directory, "uname");
    return recording->catalog->len || fail(error, EIO, "it has no format files under events/");
}
