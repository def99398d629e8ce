#include "commands/session_flags.h"

#include "base/error.h"
#include "base/nearest.h"
#include "commands/install_paths.h"
#include "config/merge.h"
#include "config/units.h"

const char session_flags_help[] =
    "What to record (the sched preset unless said otherwise):\n"
    "  -e, --event GROUP/EVENT   kernel events; globs and commas work\n"
    "      --preset NAME         an installed configuration\n"
    "  -c, --config FILE|-       a JSON configuration; flags add to it\n"
    "How:\n"
    "  -t, --time 500ms|5s|2m    stop after this long, or else with COMMAND or Ctrl-C\n"
    "  -o, --output FILE|-       where the trace goes (trace.pftrace)\n"
    "  -b, --buffer-size SIZE    kernel buffer per CPU, in KiB or as 16M\n"
    "      --raw-pointers        keep kernel addresses as they are\n"
    "      --fail-on-loss        exit with status 3 if any data was lost\n"
    "      --dry-run             check and describe the session, and record nothing\n"
    "      --print-config        print the JSON that the flags stand for\n";

enum {
    FLAG_PRESET = FIRST_SESSION_FLAG,
    FLAG_REPLAY,
    FLAG_RAW_POINTERS,
    FLAG_FAIL_ON_LOSS,
    FLAG_DRY_RUN,
    FLAG_PRINT_CONFIG,
};

static const struct option long_flags[] = {
    {"config", required_argument, NULL, 'c'},
    {"event", required_argument, NULL, 'e'},
    {"time", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"buffer-size", required_argument, NULL, 'b'},
    {"preset", required_argument, NULL, FLAG_PRESET},
    {"replay", required_argument, NULL, FLAG_REPLAY},
    {"raw-pointers", no_argument, NULL, FLAG_RAW_POINTERS},
    {"fail-on-loss", no_argument, NULL, FLAG_FAIL_ON_LOSS},
    {"dry-run", no_argument, NULL, FLAG_DRY_RUN},
    {"print-config", no_argument, NULL, FLAG_PRINT_CONFIG},
};

static bool set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

static bool append(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        set(object, key, json_array());
    return json_array_append_new(json_object_get(object, key), value) == 0;
}

static bool take_events(struct session_flags *flags, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);

    flags->names_events = true;
    json_array_clear(flags->last_events);
    for (char **name = names; *name; name++) {
        json_array_append_new(flags->last_events, json_string(g_strstrip(*name)));
        append(flags->ftrace, "ftrace_events", json_string(*name));
    }
    return *names || append(flags->ftrace, "ftrace_events", json_string(""));
}

static bool take_session_flag(struct session_flags *flags, int flag, const char *argument,
                              GError **error)
{
    gint64 number;
    char *path;

    switch (flag) {
    case 'c':
        g_ptr_array_add(flags->files, g_strdup(argument));
        return true;
    case FLAG_PRESET:
        if ((path = find_preset(argument, error)))
            g_ptr_array_add(flags->files, path);
        return path != NULL;
    case 'e':
        return take_events(flags, argument);
    case 't':
        return parse_duration(argument, NS_PER_MS, &number, error) &&
               set(flags->session, "duration_ms", json_integer(number));
    case 'o':
        return *argument ? set(flags->session, "output_path", json_string(argument))
                         : fail(error, STATUS_BAD_USAGE,
                                "-o needs a file name, or - for standard output");
    case 'b':
        return parse_size(argument, 1024, &number, error) &&
               set(flags->ftrace, "buffer_size_kb", json_integer(number));
    case FLAG_REPLAY:
        return set(flags->ftrace, "replay", json_string(argument));
    case FLAG_RAW_POINTERS:
        return set(flags->ftrace, "raw_pointers", json_true());
    case FLAG_FAIL_ON_LOSS:
        return set(flags->session, "fail_on_loss", json_true());
    case FLAG_DRY_RUN:
        return (flags->dry_run = true);
    default:
        return (flags->print_config = true);
    }
}

static bool refuse_flag(int result, const char *word, const GArray *known, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (result == ':')
        return fail(error, STATUS_BAD_USAGE, "%s needs a value; see --help", word);
    for (guint i = 0; i < known->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(known, struct option, i).name, NULL));
    g_autofree char *hint = suggest_name(word, names, "see --help");
    return fail(error, STATUS_BAD_USAGE, "unknown option %s%s", word, hint);
}

static char *short_flags_of(const GArray *known)
{
    GString *letters = g_string_new("+:");

    for (guint i = 0; i < known->len; i++) {
        const struct option *flag = &g_array_index(known, struct option, i);

        if (flag->val < FIRST_OWN_FLAG)
            g_string_append_printf(letters, "%c%s", flag->val, flag->has_arg ? ":" : "");
    }
    return g_string_free(letters, false);
}

static bool is_session_flag(int flag)
{
    for (size_t i = 0; i < G_N_ELEMENTS(long_flags); i++)
        if (long_flags[i].val == flag)
            return true;
    return false;
}

bool session_flags_parse(struct session_flags *flags, int argc, char **argv,
                         const struct option *own_flags, own_flag_fn *take_own_flag, void *data,
                         GError **error)
{
    g_autoptr(GArray) known = g_array_new(true, true, sizeof(struct option));

    *flags = (struct session_flags){.files = g_ptr_array_new_with_free_func(g_free),
                                    .session = json_object(),
                                    .ftrace = json_object(),
                                    .last_events = json_array()};
    g_array_append_vals(known, long_flags, G_N_ELEMENTS(long_flags));
    for (; own_flags->name; own_flags++)
        g_array_append_vals(known, own_flags, 1);
    g_autofree char *short_flags = short_flags_of(known);

    optind = 0;
    for (int word = 1, flag; (flag = getopt_long(argc, argv, short_flags,
                                                 (const struct option *)known->data, NULL)) != -1;
         word = optind) {
        if (flag == '?' || flag == ':')
            return refuse_flag(flag, argv[word], known, error);
        if (is_session_flag(flag) && optarg && !g_utf8_validate(optarg, -1, NULL))
            return fail(error, STATUS_BAD_USAGE, "\"%s\" is not UTF-8, as a configuration must be",
                        optarg);
        if (is_session_flag(flag) ? !take_session_flag(flags, flag, optarg, error)
                                  : !take_own_flag(data, flag, optarg, error))
            return false;
    }
    if (optind < argc && strcmp(argv[optind - 1], "--") != 0)
        return fail(error, STATUS_BAD_USAGE,
                    "unexpected \"%s\": put -- before a command to trace, and quotes around a glob",
                    argv[optind]);
    flags->command = optind < argc ? argv + optind : NULL;
    return true;
}

void session_flags_clear(struct session_flags *flags)
{
    g_ptr_array_unref(flags->files);
    json_decref(flags->session);
    json_decref(flags->ftrace);
    json_decref(flags->last_events);
}

static bool merge_file(json_t *config, const char *path, canonicalize_fn *canonicalize, void *data,
                       GError **error)
{
    g_autoptr(json_t) given = json_file_load(path, error);
    g_autoptr(json_t) clean = given ? canonicalize(data, given, error) : NULL;

    if (given && !clean)
        g_prefix_error(error, "%s: ", strcmp(path, "-") == 0 ? "standard input" : path);
    if (clean)
        merge_sessions(config, clean);
    return clean != NULL;
}

static json_t *flags_alone(const struct session_flags *flags)
{
    json_t *session = json_deep_copy(flags->session);
    json_t *ftrace = json_deep_copy(flags->ftrace);

    /* Without these, threads that start, exec or end would show under wrong names. */
    if (flags->names_events && !json_object_get(ftrace, "replay"))
        set(ftrace, "optional_events",
            json_pack("[sss]", "task/task_newtask", "task/task_rename",
                      "sched/sched_process_free"));
    if (json_object_size(ftrace))
        append(session, "data_sources",
               json_pack("{s{sssO}}", "config", "name", "linux.ftrace", "ftrace_config", ftrace));
    json_decref(ftrace);
    return session;
}

json_t *session_flags_to_json(const struct session_flags *flags, canonicalize_fn *canonicalize,
                              void *data, GError **error)
{
    g_autoptr(json_t) config = json_object();
    g_autoptr(json_t) from_flags = flags_alone(flags);

    if (!flags->files->len && !flags->names_events && !json_object_get(flags->ftrace, "replay")) {
        g_autofree char *preset = find_preset("sched", error);

        if (!preset || !merge_file(config, preset, canonicalize, data, error))
            return NULL;
    }
    for (guint i = 0; i < flags->files->len; i++)
        if (!merge_file(config, flags->files->pdata[i], canonicalize, data, error))
            return NULL;
    merge_sessions(config, from_flags);
    return g_steal_pointer(&config);
}
