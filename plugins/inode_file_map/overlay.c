#include "inode_file_map/overlay.h"

#include <sys/stat.h>

/* Such as "rw,lowerdir=/a:/b,upperdir=/c,workdir=/d". Returns what follows the layer, or NULL. */
static const char *path_in_layer(const char *options, const char *path)
{
    g_auto(GStrv) words = g_strsplit_set(options, ",:=", -1);

    for (char **word = words; *word; word++) {
        if (**word != '/' || g_str_has_suffix(*word, "\\"))
            continue;
        g_autofree char *unescaped = g_strcompress(*word);
        g_autofree char *layer = g_canonicalize_filename(unescaped, NULL);

        if (g_str_has_prefix(path, layer) && path[strlen(layer)] == '/')
            return path + strlen(layer);
    }
    return NULL;
}

/* A higher layer may hide the file. An overlay passes on the times of the one that it shows. */
static bool is_same_file(const char *in_layer, const char *merged)
{
    struct stat real;
    struct stat shown;

    return lstat(in_layer, &real) == 0 && lstat(merged, &shown) == 0 &&
           real.st_size == shown.st_size && real.st_ctim.tv_sec == shown.st_ctim.tv_sec &&
           real.st_ctim.tv_nsec == shown.st_ctim.tv_nsec;
}

char *overlay_path(const GArray *mounts, const char *path)
{
    g_autofree char *found = NULL;

    for (guint i = 0; i < mounts->len; i++) {
        const MountLine *mount = &g_array_index(mounts, MountLine, i);
        const char *rest =
            strcmp(mount->type, "overlay") == 0 ? path_in_layer(mount->options, path) : NULL;
        g_autofree char *merged = rest ? g_build_filename(mount->path, rest, NULL) : NULL;

        if (!merged || !is_same_file(path, merged))
            continue;
        if (found)
            return NULL;
        found = g_steal_pointer(&merged);
    }
    return g_steal_pointer(&found);
}
