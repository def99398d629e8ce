#include "support/scratch.h"

#include <check.h>
#include <errno.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static char *root;

void scratch_create(void)
{
    g_autoptr(GError) error = NULL;

    umask(022);
    root = g_dir_make_tmp("probesd-test-XXXXXX", &error);
    if (!root)
        g_error("%s", error->message);
    /* Some tests go on as another user. */
    chmod(root, 0755);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void scratch_remove(void)
{
    enum {
        OPEN_DIRECTORIES = 16
    };

    nftw(root, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    g_clear_pointer(&root, g_free);
}

void scratch_enter(void)
{
    g_autofree char *directory = g_build_filename(root, "XXXXXX", NULL);

    ck_assert_msg(g_mkdtemp_full(directory, 0755) && chdir(directory) == 0, "%s: %s", directory,
                  g_strerror(errno));
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    g_autofree char *directory = g_path_get_dirname(path);

    g_mkdir_with_parents(directory, 0755);
    FILE *file = fopen(path, "wbe");
    const bool is_written = file && (!size || fwrite(bytes, size, 1, file) == 1);
    if (!file || fclose(file) != 0 || !is_written)
        ck_abort_msg("cannot write %s: %s", path, g_strerror(errno));
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *read_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, &error))
        ck_abort_msg("%s", error->message);
    return text;
}

static char *path_from(const char *variable, const char *relative)
{
    const char *directory = g_getenv(variable);

    if (!directory)
        g_error("%s is not set; run the tests with make check", variable);
    return g_build_filename(directory, relative, NULL);
}

char *source_path(const char *relative)
{
    return path_from("PROBESD_SOURCE_DIR", relative);
}

char *build_path(const char *relative)
{
    return path_from("PROBESD_BUILD_DIR", relative);
}

bool enter_mount_namespace(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}
