#include "tracefs/leftovers.h"

#include "lib/files.h"
#include "tracefs/dynamic_events.h"
#include "tracefs/instance.h"
#include "tracefs/journal.h"

#include <fcntl.h>
#include <unistd.h>

static bool note(GPtrArray *report, bool is_removed, const char *kind, const char *name)
{
    /* Another probesd that is starting may have been quicker. */
    const bool is_gone = is_removed || errno == ENOENT || errno == ENODEV;

    g_ptr_array_add(report, is_gone ? g_strdup_printf("removed the %s %s", kind, name)
                                    : g_strdup_printf("cannot remove the %s %s: %s", kind, name,
                                                      g_strerror(errno)));
    return is_gone;
}

static bool remove_instances(int tracefs, GPtrArray *report)
{
    g_autoptr(GPtrArray) names = directory_list(tracefs, "instances");
    bool ok = true;

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = instance_path(names->pdata[i]);

        if (claim_is_abandoned(tracefs, names->pdata[i]))
            ok &= note(report, unlinkat(tracefs, path, AT_REMOVEDIR) == 0, "instance",
                       names->pdata[i]);
    }
    return ok;
}

static bool undo_journals(int tracefs, GPtrArray *report)
{
    g_autoptr(GPtrArray) names = journal_list();
    bool ok = true;

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autoptr(GError) error = NULL;
        struct instance *instance = instance_borrow(tracefs, name, &error);

        if (instance && instance_release(instance, &error)) {
            g_ptr_array_add(report, g_strdup_printf("put back the settings of %s",
                                                    *name ? name : "the top level"));
        } else if (error->code == ENOENT) {
            journal_discard(name);
        } else if (error->code != EBUSY) {
            g_ptr_array_add(report, g_strdup(error->message));
            ok = false;
        }
    }
    return ok;
}

static bool remove_probes(int tracefs, enum probe_family family, GPtrArray *report)
{
    g_autoptr(GPtrArray) events = probe_list(tracefs, family);
    bool ok = true;

    for (guint i = 0; i < events->len; i++) {
        const char *event = events->pdata[i];
        g_autofree char *group = g_strndup(event, strcspn(event, "/"));

        if (claim_is_abandoned(tracefs, group))
            ok &= note(report, probe_remove(tracefs, family, event), "probe", event);
    }
    return ok;
}

bool remove_leftovers(int tracefs, GPtrArray *report)
{
    bool ok = remove_instances(tracefs, report);

    ok &= undo_journals(tracefs, report);
    /* Last, because a probe cannot go while it is enabled. */
    ok &= remove_probes(tracefs, KERNEL_PROBES, report);
    ok &= remove_probes(tracefs, USER_PROBES, report);
    return ok;
}
