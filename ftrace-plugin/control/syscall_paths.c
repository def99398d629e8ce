#include "control/syscall_paths.h"

#include "config/options.h"
#include "formats/format_file.h"
#include "lib/files.h"
#include "tracefs/claim.h"
#include "tracefs/dynamic_events.h"

#define COPY_SIZE_FILE "syscall_user_buf_size"
#define MAX_COPY_SIZE "165"

/* A call's function gets the saved registers, in which its arguments are at these offsets. */
#ifdef __x86_64__
#define FUNCTION_PREFIX "__x64_sys_"
static const unsigned argument_offsets[] = {112, 104, 96, 56, 72, 64};
#else
#define FUNCTION_PREFIX "__arm64_sys_"
static const unsigned argument_offsets[] = {0, 8, 16, 24, 32, 40};
#endif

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
static char *define_probe(int tracefs, const char *kernel_name)
{
    g_autofree char *entry = g_strconcat("syscalls/sys_enter_", kernel_name, NULL);
    g_autoptr(Format) format = read_format(tracefs, entry, NULL);
    GString *definition = g_string_new(FUNCTION_PREFIX);
    const gsize length = g_string_append(definition, kernel_name)->len;

    /* The first field is the call's number. */
    for (guint i = 1; format && i < format->fields->len && i <= G_N_ELEMENTS(argument_offsets); i++)
        if (is_path(format_field(format, i)))
            g_string_append_printf(definition, " %s=+0(+%u($arg1)):ustring",
                                   format_field(format, i)->name, argument_offsets[i - 1]);
    return g_string_free(definition, definition->len == length);
}

static bool add_probe(struct syscall_paths *paths, int tracefs, const char *call,
                      const char *definition, GError **error)
{
    if (!probe_family_exists(tracefs, KERNEL_PROBES))
        return fail(error, ENOTSUP, "that needs a kernel with CONFIG_KPROBE_EVENTS%s",
                    file_exists(tracefs, COPY_SIZE_FILE) ? "" : ", or Linux 6.19");
    if (!paths->claim && !(paths->claim = claim_new(tracefs, error)))
        return false;
    g_autofree char *event = g_strconcat(paths->claim->name, "/sys_path_", call, NULL);
    if (!probe_add(tracefs, KERNEL_PROBES, event, false, definition, error)) {
        g_prefix_error(error, "cannot probe %s: ", call);
        return false;
    }
    g_ptr_array_add(paths->probes, g_steal_pointer(&event));
    return true;
}

/* One call's failure does not cost the others their paths. `error` gets the first. */
static void add_probes(struct syscall_paths *paths, int tracefs, const struct syscalls *syscalls,
                       GError **error)
{
    const bool kernel_copies = file_exists(tracefs, COPY_SIZE_FILE);

    for (guint i = 0; i < syscalls->calls->len; i++) {
        const struct chosen_call *call = syscalls_at(syscalls, i);

        if (!call->kernel_name || (kernel_copies && !syscalls->is_raw))
            continue;
        g_autofree char *definition = define_probe(tracefs, call->kernel_name);
        if (definition)
            add_probe(paths, tracefs, call->name, definition, *error ? NULL : error);
    }
}

struct syscall_paths *syscall_paths_new(struct probesd_source *source, int tracefs,
                                        const struct syscalls *syscalls, GPtrArray *events)
{
    struct syscall_paths *paths = g_new(struct syscall_paths, 1);
    g_autoptr(GError) error = NULL;

    *paths = (struct syscall_paths){source, NULL, g_ptr_array_new_with_free_func(g_free)};
    if (syscall_paths_are_wanted(source))
        add_probes(paths, tracefs, syscalls, &error);
    if (error)
        probesd_log(source, PROBESD_LOG_WARNING,
                    "system calls are recorded without their paths: %s", error->message);
    for (guint i = 0; i < paths->probes->len; i++)
        g_ptr_array_add(events, g_strdup(paths->probes->pdata[i]));
    return paths;
}

void syscall_paths_free(struct syscall_paths *paths)
{
    for (guint i = 0; i < paths->probes->len; i++)
        if (!probe_remove(paths->claim->tracefs, KERNEL_PROBES, paths->probes->pdata[i]) &&
            errno != ENOENT)
            probesd_log(paths->source, PROBESD_LOG_WARNING,
                        "cannot remove the probe %s: %s; run probesd --reset later",
                        (const char *)paths->probes->pdata[i], g_strerror(errno));
    g_ptr_array_unref(paths->probes);
    g_clear_pointer(&paths->claim, claim_free);
    g_free(paths);
}
