#include "process_stats/cgroups.h"

#include "lib/text_file.h"

#include <fcntl.h>

struct cgroups {
    int proc;
    GString *text;
    GHashTable *known; /* struct cgroup, by its listing */
    int64_t known_since;
};

static void clear_cgroup(void *data)
{
    struct cgroup *cgroup = data;

    g_free(cgroup->path);
    g_free(cgroup->quota_path);
    g_free(cgroup->listing);
}

struct cgroup *cgroup_ref(struct cgroup *cgroup)
{
    return cgroup ? g_rc_box_acquire(cgroup) : NULL;
}

void cgroup_unref(void *cgroup)
{
    if (cgroup)
        g_rc_box_release_full(cgroup, clear_cgroup);
}

static bool lists_cpu(const char *controllers)
{
    g_auto(GStrv) names = g_strsplit(controllers, ",", -1);

    return g_strv_contains((const char *const *)names, "cpu");
}

struct cgroups *cgroups_new(int proc)
{
    struct cgroups *cgroups = g_new(struct cgroups, 1);

    *cgroups = (struct cgroups){
        .proc = proc,
        .text = g_string_new(NULL),
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, cgroup_unref),
    };
    return cgroups;
}

void cgroups_free(struct cgroups *cgroups)
{
    g_string_free(cgroups->text, true);
    g_hash_table_unref(cgroups->known);
    g_free(cgroups);
}

/* No limit reads as "max" or "-1", which are not numbers here. */
static bool read_quota(GString *text, const char *path, bool is_unified, uint64_t *quota,
                       uint64_t *period)
{
    if (is_unified)
        text_read(text, AT_FDCWD, "/sys/fs/cgroup%s/cpu.max", path);
    else
        text_read(text, AT_FDCWD, "/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", path);
    const char *at = text->str;
    if (!next_number(&at, quota))
        return false;
    if (!is_unified) {
        text_read(text, AT_FDCWD, "/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", path);
        at = text->str;
    }
    return next_number(&at, period) && *period;
}

static void find_tightest_quota(struct cgroups *cgroups, const char *lowest, bool is_unified,
                                struct cgroup *cgroup)
{
    g_autofree char *path = g_strdup(lowest);

    for (char *slash = strchr(path, '\0'); slash; slash = strrchr(path, '/')) {
        uint64_t quota;
        uint64_t period;

        *slash = '\0';
        const char *level = *path ? path : "/";
        if (read_quota(cgroups->text, level, is_unified, &quota, &period) &&
            (!cgroup->quota_path || quota * cgroup->period_us < cgroup->quota_us * period)) {
            g_free(cgroup->quota_path);
            cgroup->quota_path = g_strdup(level);
            cgroup->quota_us = quota;
            cgroup->period_us = period;
        }
    }
}

/* Each line is "ID:CONTROLLERS:PATH", and that of the unified hierarchy has no controllers. */
static struct cgroup *describe(struct cgroups *cgroups, const char *text)
{
    g_autofree char *lines = g_strdup(text);
    const char *unified = NULL;
    const char *for_cpu = NULL;

    for (char *rest = lines, *path; (path = next_line(&rest));) {
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");

        if (path && !*controllers)
            unified = path;
        else if (path && lists_cpu(controllers))
            for_cpu = path;
    }
    if (!for_cpu)
        for_cpu = unified;
    if (!for_cpu)
        return NULL;
    struct cgroup *cgroup = g_rc_box_new0(struct cgroup);
    cgroup->listing = g_strdup(text);
    cgroup->path = g_strdup(unified && strcmp(for_cpu, "/") == 0 ? unified : for_cpu);
    find_tightest_quota(cgroups, for_cpu, for_cpu == unified, cgroup);
    return cgroup;
}

static struct cgroup *find_listed(struct cgroups *cgroups, const char *listing)
{
    const int64_t now = g_get_monotonic_time();

    /* Quotas can change, and cgroups come and go. */
    if (now - cgroups->known_since > G_USEC_PER_SEC) {
        g_hash_table_remove_all(cgroups->known);
        cgroups->known_since = now;
    }
    struct cgroup *cgroup = g_hash_table_lookup(cgroups->known, listing);
    if (!cgroup && (cgroup = describe(cgroups, listing)))
        g_hash_table_insert(cgroups->known, cgroup->listing, cgroup);
    return cgroup_ref(cgroup);
}

struct cgroup *cgroups_find(struct cgroups *cgroups, int32_t pid)
{
    text_read(cgroups->text, cgroups->proc, "%d/cgroup", pid);
    return find_listed(cgroups, cgroups->text->str);
}

struct cgroup *cgroups_move(struct cgroups *cgroups, const struct cgroup *from, int32_t hierarchy,
                            const char *path)
{
    g_autofree char *id = g_strdup_printf("%d:", hierarchy);
    const char *controllers = from ? find_line(from->listing, id) : NULL;
    const char *colon = controllers ? strchr(controllers, ':') : NULL;
    const char *rest = colon ? strchr(colon, '\n') : NULL;

    if (!rest)
        return NULL;
    g_string_printf(cgroups->text, "%.*s:%s%s", (int)(colon - from->listing), from->listing, path,
                    rest);
    return find_listed(cgroups, cgroups->text->str);
}
