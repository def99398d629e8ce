#include "tracefs/instance.h"

#include "lib/cpus.h"
#include "lib/files.h"
#include "tracefs/control_file.h"
#include "tracefs/cpu_stats.h"
#include "tracefs/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_events_enabled(int directory, const char *name)
{
    g_autofree char *path = instance_path(name);
    g_autofree char *file = g_strconcat(path, "/set_event", NULL);
    g_autofree char *events = file_read(directory, file);

    /* What cannot be read may be anything. */
    return events ? *events != '\0' : errno != ENOENT;
}

/* By default the kernel saves a thread's name at every switch, which costs the workload a third of
 * what tracing costs it, and we have names from elsewhere. But it applies a change of this option
 * to the enabled events of every instance, so it is left alone while there are any. */
static void stop_saving_names(int tracefs, int directory)
{
    g_autoptr(GPtrArray) names = directory_list(tracefs, "instances");

    g_ptr_array_add(names, g_strdup(""));
    for (guint i = 0; i < names->len; i++)
        if (has_events_enabled(tracefs, names->pdata[i]))
            return;
    file_append(directory, "trace_options", "norecord-cmd");
}

/* The top-level buffer is tiny until events are first touched in any instance. Before Linux 6.7,
 * setting the size of any instance first would leave it tiny for its next user. */
static void let_top_level_grow(int directory)
{
    file_append(directory, "set_event", "\n");
}

struct instance *instance_create(int tracefs, GError **error)
{
    struct claim *claim = claim_new(tracefs, error);

    if (!claim)
        return NULL;
    g_autofree char *path = instance_path(claim->name);
    struct instance *instance = g_new(struct instance, 1);
    *instance = (struct instance){.directory = -1, .name = g_strdup(claim->name), .claim = claim};
    if (mkdirat(tracefs, path, 0750) != 0 ||
        (instance->directory = directory_open(tracefs, path)) < 0 ||
        !file_write(instance->directory, "tracing_on", "0")) {
        fail(error, EIO, "cannot make the tracefs instance %s: %s", path, g_strerror(errno));
        instance_release(instance, NULL);
        return NULL;
    }
    let_top_level_grow(instance->directory);
    stop_saving_names(tracefs, instance->directory);
    return instance;
}

struct instance *instance_borrow(int tracefs, const char *name, GError **error)
{
    g_autofree char *path = instance_path(name);
    const int directory = directory_open(tracefs, path);

    if (directory < 0) {
        fail(error, errno == ENOENT ? ENOENT : EIO, "cannot open %s in tracefs: %s", path,
             g_strerror(errno));
        return NULL;
    }
    if (flock(directory, LOCK_EX | LOCK_NB) != 0) {
        fail(error, EBUSY, "another probesd session is using it");
        close(directory);
        return NULL;
    }
    if (*name)
        let_top_level_grow(directory);
    struct instance *instance = g_new(struct instance, 1);
    *instance = (struct instance){.directory = directory, .name = g_strdup(name)};
    return instance;
}

bool instance_release(struct instance *instance, GError **error)
{
    g_autofree char *path = instance_path(instance->name);
    bool ok = true;

    if (!instance->claim) {
        ok = journal_undo(instance->name, instance->directory, error);
    } else if (unlinkat(instance->claim->tracefs, path, AT_REMOVEDIR) != 0 && errno != ENOENT &&
               errno != ENODEV) {
        ok = fail(error, EIO, "cannot remove %s from tracefs: %s; run probesd --reset later", path,
                  g_strerror(errno));
        /* Somebody has one of its files open. At least it need not go on costing. */
        file_write(instance->directory, "set_event", "");
    }
    if (instance->directory >= 0)
        close(instance->directory);
    g_clear_pointer(&instance->claim, claim_free);
    g_free(instance->name);
    g_free(instance);
    return ok;
}

/* A filter that the kernel refused reads back with the reason. */
static bool explain_refusal(int directory, const char *file, int cause, GError **error)
{
    g_autofree char *shown = g_str_has_suffix(file, "/filter") ? file_read(directory, file) : NULL;
    const char *reason = shown ? strstr(shown, "parse_error: ") : NULL;

    if (reason) {
        reason += strlen("parse_error: ");
        return fail(error, EINVAL, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
    if (cause == EINVAL &&
        (strcmp(file, "set_ftrace_filter") == 0 || strcmp(file, "set_graph_function") == 0))
        return fail(error, cause, "a pattern matches no function in available_filter_functions");
    return fail(error, cause, "%s", g_strerror(cause));
}

bool instance_set(const struct instance *instance, const char *file, const char *value,
                  GError **error)
{
    bool is_needed = true;

    if (!instance->claim &&
        !journal_note(instance->name, instance->directory, file, value, &is_needed, error))
        return false;
    if (!is_needed || control_file_write(instance->directory, file, value))
        return true;
    explain_refusal(instance->directory, file, errno, error);
    g_prefix_error(error, "the kernel refused \"%s\" for %s: ", value, file);
    return false;
}

static bool holds_events(int directory)
{
    g_autoptr(GArray) cpus = cpus_with_buffers(directory);
    struct cpu_stats stats;

    for (guint i = 0; i < cpus->len; i++)
        if (cpu_stats_read(directory, g_array_index(cpus, int, i), &stats) && stats.entries)
            return true;
    return false;
}

static bool refuse_as_used(GError **error, const char *sign)
{
    return fail(error, EBUSY, "somebody is using it: %s", sign);
}

bool instance_check_idle(int directory, GError **error)
{
    g_autofree char *tracer = file_read(directory, "current_tracer");
    g_autofree char *events = tracer ? file_read(directory, "set_event") : NULL;
    g_autofree char *is_on = events ? file_read(directory, "tracing_on") : NULL;

    if (!is_on)
        return fail(error, EIO, "its settings cannot be read: %s", g_strerror(errno));
    if (strcmp(g_strchomp(tracer), "nop") != 0)
        return refuse_as_used(error, "its current_tracer is set");
    if (*events)
        return refuse_as_used(error, "it has events enabled");
    /* While it is on, it collects the markers of any program, whether or not anyone wants them. */
    return *is_on == '1' || !holds_events(directory) ||
           refuse_as_used(error, "it holds a stopped trace");
}
