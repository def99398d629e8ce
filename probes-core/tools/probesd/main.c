#include "config/describe.h"
#include "config/merge.h"
#include "config/schema.h"
#include "config/session_options.h"
#include "host/guard.h"
#include "host/session.h"
#include "lib/log.h"
#include "tools/common/install_paths.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"
#include "tools/probesd/check_plugin.h"
#include "tools/probesd/record.h"
#include "tools/probesd/serve.h"

#include <errno.h>
#include <unistd.h>

static const char usage[] =
    "Usage: probesd [OPTION]... [-- COMMAND ARG...]   record this machine\n"
    "       probesd --replay SNAPSHOT [-o FILE]       convert an existing recording\n"
    "       probesd --listen SOCKET [--group GROUP]   be the daemon, for probesctl\n"
    "       probesd --traced [SOCKET]                 serve Perfetto's traced\n"
    "       probesd --list-events [GLOB] | --list-plugins | --reset | --version\n"
    "\n";

struct invocation {
    struct session_flags session;
    GPtrArray *plugin_directories;
    struct registry *registry;
    const char *mode; /* the flag that asks for something other than a recording, or "" */
    const char *mode_argument;
    bool verbose;
    bool trusts_traced;
    struct daemon_settings daemon;
    const char *daemon_flag; /* one that was given, or NULL */
};

static bool take_mode(void *data, const struct flag *flag, const char *argument, GError **error)
{
    struct invocation *invocation = data;

    if (*invocation->mode && flag->letter != 'h')
        return fail(error, EINVAL, "--%s and --%s do not go together", invocation->mode,
                    flag->name);
    invocation->mode = flag->name;
    invocation->mode_argument = argument ? argument : "";
    return true;
}

static bool take_setting(void *data, const struct flag *flag, const char *argument,
                         GError **error G_GNUC_UNUSED)
{
    struct invocation *invocation = data;

    if (flag->letter == 'v')
        invocation->verbose = true;
    else if (!argument)
        invocation->trusts_traced = true;
    else
        g_ptr_array_add(invocation->plugin_directories, (void *)argument);
    return true;
}

static bool take_for_daemon(void *data, const struct flag *flag, const char *argument,
                            GError **error)
{
    struct invocation *invocation = data;

    invocation->daemon_flag = flag->name;
    return take_daemon_setting(&invocation->daemon, flag, argument, error);
}

static const struct flag own_flags[] = {
    {"plugin-dir", 0, "DIR", take_setting, NULL, "load plugins from here too"},
    {"verbose", 'v', NULL, take_setting, NULL, "say what the sources are doing"},
    {"listen", 0, "SOCKET", take_mode, NULL, "be the daemon, for probesctl"},
    {"group", 0, "GROUP", take_for_daemon, NULL, "who may use the daemon, beside root"},
    {"max-sessions", 0, "N", take_for_daemon, NULL, "in the daemon at once; by default, 128"},
    {"max-memory", 0, "SIZE", take_for_daemon, NULL, "for their buffers; by default, a quarter"},
    {"traced", 0, "[SOCKET]", take_mode, NULL, "be the data sources of Perfetto's traced"},
    {"trust-traced", 0, NULL, take_setting, NULL, "let it use the keys that are for root"},
    {"list-plugins", 0, NULL, take_mode, NULL, "print the data sources and all their keys"},
    {"list-events", 0, "[GLOB]", take_mode, NULL,
     "print this kernel's events; with -v, their fields"},
    {"print-schema", 0, NULL, take_mode, NULL, "print a JSON Schema of configurations"},
    {"check-plugin", 0, "FILE", take_mode, NULL, "test a plugin against the rules"},
    {"reset", 0, NULL, take_mode, NULL, "undo what a killed probesd left in tracefs"},
    {"version", 0, NULL, take_mode, NULL, "print the version"},
    {"help", 'h', NULL, take_mode, NULL, "print the common flags"},
    {"help-all", 0, NULL, take_mode, NULL, "print all of them"},
    {0},
};

static bool is_mode(const struct invocation *invocation, const char *mode)
{
    return strcmp(invocation->mode, mode) == 0;
}

static void explain_common(void)
{
    fputs(usage, stdout);
    session_flags_explain_common();
    puts("\nExample: sudo probesd -e 'sched/*' -e irq -o make.pftrace -- make\n"
         "See probesd --help-all for every flag, and man probesd for the manual.");
}

static void explain_all(void)
{
    fputs(usage, stdout);
    session_flags_explain();
    flags_explain(own_flags);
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

static void print_schema(const struct registry *registry)
{
    g_autoptr(json_t) schema = schema_new();

    for (guint i = 0; i < registry->plugins->len; i++) {
        const struct plugin *plugin = registry->plugins->pdata[i];

        schema_add_source(schema, plugin->entry.name, plugin->entry.help, plugin_options(plugin));
    }
    print_config(schema);
}

static void act(struct invocation *invocation, GError **error)
{
    const struct session_owner owner = {
        .message = print_message, .data = &invocation->verbose, .uid = geteuid()};
    const bool lists_fields = invocation->verbose && is_mode(invocation, "list-events");

    if (invocation->registry->plugins->len == 0)
        fail(error, EIO, "no plugin is loaded; name their directory with --plugin-dir");
    else
        run_action(invocation->registry, &owner,
                   lists_fields ? "describe-events" : invocation->mode, invocation->mode_argument,
                   error);
}

static json_t *canonicalize(void *registry, json_t *given, GError **error)
{
    return config_validate(registry, given, true, error);
}

static int run_session(const struct invocation *invocation, GError **error)
{
    const struct session_flags *flags = &invocation->session;
    g_autoptr(json_t) given =
        session_flags_to_json(flags, canonicalize, invocation->registry, error);
    /* Without a daemon a session has only its user's own rights, so no option is held back. */
    struct session_config *config =
        given ? session_config_new(invocation->registry, given, true, error) : NULL;
    int status = STATUS_DONE;

    if (!config)
        return STATUS_BAD_USAGE;
    if (flags->print_config)
        print_config(config->json);
    else
        status = record(invocation->registry, config, flags, invocation->verbose, error);
    session_flags_locate(flags, error);
    session_config_free(config);
    return status;
}

static int run_check(const struct invocation *invocation, GError **error)
{
    const struct plugin *plugin =
        registry_load_file(invocation->registry, invocation->mode_argument, error);

    if (!plugin || !load_plugins(invocation, error))
        return STATUS_FAILED;
    g_autoptr(json_t) given =
        json_pack("{sisis{si}s[{s{ss}}]}", "flush_timeout_ms", 1000, "data_source_stop_timeout_ms",
                  3000, "incremental_state_config", "clear_period_ms", 200, "data_sources",
                  "config", "name", plugin->entry.name);
    if (invocation->session.files->len) {
        g_autoptr(json_t) added =
            session_flags_to_json(&invocation->session, canonicalize, invocation->registry, error);

        if (!added)
            return STATUS_BAD_USAGE;
        merge_sessions(given, added);
    }
    struct session_config *config = session_config_new(invocation->registry, given, true, error);
    /* It takes seconds at most, and its sessions must be taken down. */
    struct signals signals = {0};
    const bool is_sound = config && signals_watch(&signals, error) && check_plugin(plugin, config);
    signals_unwatch(&signals);
    g_clear_pointer(&config, session_config_free);
    return is_sound ? STATUS_DONE : STATUS_FAILED;
}

static void run_daemon(struct invocation *invocation, GError **error)
{
    invocation->daemon.socket_path = invocation->mode_argument;
    invocation->daemon.verbose = invocation->verbose;
    if (session_flags_are_given(&invocation->session))
        fail(error, EINVAL, "--listen takes no session; give that to probesctl record");
    else
        serve_clients(invocation->registry, &invocation->daemon, error);
}

static void run_producer(const struct invocation *invocation, GError **error)
{
    const struct producer_settings settings = {invocation->mode_argument, invocation->trusts_traced,
                                               invocation->verbose};

    if (session_flags_are_given(&invocation->session))
        fail(error, EINVAL, "--traced takes no session; give that to perfetto");
    else
        serve_traced(invocation->registry, &settings, error);
}

static int run(struct invocation *invocation, GError **error)
{
    if (is_mode(invocation, "help"))
        explain_common();
    else if (is_mode(invocation, "help-all"))
        explain_all();
    else if (is_mode(invocation, "version"))
        puts(PACKAGE_STRING);
    else if (invocation->daemon_flag && !is_mode(invocation, "listen"))
        fail(error, EINVAL, "--%s goes with --listen", invocation->daemon_flag);
    else if (invocation->trusts_traced && !is_mode(invocation, "traced"))
        fail(error, EINVAL, "--trust-traced goes with --traced");
    else if (is_mode(invocation, "check-plugin"))
        return run_check(invocation, error);
    else if (!load_plugins(invocation, error))
        return STATUS_BAD_USAGE;
    else if (is_mode(invocation, "list-plugins"))
        list_plugins(invocation->registry);
    else if (is_mode(invocation, "print-schema"))
        print_schema(invocation->registry);
    else if (is_mode(invocation, "listen"))
        run_daemon(invocation, error);
    else if (is_mode(invocation, "traced"))
        run_producer(invocation, error);
    else if (*invocation->mode)
        act(invocation, error);
    else
        return run_session(invocation, error);
    return STATUS_DONE;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct invocation invocation = {
        .mode = "", .plugin_directories = g_ptr_array_new(), .registry = registry_new()};
    g_autoptr(GError) error = NULL;
    int status = STATUS_BAD_USAGE;

    /* GLib aborts if it finds no descriptor for this, so it gets one of the first. */
    g_main_context_default();
    guard_install(invocation.registry);
    if (session_flags_parse(&invocation.session, argv, (struct flag_group){own_flags, &invocation},
                            &error))
        status = run(&invocation, &error);
    if (!error && fflush(stdout) != 0)
        fail(&error, EIO, "cannot write to standard output: %s", g_strerror(errno));
    if (error) {
        log_message("%s", error->message);
        status = (int)error_status(error);
    }
    session_flags_clear(&invocation.session);
    registry_free(invocation.registry);
    g_ptr_array_unref(invocation.plugin_directories);
    guard_allow_exit();
    return status;
}
