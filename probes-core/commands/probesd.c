#include "base/log.h"
#include "commands/install_paths.h"
#include "commands/record.h"
#include "commands/session_flags.h"
#include "config/describe.h"
#include "config/session_options.h"

#include <errno.h>
#include <unistd.h>

static const char usage[] =
    "Usage: probesd [OPTION]... [-- COMMAND ARG...]   record this machine for Perfetto\n"
    "       probesd --replay SNAPSHOT [-o FILE]       convert recorded kernel pages\n"
    "       probesd --list-events [GLOB] | --list-plugins | --reset | --version\n"
    "\n";

static const char own_flags_help[] = "      --plugin-dir DIR      load plugins from here too\n"
                                     "  -v, --verbose             say what the sources are doing\n";

enum {
    FLAG_PLUGIN_DIR = FIRST_OWN_FLAG,
    FLAG_LIST_PLUGINS,
    FLAG_LIST_EVENTS,
    FLAG_RESET,
    FLAG_VERSION,
};

static const struct option own_flags[] = {
    {"plugin-dir", required_argument, NULL, FLAG_PLUGIN_DIR},
    {"list-plugins", no_argument, NULL, FLAG_LIST_PLUGINS},
    {"list-events", optional_argument, NULL, FLAG_LIST_EVENTS},
    {"reset", no_argument, NULL, FLAG_RESET},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"help", no_argument, NULL, 'h'},
    {"verbose", no_argument, NULL, 'v'},
    {NULL, 0, NULL, 0},
};

struct invocation {
    char **argv;
    struct session_flags session;
    GPtrArray *plugin_directories;
    struct registry *registry;
    int mode; /* the flag that asks for something other than a recording, or 0 */
    const char *mode_argument;
    bool verbose;
};

static bool take_own_flag(void *data, int flag, const char *argument, GError **error)
{
    struct invocation *invocation = data;
    const char *next_word = invocation->argv[optind];

    if (flag == FLAG_PLUGIN_DIR) {
        g_ptr_array_add(invocation->plugin_directories, (void *)argument);
    } else if (flag == 'v') {
        invocation->verbose = true;
    } else if (invocation->mode && flag != 'h') {
        return fail(error, STATUS_BAD_USAGE, "%s cannot be combined with an earlier option",
                    invocation->argv[optind - 1]);
    } else {
        invocation->mode = flag;
        invocation->mode_argument = argument;
        /* getopt takes an optional argument only after "=". */
        if (flag == FLAG_LIST_EVENTS && !argument && next_word && next_word[0] != '-')
            invocation->mode_argument = invocation->argv[optind++];
    }
    return true;
}

static bool load_plugins(const struct invocation *invocation, GError **error)
{
    g_autofree char *installed = default_plugin_directory();

    for (guint i = 0; i < invocation->plugin_directories->len; i++)
        if (!registry_load_directory(invocation->registry, invocation->plugin_directories->pdata[i],
                                     false, error))
            return false;
    return registry_load_directory(invocation->registry, installed, true, error);
}

static void list_plugins(const struct registry *registry)
{
    for (guint i = 0; i < registry->plugins->len; i++) {
        const struct plugin *plugin = registry->plugins->pdata[i];

        log_result("%s: %s", plugin->entry.name, plugin->entry.help ? plugin->entry.help : "");
        log_result("    from %s", plugin->path);
        describe_options(plugin->entry.options, 4);
        if (plugin->entry.sample)
            describe_options(PROBESD_OPTIONS(sample_period_option), 4);
        putchar('\n');
    }
    log_result("Keys of the session itself:");
    describe_options(session_options, 4);
}

static void act(struct invocation *invocation, const char *action, GError **error)
{
    const struct session_owner owner = {.message = print_message, .data = &invocation->verbose};

    if (invocation->registry->plugins->len == 0)
        fail(error, STATUS_FAILED, "no plugin is loaded; name their directory with --plugin-dir");
    else
        run_action(invocation->registry, &owner, action,
                   invocation->mode_argument ? invocation->mode_argument : "", error);
}

static json_t *canonicalize(void *registry, json_t *config, GError **error)
{
    return plan_validate(registry, config, true, error);
}

static int run_session(const struct invocation *invocation, GError **error)
{
    const struct session_flags *flags = &invocation->session;
    g_autoptr(json_t) config =
        session_flags_to_json(flags, canonicalize, invocation->registry, error);
    /* Without a daemon a session has only its user's own rights, so no option is held back. */
    struct plan *plan = config ? plan_new(invocation->registry, config, true, error) : NULL;
    int status = STATUS_DONE;

    if (!plan)
        return STATUS_BAD_USAGE;
    if (flags->print_config) {
        json_dumpf(plan->json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        putchar('\n');
    } else {
        status = record(
            &(struct record_request){plan, flags->command, flags->dry_run, invocation->verbose},
            error);
    }
    plan_free(plan);
    return status;
}

static int run(struct invocation *invocation, GError **error)
{
    if (invocation->mode == 'h')
        printf("%s%s%s", usage, session_flags_help, own_flags_help);
    else if (invocation->mode == FLAG_VERSION)
        puts(PACKAGE_STRING);
    else if (!load_plugins(invocation, error))
        return STATUS_BAD_USAGE;
    else if (invocation->mode == FLAG_LIST_PLUGINS)
        list_plugins(invocation->registry);
    else if (invocation->mode)
        act(invocation, invocation->mode == FLAG_RESET ? "reset" : "list-events", error);
    else
        return run_session(invocation, error);
    return STATUS_DONE;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {
        .argv = argv, .plugin_directories = g_ptr_array_new(), .registry = registry_new()};
    g_autoptr(GError) error = NULL;
    int status = STATUS_BAD_USAGE;

    if (session_flags_parse(&invocation.session, argc, argv, own_flags, take_own_flag, &invocation,
                            &error))
        status = run(&invocation, &error);
    if (!error && fflush(stdout) != 0)
        fail(&error, STATUS_FAILED, "cannot write to standard output: %s", g_strerror(errno));
    if (error) {
        log_message("%s", error->message);
        status = error->code;
    }
    session_flags_clear(&invocation.session);
    registry_free(invocation.registry);
    g_ptr_array_unref(invocation.plugin_directories);
    return status;
}
