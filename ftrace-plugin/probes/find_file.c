#include "probes/find_file.h"

#include "lib/files.h"

#include <dlfcn.h>
#include <fcntl.h>

/* Where the dynamic linker looks, with LD_LIBRARY_PATH. */
static GPtrArray *library_folders(void)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;

    if (program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0) {
        g_autofree Dl_serinfo *search = g_malloc(size.dls_size);
        const Dl_serpath *paths = search->dls_serpath;

        *search = size;
        for (unsigned i = dlinfo(program, RTLD_DI_SERINFO, search) ? size.dls_cnt : 0;
             i < size.dls_cnt; i++)
            g_ptr_array_add(folders, g_strdup(paths[i].dls_name));
    }
    if (program)
        dlclose(program);
    g_ptr_array_add(folders, g_strdup("/usr/local/lib"));
    return folders;
}

/* The latest version. NAME.so comes first in that order, as it may be a linker script. */
static char *find_in_folder(const char *folder, const char *name)
{
    g_autoptr(GPtrArray) files = directory_list(AT_FDCWD, folder);
    g_autofree char *stem = g_strconcat(name, strstr(name, ".so") ? "" : ".so", NULL);

    for (guint i = files->len; i-- > 0;) {
        const char *file = files->pdata[i];

        if (g_str_has_prefix(file, stem) && (!file[strlen(stem)] || file[strlen(stem)] == '.'))
            return g_build_filename(folder, file, NULL);
    }
    return NULL;
}

char *find_probed_file(const char *name)
{
    if (strchr(name, '/') || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return g_strdup(name);
    char *path = g_find_program_in_path(name);
    g_autoptr(GPtrArray) folders = library_folders();

    for (guint i = 0; !path && i < folders->len; i++)
        path = find_in_folder(folders->pdata[i], name);
    return path ? path : g_strdup(name);
}
