#include "tools/common/descendants.h"

#include "lib/files.h"
#include "lib/pid_namespace.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_children(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* From each pid to its parent's. */
static GHashTable *read_parents(void)
{
    g_autoptr(GPtrArray) names = directory_list(AT_FDCWD, "/proc");
    GHashTable *parents = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < names->len; i++) {
        const pid_t pid = (pid_t)g_ascii_strtoll(names->pdata[i], NULL, 10);
        g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
        g_autofree char *stat = pid ? file_read(AT_FDCWD, path) : NULL;
        const char *name_end = stat ? strrchr(stat, ')') : NULL;

        if (name_end && strlen(name_end) > strlen(") S "))
            g_hash_table_insert(
                parents, GINT_TO_POINTER(pid),
                GINT_TO_POINTER(g_ascii_strtoll(name_end + strlen(") S "), NULL, 10)));
    }
    return parents;
}

/* The table was not read at one moment, so it may have a cycle. */
static bool descends(GHashTable *parents, GHashTable *excluded, void *pid)
{
    const void *self = GINT_TO_POINTER(getpid());

    for (guint steps = g_hash_table_size(parents); pid && steps > 0; steps--) {
        if (excluded && g_hash_table_contains(excluded, pid))
            return false;
        pid = g_hash_table_lookup(parents, pid);
        if (pid == self)
            return true;
    }
    return false;
}

GHashTable *descendants_find(GHashTable *excluded)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    GHashTableIter all;

    if (!has_children() || !proc_has_own_pids())
        return found;
    g_autoptr(GHashTable) parents = read_parents();
    g_hash_table_iter_init(&all, parents);
    for (void *pid; g_hash_table_iter_next(&all, &pid, NULL);)
        if (descends(parents, excluded, pid))
            g_hash_table_add(found, pid);
    return found;
}
