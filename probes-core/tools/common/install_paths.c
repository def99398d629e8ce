#include "tools/common/install_paths.h"

#include "lib/error.h"
#include "lib/nearest.h"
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

static GStrv list_presets(const char *directory)
{
    g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
    GPtrArray *names = g_ptr_array_new();

    for (const char *file; files && (file = g_dir_read_name(files));)
        if (g_str_has_suffix(file, ".json"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".json")));
    g_ptr_array_sort(names, compare_strings);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

char *find_preset(const char *name, GError **error)
{
    g_autofree char *directory = beside_program(PRESETS_FROM_BINDIR);
    g_auto(GStrv) presets = list_presets(directory);

    for (char **preset = presets; *preset; preset++)
        if (spells_name(name, *preset))
            return g_strdup_printf("%s/%s.json", directory, *preset);
    g_autofree char *names = g_strjoinv(", ", presets);
    fail(error, EINVAL, "there is no preset \"%s\"; %s has %s", name, directory,
         *names ? names : "none");
    return NULL;
}
