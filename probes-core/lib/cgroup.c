#include "lib/cgroup.h"

#include "lib/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/vfs.h>

static bool is_cgroup(const char *path)
{
    struct statfs filesystem;

    return statfs(path, &filesystem) == 0 && g_file_test(path, G_FILE_TEST_IS_DIR) &&
           (filesystem.f_type == CGROUP2_SUPER_MAGIC || filesystem.f_type == CGROUP_SUPER_MAGIC);
}

char *cgroup_find(const char *name, GError **error)
{
    /* The last is where version 2 is on a machine that has both. */
    static const char *const roots[] = {"/", "/sys/fs/cgroup", "/sys/fs/cgroup/unified"};

    for (size_t i = g_path_is_absolute(name) ? 0 : 1; *name && i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *path = g_build_filename(roots[i], name, NULL);

        if (is_cgroup(path))
            return g_canonicalize_filename(path, NULL);
    }
    fail(error, EINVAL,
         "there is no cgroup \"%s\"; give its directory, or its path below /sys/fs/cgroup", name);
    return NULL;
}

int cgroup_open(const char *name, GError **error)
{
    g_autofree char *path = cgroup_find(name, error);
    const int directory = path ? directory_open(AT_FDCWD, path) : -1;

    if (path && directory < 0)
        fail(error, EIO, "cannot open the cgroup %s: %s", path, g_strerror(errno));
    return directory;
}

/* A thread outside the reader's pid namespace shows as 0. */
static void add_ids(GArray *threads, char *list)
{
    for (const char *line; (line = strsep(&list, "\n"));) {
        const int32_t id = (int32_t)strtol(line, NULL, 10);

        if (id)
            g_array_append_val(threads, id);
    }
}

bool cgroup_add_threads(GArray *threads, const char *path, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(folders, g_strdup(path));
    for (guint next = 0; next < folders->len; next++) {
        const char *folder = folders->pdata[next];
        g_autofree char *unified = g_build_filename(folder, "cgroup.threads", NULL);
        g_autofree char *legacy = g_build_filename(folder, "tasks", NULL);
        g_autofree char *list =
            file_read(AT_FDCWD, file_exists(AT_FDCWD, unified) ? unified : legacy);

        if (!list && next > 0 && (errno == ENOTDIR || errno == ENOENT || errno == ENODEV))
            continue; /* a file, or a cgroup that has just gone */
        if (!list)
            return fail(error, EIO, "cannot read the threads of the cgroup %s: %s", folder,
                        g_strerror(errno));
        add_ids(threads, list);
        g_autoptr(GPtrArray) names = directory_list(AT_FDCWD, folder);
        for (guint i = 0; i < names->len; i++)
            g_ptr_array_add(folders, g_build_filename(folder, names->pdata[i], NULL));
    }
    return true;
}
