#include "lib/error.h"
#include "lib/log.h"
#include "lib/nearest.h"
#include "output/trace_file.h"
#include "tools/common/messages.h"
#include "tools/probesctl/commands.h"
#include "tools/probesctl/out_of_memory.h"
#include "tools/probesctl/remote_record.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>

static const char usage[] =
    "Usage: probesctl COMMAND [OPTION]...\n"
    "Read a trace, with no daemon or privilege:\n"
    "  why --comm NAME FILE       the cause of a thread's worst stall\n"
    "  report [KIND] FILE         functions, waits, calls, files, disks and more\n"
    "  flame FILE                 a flame graph of where threads ran or blocked\n"
    "  diff BEFORE AFTER          what changed between two traces\n"
    "  top FILE|-                 the reports on a full screen\n"
    "  summary FILE               events, losses, top threads and wake-up latency\n"
    "  dump FILE                  the events in order, as text or JSON\n"
    "\n"
    "Use the daemon:\n"
    "  record [-- COMMAND ARG...] record a session\n"
    "  sessions                   list the sessions\n"
    "  start NAME                 start one that has deferred_start\n"
    "  flush NAME                 bring its output up to date\n"
    "  snapshot NAME -o FILE      save its ring, and go on\n"
    "  trigger TRIGGER [NAME]     fire a trigger, by default in all of yours\n"
    "  stop NAME|--all            end it, and wait for its output\n"
    "\n";

struct invocation {
    const char *socket;
    const char *name;
    const char *output;
    bool detach;
    bool force;
    bool is_for_all;
    bool verbose;
    bool wants_help;
    bool wants_all_help;
    bool wants_version;
    GPtrArray *operands;
    struct session_flags session;
    struct probesd_client *client;
};

struct verb {
    const char *name;
    const char *operands; /* for messages */
    guint fewest;
    guint most;
    const struct flag *flags;
    int (*run)(struct invocation *invocation, GError **error);
};

static bool take_setting(void *data, const struct flag *flag, const char *argument,
                         GError **error G_GNUC_UNUSED)
{
    struct invocation *invocation = data;

    if (strcmp(flag->name, "socket") == 0)
        invocation->socket = argument;
    else if (strcmp(flag->name, "name") == 0)
        invocation->name = argument;
    else if (flag->letter == 'o')
        invocation->output = argument;
    invocation->force |= strcmp(flag->name, "force") == 0;
    invocation->detach |= strcmp(flag->name, "detach") == 0;
    invocation->is_for_all |= strcmp(flag->name, "all") == 0;
    invocation->wants_version |= strcmp(flag->name, "version") == 0;
    invocation->verbose |= flag->letter == 'v';
    invocation->wants_all_help |= strcmp(flag->name, "help-all") == 0;
    invocation->wants_help |= flag->letter == 'h' || invocation->wants_all_help;
    return true;
}

/* Each verb's table ends with these. */
#define COMMON_FLAGS                                                                    \
    {"socket", 0, "SOCKET", take_setting, NULL, "by default, " PROBESD_DEFAULT_SOCKET}, \
        {"verbose", 'v', NULL, take_setting, NULL, "say what the sources are doing"},   \
        {"help-all", 0, NULL, take_setting, NULL, NULL},                                \
        {"version", 0, NULL, take_setting, NULL, NULL},                                 \
    {                                                                                   \
        "help", 'h', NULL, take_setting, NULL, NULL                                     \
    }

static const struct flag common_flags[] = {COMMON_FLAGS, {0}};
static const struct flag snapshot_flags[] = {
    {"output", 'o', "FILE|-", take_setting, NULL, NULL},
    {"force", 0, NULL, take_setting, NULL, NULL},
    COMMON_FLAGS,
    {0},
};
static const struct flag stop_flags[] = {
    {"all", 0, NULL, take_setting, NULL, NULL},
    COMMON_FLAGS,
    {0},
};
static const struct flag record_flags[] = {
    {"name", 0, "NAME", take_setting, NULL, "what other commands call the session"},
    {"detach", 0, NULL, take_setting, NULL, "return at once, and leave the session running"},
    COMMON_FLAGS,
    {0},
};

static void on_message(void *verbose, bool is_warning, const char *text)
{
    print_message(verbose, is_warning ? PROBESD_LOG_WARNING : PROBESD_LOG_INFO, text);
}

static bool connect_daemon(struct invocation *invocation, GError **error)
{
    invocation->client = probesd_client_new();
    probesd_client_on_message(invocation->client, on_message, &invocation->verbose);
    return client_succeeded(invocation->client,
                            probesd_client_connect(invocation->client, invocation->socket), error);
}

/* To the session that the last operand names. */
static bool attach(struct invocation *invocation, GError **error)
{
    const char *name = invocation->operands->pdata[invocation->operands->len - 1];

    return connect_daemon(invocation, error) &&
           client_succeeded(invocation->client, probesd_client_attach(invocation->client, name),
                            error);
}

static int conclude(const struct invocation *invocation, int result, GError **error)
{
    return client_succeeded(invocation->client, result, error) ? STATUS_DONE : STATUS_FAILED;
}

static int run_record(struct invocation *invocation, GError **error)
{
    struct session_flags *flags = &invocation->session;

    if (invocation->detach && flags->command) {
        fail(error, EINVAL, "--detach does not go with a command, which ends the session");
        return STATUS_BAD_USAGE;
    }
    invocation->verbose |= flags->dry_run;
    if (invocation->name &&
        !config_set(flags->session, "unique_session_name", json_string(invocation->name), error))
        return STATUS_BAD_USAGE;
    return connect_daemon(invocation, error)
               ? remote_record(invocation->client, flags, invocation->detach, error)
               : STATUS_FAILED;
}

#define SESSION_ROW "%-6s %-12s %-10s %-9s %10s  %s"

static void print_session(void *has_heading, const struct probesd_session_info *session)
{
    const struct passwd *user = getpwuid(session->uid);
    g_autofree char *id = g_strdup_printf("%" PRIu64, session->id);
    g_autofree char *uid = g_strdup_printf("%" PRIu32, session->uid);
    g_autofree char *bytes = g_strdup_printf("%" PRIu64, session->bytes_written);

    if (!*(bool *)has_heading)
        log_result(SESSION_ROW, "NUMBER", "USER", "STATE", "CLIENT", "BYTES", "NAME");
    *(bool *)has_heading = true;
    log_result(SESSION_ROW, id, user ? user->pw_name : uid,
               session->state == PROBESD_PRIMED      ? "primed"
               : session->state == PROBESD_RECORDING ? "recording"
                                                     : "stopping",
               session->is_detached ? "detached" : "attached", bytes,
               *session->name ? session->name : "-");
}

static int run_sessions(struct invocation *invocation, GError **error)
{
    bool has_heading = false;

    if (!connect_daemon(invocation, error))
        return STATUS_FAILED;
    return conclude(invocation,
                    probesd_client_list(invocation->client, print_session, &has_heading), error);
}

static int run_start(struct invocation *invocation, GError **error)
{
    return attach(invocation, error)
               ? conclude(invocation, probesd_client_start(invocation->client), error)
               : STATUS_FAILED;
}

static int run_flush(struct invocation *invocation, GError **error)
{
    return attach(invocation, error)
               ? conclude(invocation, probesd_client_flush(invocation->client), error)
               : STATUS_FAILED;
}

static int run_snapshot(struct invocation *invocation, GError **error)
{
    struct trace_file *file =
        trace_file_prepare(invocation->output ? invocation->output : "", error);

    if (file && invocation->force)
        trace_file_force(file);
    const int fd = file && attach(invocation, error) ? trace_file_open(file, error) : -1;
    const bool is_saved =
        fd >= 0 &&
        client_succeeded(invocation->client, probesd_client_snapshot(invocation->client, fd),
                         error) &&
        trace_file_close(file, error) && trace_file_publish(file, error);

    if (is_saved && !invocation->output)
        log_message("saved %s", trace_file_name(file));
    g_clear_pointer(&file, trace_file_free);
    return is_saved ? STATUS_DONE : STATUS_FAILED;
}

static int run_trigger(struct invocation *invocation, GError **error)
{
    if (!(invocation->operands->len == 2 ? attach : connect_daemon)(invocation, error))
        return STATUS_FAILED;
    return conclude(invocation,
                    probesd_client_trigger(invocation->client, invocation->operands->pdata[0]),
                    error);
}

#define STOP_OPERANDS "a session's name, or --all"

static void note_number(void *numbers, const struct probesd_session_info *session)
{
    g_ptr_array_add(numbers, g_strdup_printf("%" PRIu64, session->id));
}

/* One that fails does not spare the rest. */
static int stop_all(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new_with_free_func(g_free);
    int status = STATUS_DONE;

    if (!connect_daemon(invocation, error) ||
        !client_succeeded(invocation->client,
                          probesd_client_list(invocation->client, note_number, numbers), error))
        return STATUS_FAILED;
    for (guint i = 0; i < numbers->len; i++) {
        g_autoptr(GError) failure = NULL;
        const int result = probesd_client_attach(invocation->client, numbers->pdata[i]);

        /* It has ended meanwhile. */
        if (result == -ESRCH)
            continue;
        const int own =
            status_of_session(invocation->client,
                              result ? result : probesd_client_stop(invocation->client), &failure);
        if (failure)
            log_message("session %s: %s", (const char *)numbers->pdata[i], failure->message);
        if (own != STATUS_DONE && status != STATUS_FAILED)
            status = own;
    }
    return status;
}

static int run_stop(struct invocation *invocation, GError **error)
{
    if (invocation->operands->len != !invocation->is_for_all) {
        fail(error, EINVAL, "stop takes " STOP_OPERANDS "; see --help");
        return STATUS_BAD_USAGE;
    }
    if (invocation->is_for_all)
        return stop_all(invocation, error);
    if (!attach(invocation, error))
        return STATUS_FAILED;
    return status_of_session(invocation->client, probesd_client_stop(invocation->client), error);
}

static const struct verb verbs[] = {
    {"record", "", 0, 0, record_flags, run_record},
    {"sessions", "no operand", 0, 0, common_flags, run_sessions},
    {"start", "a session's name", 1, 1, common_flags, run_start},
    {"flush", "a session's name", 1, 1, common_flags, run_flush},
    {"snapshot", "a session's name", 1, 1, snapshot_flags, run_snapshot},
    {"trigger", "a trigger's name, and perhaps a session's", 1, 2, common_flags, run_trigger},
    {"stop", STOP_OPERANDS, 0, 1, stop_flags, run_stop},
};

/* These have flags of their own, and need no daemon. */
static const struct {
    const char *name;
    int (*run)(char **argv, GError **error);
} file_verbs[] = {
    {"diff", run_diff},       {"dump", run_dump}, {"flame", run_flame}, {"report", run_report},
    {"summary", run_summary}, {"top", run_top},   {"why", run_why},
};

/* Removes the verb from the words, where only the common flags may come before it. */
static const char *take_verb(char **argv)
{
    for (char **word = argv + 1; *word; word++) {
        const char *verb = *word;

        if (strcmp(*word, "--socket") == 0 && word[1]) {
            word++;
        } else if (**word != '-') {
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            return verb;
        }
    }
    return NULL;
}

static const struct verb *find_verb(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(file_verbs); i++)
        g_ptr_array_add(names, (void *)file_verbs[i].name);
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (strcmp(verbs[i].name, name) == 0)
            return &verbs[i];
        g_ptr_array_add(names, (void *)verbs[i].name);
    }
    g_autofree char *hint = suggest_name(name, names, "see --help");
    fail(error, EINVAL, "unknown command \"%s\"%s", name, hint);
    return NULL;
}

static bool parse(struct invocation *invocation, const struct verb *verb, char **argv,
                  GError **error)
{
    const struct flag_group own = {verb ? verb->flags : common_flags, invocation};
    char **rest;

    if (verb && verb->run == run_record)
        return session_flags_parse(&invocation->session, argv, own, error);
    if (!flags_parse(&own, 1, argv, invocation->operands, &rest, error))
        return false;
    while (rest && *rest)
        g_ptr_array_add(invocation->operands, *rest++);
    return true;
}

static void explain(const struct invocation *invocation, const struct verb *verb)
{
    if (!verb || verb->run != run_record) {
        fputs(usage, stdout);
        flags_explain(common_flags);
        puts("\nFor more, give --help after a command.");
        return;
    }
    puts("Usage: probesctl record [OPTION]... [-- COMMAND ARG...]\n"
         "Records a session through the daemon.\n");
    (invocation->wants_all_help ? session_flags_explain : session_flags_explain_common)();
    flags_explain(record_flags);
    if (!invocation->wants_all_help)
        puts("\n--help-all lists every option.");
}

static int run(struct invocation *invocation, char **argv, GError **error)
{
    const char *name = take_verb(argv);

    for (size_t i = 0; name && i < G_N_ELEMENTS(file_verbs); i++)
        if (strcmp(file_verbs[i].name, name) == 0)
            return file_verbs[i].run(argv, error);
    const struct verb *verb = name ? find_verb(name, error) : NULL;
    if ((name && !verb) || !parse(invocation, verb, argv, error))
        return STATUS_BAD_USAGE;
    if (invocation->wants_help) {
        explain(invocation, verb);
    } else if (invocation->wants_version) {
        puts(PACKAGE_STRING);
    } else if (!verb) {
        fail(error, EINVAL, "a command is needed; see --help");
    } else if (invocation->operands->len < verb->fewest || invocation->operands->len > verb->most) {
        fail(error, EINVAL, "%s takes %s; see --help", verb->name, verb->operands);
    } else {
        return verb->run(invocation, error);
    }
    return STATUS_DONE;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    name_lack_of_memory();
    struct invocation invocation = {.operands = g_ptr_array_new()};
    g_autoptr(GError) error = NULL;
    int status = run(&invocation, argv, &error);

    if (!error && fflush(stdout) != 0)
        fail(&error, EIO, "cannot write to standard output: %s", g_strerror(errno));
    if (error) {
        log_message("%s", error->message);
        status = (int)error_status(error);
    }
    probesd_client_free(invocation.client);
    if (invocation.session.files)
        session_flags_clear(&invocation.session);
    g_ptr_array_unref(invocation.operands);
    return status;
}
