#include "tools/common/session_flags.h"

#include "config/merge.h"
#include "lib/error.h"
#include "lib/nearest.h"
#include "lib/units.h"
#include "tools/common/install_paths.h"
#include "tools/common/perf_flags.h"

#include <sys/stat.h>
#include <unistd.h>

static json_t *session_of(void *flags)
{
    return ((struct session_flags *)flags)->session;
}

static bool take_file(void *flags, const struct flag *flag G_GNUC_UNUSED, const char *argument,
                      GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(((struct session_flags *)flags)->files, config_file_new(argument));
    return true;
}

static bool take_presets(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*argument ? argument : " ", ",", -1);

    for (char **name = names; *name; name++) {
        g_autofree char *path = find_preset(g_strstrip(*name), error);

        if (!path || !take_file(flags, flag, path, error))
            return false;
    }
    return true;
}

static bool take_duration(void *flags, const struct flag *flag, const char *argument,
                          GError **error)
{
    gint64 milliseconds;

    return parse_duration(argument, NS_PER_MS, &milliseconds, error) &&
           config_set(session_of(flags), flag->key, json_integer(milliseconds), error);
}

static bool take_size(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    gint64 bytes;

    return parse_size(argument, 1, &bytes, error) &&
           config_set(session_of(flags), flag->key, json_integer(bytes), error);
}

static bool take_ring(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    gint64 kilobytes;

    return parse_size(argument, 1024, &kilobytes, error) &&
           config_set(session_of(flags), flag->key,
                      json_pack("[{sI}]", "size_kb", (json_int_t)kilobytes), error);
}

static bool take_codec(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    static const char *const codecs[] = {"zstd", "deflate"};

    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++)
        if (spells_name(argument, codecs[i]))
            return config_set(session_of(flags), flag->key, json_pack("{s{}}", codecs[i]), error);
    return fail(error, EINVAL, "-z takes zstd or deflate, not \"%s\"", argument);
}

static bool take_output(void *flags, const struct flag *flag, const char *argument, GError **error)
{
    return *argument ? config_set(session_of(flags), flag->key, json_string(argument), error)
                     : fail(error, EINVAL, "-o needs a file name, or - for standard output");
}

static bool take_switch(void *flags, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                        GError **error)
{
    return config_set(session_of(flags), flag->key, json_true(), error);
}

static bool take_arguments(void *flags, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                           GError **error)
{
    return config_set(session_of(flags), "data_sources",
                      json_pack("[{s{sss{sb}}}]", "config", "name", "linux.process_stats",
                                "process_stats_config", flag->key, true),
                      error);
}

static bool take_viewer(void *data, const struct flag *flag, const char *argument G_GNUC_UNUSED,
                        GError **error)
{
    struct session_flags *flags = data;

    if (flags->viewer && strcmp(flags->viewer, flag->key) != 0)
        return fail(error, EINVAL, "--print and --top do not go together");
    flags->viewer = flag->key;
    return true;
}

/* For those that say how to run a session, and are no part of its configuration. */
static bool take_setting(void *data, const struct flag *flag, const char *argument,
                         GError **error G_GNUC_UNUSED)
{
    struct session_flags *flags = data;

    flags->force |= strcmp(flag->name, "force") == 0;
    flags->dry_run |= strcmp(flag->name, "dry-run") == 0;
    flags->print_config |= strcmp(flag->name, "print-config") == 0;
    if (strcmp(flag->name, "user") == 0)
        flags->user = argument;
    return true;
}

static const struct flag session_flags[] = {
    {"preset", 0, "NAME", take_presets, NULL, "installed configurations; by default, sched"},
    {"config", 'c', "FILE|-", take_file, NULL, "JSON or Perfetto's text form; flags add to it"},
    {"txt", 0, NULL, take_setting, NULL, "no effect: -c tells the two forms apart"},
    {"time", 't', "500ms|5s|2m", take_duration, "duration_ms",
     "stop then, or else with COMMAND or Ctrl-C"},
    {"output", 'o', "FILE|-", take_output, "output_path",
     "where the trace goes; by default, trace.pftrace"},
    {"force", 0, NULL, take_setting, NULL, "let it replace a file that is not a trace"},
    {"print", 0, NULL, take_viewer, "dump", "show events as they happen; no file without -o"},
    {"top", 0, NULL, take_viewer, "top", "the same, as a full-screen view of threads"},
    {"user", 0, "NAME", take_setting, NULL, "run COMMAND as this user"},
    {"arguments", 0, NULL, take_arguments, "record_arguments",
     "record command lines, which may hold secrets"},
    {"ring", 0, "SIZE", take_ring, "buffers", "keep only the last SIZE; SIGUSR1 saves a copy"},
    {"compress", 'z', "zstd|deflate", take_codec, "compression", "compress the trace"},
    {"max-size", 0, "SIZE", take_size, "max_file_size_bytes", "stop when the file is this large"},
    {"rotate-size", 0, "SIZE", take_size, "rotate_size_bytes", "begin a new file at this size,"},
    {"rotate-time", 0, "TIME", take_duration, "rotate_period_ms", "or this often,"},
    {"disk-cap", 0, "SIZE", take_size, "max_total_size_bytes", "and remove the oldest beyond this"},
    {"fail-on-loss", 0, NULL, take_switch, "fail_on_loss",
     "exit with status 3 if any data was lost"},
    {"dry-run", 0, NULL, take_setting, NULL, "check and describe the session, and stop"},
    {"print-config", 0, NULL, take_setting, NULL, "print the JSON that the flags stand for"},
    {0},
};

bool session_flags_parse(struct session_flags *flags, char **argv, struct flag_group own,
                         GError **error)
{
    const struct flag_group groups[] = {
        {session_flags, flags}, {ftrace_flags, &flags->ftrace}, {perf_flags, &flags->perf}, own};

    *flags = (struct session_flags){
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)config_file_free),
        .session = json_object(),
        .perf = json_object(),
        .ftrace = {.config = json_object(), .last_events = json_array()}};
    return flags_parse(groups, G_N_ELEMENTS(groups), argv, NULL, &flags->command, error);
}

void session_flags_clear(struct session_flags *flags)
{
    g_ptr_array_unref(flags->files);
    json_decref(flags->session);
    json_decref(flags->perf);
    json_decref(flags->ftrace.config);
    json_decref(flags->ftrace.last_events);
}

bool session_flags_are_given(const struct session_flags *flags)
{
    return flags->files->len || json_object_size(flags->session) ||
           json_object_size(flags->ftrace.config) || json_object_size(flags->perf) ||
           flags->command || flags->force || flags->user || flags->viewer || flags->dry_run ||
           flags->print_config;
}

bool session_flags_want_top(const struct session_flags *flags)
{
    return g_strcmp0(flags->viewer, "top") == 0;
}

void session_flags_explain(void)
{
    flags_explain(session_flags);
    flags_explain(ftrace_flags);
    flags_explain(perf_flags);
}

void session_flags_explain_common(void)
{
    static const char *const common[] = {"preset",  "config",  "time",  "output", "event",
                                         "syscall", "filter",  "stack", "pid",    "command-only",
                                         "profile", "off-cpu", "print", "top",    NULL};

    flags_explain_some(session_flags, common);
    flags_explain_some(ftrace_flags, common);
    flags_explain_some(perf_flags, common);
}

static bool merge_file(json_t *config, ConfigFile *file, canonicalize_fn *canonicalize, void *data,
                       GError **error)
{
    g_autoptr(json_t) clean = config_file_load(file, canonicalize, data, error);

    if (clean)
        merge_sessions(config, clean);
    return clean != NULL;
}

static bool is_output(const char *path, const char *output_path)
{
    struct stat input;
    struct stat output;

    return stat(path, &input) == 0 &&
           (strcmp(output_path, "-") == 0 ? fstat(STDOUT_FILENO, &output)
                                          : stat(output_path, &output)) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

/* The plugin that reads a replay's input is never told where the trace goes. */
static bool spares_replayed_files(json_t *config, GError **error)
{
    const char *output_path = json_string_value(json_object_get(config, "output_path"));
    json_t *sources = json_object_get(config, "data_sources");

    for (size_t i = 0; output_path && i < json_array_size(sources); i++) {
        const char *path;

        if (json_unpack(json_array_get(sources, i), "{s{s{ss}}}", "config", "ftrace_config",
                        "replay", &path) == 0 &&
            is_output(path, output_path))
            return fail(error, EINVAL,
                        "the trace would overwrite %s, which is being replayed; choose another "
                        "place with -o",
                        path);
    }
    return true;
}

json_t *session_flags_to_json(const struct session_flags *flags, canonicalize_fn *canonicalize,
                              void *data, GError **error)
{
    g_autoptr(json_t) config = json_object();
    g_autoptr(json_t) sources =
        json_pack("{so}", "data_sources", ftrace_flags_to_sources(&flags->ftrace));
    g_autoptr(json_t) perf = json_deep_copy(flags->perf);
    const bool chooses_events = flags->files->len || flags->ftrace.names_events ||
                                json_object_get(flags->ftrace.config, "replay");

    /* The live view has a column for hot functions, but is of use without it. */
    if (!chooses_events && session_flags_want_top(flags) && !json_object_size(perf))
        json_object_update_new(perf, json_pack("{s{sb}sb}", "callstack_sampling", "kernel_frames",
                                               true, "ignore_open_failure", true));
    if (!chooses_events && (!json_object_size(perf) || session_flags_want_top(flags))) {
        g_autofree char *path = find_preset("sched", error);
        g_autoptr(ConfigFile) preset = path ? config_file_new(path) : NULL;

        if (!preset || !merge_file(config, preset, canonicalize, data, error))
            return NULL;
    }
    for (guint i = 0; i < flags->files->len; i++)
        if (!merge_file(config, flags->files->pdata[i], canonicalize, data, error))
            return NULL;
    merge_sessions(config, flags->session);
    merge_sessions(config, sources);
    perf_flags_apply(perf, flags->ftrace.config, config);
    return spares_replayed_files(config, error) ? g_steal_pointer(&config) : NULL;
}

void session_flags_locate(const struct session_flags *flags, GError **error)
{
    for (guint i = 0; *error && (*error)->code == EINVAL && i < flags->files->len; i++)
        if (config_file_locate(flags->files->pdata[i], error))
            return;
}
