#include "control/syscall_paths.h"

#include "config/options.h"
#include "formats/format_file.h"
#include "lib/files.h"
#include "tracefs/claim.h"
#include "tracefs/dynamic_events.h"

#define COPY_SIZE_FILE "syscall_user_buf_size"
#define MAX_COPY_SIZE "165"

struct syscall_paths {
    struct probesd_source *source;
    struct claim *claim; /* or NULL */
    GPtrArray *probes;
};

bool syscall_paths_are_wanted(const struct probesd_source *source)
{
    return probesd_get_bool(ftrace_config(source), "syscall_paths") && !source->is_restricted;
}

void syscall_paths_set_copying(struct instance_spec *spec, const struct probesd_source *source,
                               int tracefs)
{
    if (!spec->keeps_history && file_exists(tracefs, COPY_SIZE_FILE))
        instance_spec_set(spec, SETTING_TUNING, COPY_SIZE_FILE,
                          syscall_paths_are_wanted(source) ? MAX_COPY_SIZE : "0");
}

/* Other strings may lack an end, or be data. */
static bool is_path(const struct field *field)
{
    static const char *const names[] = {"filename",    "pathname",      "path",        "oldname",
                                        "newname",     "dev_name",      "dir_name",    "new_root",
                                        "specialfile", "from_pathname", "to_pathname", "put_old",
                                        NULL};

    return g_str_has_suffix(field->type, "char *") && g_strv_contains(names, field->name);
}

/* The probe's place and arguments; or NULL if the call has no path. */
static char *define_probe(int tracefs, const char *entry)
{
    g_autoptr(Format) format = read_format(tracefs, entry, NULL);
    GString *definition = g_string_new(entry);

    g_string_replace(definition, "/", ".", 1);
    for (guint i = 0; format && i < format->fields->len; i++)
        if (is_path(format_field(format, i)))
            g_string_append_printf(definition, " %s=+0($%s):ustring", format_field(format, i)->name,
                                   format_field(format, i)->name);
    return g_string_free(definition, definition->len == strlen(entry));
}

static bool add_probe(struct syscall_paths *paths, int tracefs, const char *call,
                      const char *definition, GError **error)
{
    if (!paths->claim && !(paths->claim = claim_new(tracefs, error)))
        return false;
    g_autofree char *event = g_strconcat(paths->claim->name, "/sys_path_", call, NULL);
    if (!probe_add(tracefs, EVENT_PROBES, event, false, definition, error)) {
        g_prefix_error(error, "this kernel copies none by itself, as Linux 6.19 does, and refuses "
                              "an event probe (CONFIG_EPROBE_EVENTS): ");
        return false;
    }
    g_ptr_array_add(paths->probes, g_steal_pointer(&event));
    return true;
}

static bool add_probes(struct syscall_paths *paths, int tracefs, const struct syscalls *syscalls,
                       const struct instance_spec *spec, GError **error)
{
    for (guint i = 0; i < syscalls->calls->len; i++) {
        const struct chosen_call *call = syscalls_at(syscalls, i);
        /* Where the call's own event is not the one recorded, it still tells what is missing. */
        g_autofree char *own = g_strconcat("syscalls/sys_enter_", call->name, NULL);
        g_autofree char *definition = define_probe(tracefs, syscalls->is_raw ? own : call->entry);

        if (!definition || (!syscalls->is_raw && file_exists(tracefs, COPY_SIZE_FILE)))
            continue;
        if (syscalls->is_raw)
            return fail(error, ENOTSUP, "the calls come from raw_syscalls, which has none");
        if (spec->cgroups)
            return fail(error, ENOTSUP, "before Linux 6.19, the kernel gives none for a cgroup");
        if (!add_probe(paths, tracefs, call->name, definition, error))
            return false;
    }
    return true;
}

struct syscall_paths *syscall_paths_new(struct probesd_source *source, int tracefs,
                                        const struct syscalls *syscalls,
                                        const struct instance_spec *spec, GPtrArray *events)
{
    struct syscall_paths *paths = g_new(struct syscall_paths, 1);
    g_autoptr(GError) error = NULL;

    *paths = (struct syscall_paths){source, NULL, g_ptr_array_new_with_free_func(g_free)};
    if (syscall_paths_are_wanted(source) && !add_probes(paths, tracefs, syscalls, spec, &error))
        probesd_log(source, PROBESD_LOG_WARNING,
                    "system calls are recorded without their paths: %s", error->message);
    for (guint i = 0; i < paths->probes->len; i++)
        g_ptr_array_add(events, g_strdup(paths->probes->pdata[i]));
    return paths;
}

void syscall_paths_free(struct syscall_paths *paths)
{
    for (guint i = 0; i < paths->probes->len; i++)
        if (!probe_remove(paths->claim->tracefs, EVENT_PROBES, paths->probes->pdata[i]) &&
            errno != ENOENT)
            probesd_log(paths->source, PROBESD_LOG_WARNING,
                        "cannot remove the probe %s: %s; run probesd --reset later",
                        (const char *)paths->probes->pdata[i], g_strerror(errno));
    g_ptr_array_unref(paths->probes);
    g_clear_pointer(&paths->claim, claim_free);
    g_free(paths);
}
