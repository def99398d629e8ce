#include "tools/common/install_paths.h"

#include "lib/error.h"
#include "lib/sort.h"

char *beside_program(const char *relative_path)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = program ? g_path_get_dirname(program) : g_strdup(BINDIR);

    return g_canonicalize_filename(relative_path, directory);
}

char *default_plugin_directory(void)
{
    return beside_program(PLUGINS_FROM_BINDIR);
}

static char *list_presets(const char *directory)
{
    g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".json"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".json")));
    g_ptr_array_sort(names, compare_strings);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

char *find_preset(const char *name, GError **error)
{
    g_autofree char *directory = beside_program(PRESETS_FROM_BINDIR);
    g_autofree char *path = g_strdup_printf("%s/%s.json", directory, name);

    if (!strchr(name, '/') && g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autofree char *names = list_presets(directory);
    fail(error, EINVAL, "there is no preset \"%s\"; %s has %s", name, directory,
         *names ? names : "none");
    return NULL;
}
