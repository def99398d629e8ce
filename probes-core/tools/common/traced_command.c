#include "tools/common/traced_command.h"

#include "host/crash_cleanup.h"
#include "host/exit_status.h"
#include "lib/files.h"
#include "lib/log.h"
#include "tools/common/command_user.h"
#include "tools/common/descendants.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    POLL_MS = 50,
    /* Before a wait is worth a message. */
    NOTICE_MS = 1000,
    GRACE_MS = 5000,
    ORPHANS_GRACE_MS = 2000,
};

G_GNUC_NORETURN static void await_release(int gate, const struct command_request *request,
                                          const CommandUser *user)
{
    int cause = !user || command_user_become(user) ? 0 : errno;
    const char *name = request->argv[0];
    /* Now, so that the search is not recorded as the command's failed calls. */
    const char *path = !strchr(name, '/') && g_getenv("PATH") ? g_find_program_in_path(name) : NULL;
    char go;

    if (read(gate, &go, 1) == 1) {
        if (request->keeps_off_stdout)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        if (!cause && execvp(path ? path : name, request->argv) != 0)
            cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(STATUS_FAILED);
}

bool traced_command_hold(struct traced_command *command, const struct command_request *request,
                         GError **error)
{
    g_autoptr(CommandUser) user = request->user ? command_user_find(request->user, error) : NULL;
    int gate[2];

    if (request->user && !user)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return fail(error, EIO, "cannot run %s: %s", request->argv[0], g_strerror(errno));
    command->strangers = descendants_find(NULL);
    /* So that its children can still be found when their parents have gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t pid = fork();
    const int cause = errno;
    if (pid == 0) {
        close(gate[0]);
        await_release(gate[1], request, user);
    }
    close(gate[1]);
    if (pid < 0) {
        close(gate[0]);
        return fail(error, EIO, "cannot run %s: %s", request->argv[0], g_strerror(cause));
    }
    command->request = *request;
    command->pid = pid;
    command->is_held = true;
    command->gate = gate[0];
    return true;
}

static gint64 after_ms(gint64 milliseconds)
{
    return g_get_monotonic_time() + milliseconds * 1000;
}

bool traced_command_release(struct traced_command *command)
{
    const int64_t limit_ms = command->request.time_limit_ms;
    int cause;

    command->deadline_us = limit_ms ? after_ms(limit_ms) : NO_DEADLINE_US;
    send(command->gate, "", 1, MSG_NOSIGNAL);
    if (read(command->gate, &cause, sizeof cause) == sizeof cause) {
        log_message("cannot run %s: %s", command->request.argv[0], g_strerror(cause));
        command->failure =
            cause == ENOENT || cause == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
        command->is_being_ended = true;
        return false;
    }
    close(command->gate);
    command->is_held = false;
    crash_cleanup_set_command(command->pid);
    return true;
}

void traced_command_note_end(struct traced_command *command, int status,
                             const struct signals *signals)
{
    command->pid = 0;
    crash_cleanup_set_command(0);
    /* A signal to the whole job reaches the command too, and is no failure of it. */
    if (!command->is_being_ended && !signals->stop_count)
        command->failure = shell_status(status);
}

static GHashTable *find_processes(const struct traced_command *command)
{
    GHashTable *processes = descendants_find(command->strangers);

    if (command->pid)
        g_hash_table_add(processes, GINT_TO_POINTER(command->pid));
    return processes;
}

/* Sends the signal to those that are not in the set `signalled`, and adds them. 0 is no signal.
 * Returns how many processes there are. */
static guint signal_processes(const struct traced_command *command, int signal_number,
                              GHashTable *signalled)
{
    g_autoptr(GHashTable) processes = find_processes(command);
    GHashTableIter all;

    g_hash_table_iter_init(&all, processes);
    for (void *pid; signal_number && g_hash_table_iter_next(&all, &pid, NULL);) {
        if (signalled && !g_hash_table_add(signalled, pid))
            continue;
        kill(GPOINTER_TO_INT(pid), signal_number);
        kill(GPOINTER_TO_INT(pid), SIGCONT);
    }
    return g_hash_table_size(processes);
}

/* These two also return at the next signal, and say whether what they waited for has ended. */
static bool wait_for_command(const struct traced_command *command, const struct signals *signals,
                             unsigned stop_count, gint64 deadline_us)
{
    while (command->pid && signals->stop_count <= stop_count &&
           g_get_monotonic_time() < deadline_us)
        wait_for_event(deadline_us);
    return !command->pid;
}

static bool wait_for_all(const struct traced_command *command, const struct signals *signals,
                         int signal_number, GHashTable *signalled, gint64 deadline_us)
{
    const unsigned stop_count = signals->stop_count;

    while (signal_processes(command, signal_number, signalled)) {
        if (signals->stop_count > stop_count || g_get_monotonic_time() >= deadline_us)
            return false;
        wait_for_event(after_ms(POLL_MS));
    }
    return true;
}

static void let_it_run(const struct traced_command *command, const struct signals *signals)
{
    if (!wait_for_command(command, signals, 0, MIN(command->deadline_us, after_ms(NOTICE_MS))) &&
        !signals->stop_count && g_get_monotonic_time() < command->deadline_us)
        log_message("the recording has ended, and %s runs on", command->request.argv[0]);
    wait_for_command(command, signals, 0, command->deadline_us);
}

static bool ignores_sigint(void)
{
    struct sigaction inherited;

    return sigaction(SIGINT, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

/* Whether a SIGINT would have been its end. */
static bool dies_of_sigint(pid_t pid)
{
    static const char *const masks[] = {"\nSigBlk:", "\nSigIgn:", "\nSigCgt:"};
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = file_read(AT_FDCWD, path);

    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
        const char *line = status ? strstr(status, masks[i]) : NULL;

        if (!line || g_ascii_strtoull(line + strlen(masks[i]), NULL, 16) & 1U << (SIGINT - 1))
            return false;
    }
    return true;
}

/* The terminal sends SIGINT to the whole job. Another sender may have, so it gets some time too. */
static void let_it_clean_up(struct traced_command *command, const struct signals *signals)
{
    if (!signals->is_from_terminal &&
        !wait_for_command(command, signals, 1, after_ms(2 * (gint64)POLL_MS)) &&
        dies_of_sigint(command->pid))
        return;
    if (!wait_for_command(command, signals, 1, after_ms(NOTICE_MS)) && signals->stop_count == 1)
        log_message("waiting for %s to end; interrupt again to end it", command->request.argv[0]);
    command->ended_by_sigint = wait_for_command(
        command, signals, 1,
        signals->is_from_terminal ? NO_DEADLINE_US : after_ms(GRACE_MS - NOTICE_MS));
    if (command->ended_by_sigint)
        wait_for_all(command, signals, 0, NULL, after_ms(ORPHANS_GRACE_MS));
}

static void end_processes(struct traced_command *command, const struct signals *signals)
{
    g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);
    const char *name = command->request.argv[0];
    const gint64 deadline_us = after_ms(GRACE_MS);
    const unsigned stop_count = signals->stop_count;

    command->is_being_ended = true;
    const guint count = signal_processes(command, 0, NULL);
    if (!count)
        return;
    log_message("%s, so SIGTERM ends %s%s%s",
                signals->stop_count ? "interrupted" : "the time is up",
                command->pid ? "" : "what is left of ", name,
                command->pid && count > 1 ? " and its children" : "");
    signal_processes(command, SIGTERM, signalled);
    /* What it starts while it cleans up is spared until it has gone. */
    if (wait_for_command(command, signals, stop_count, deadline_us) &&
        wait_for_all(command, signals, SIGTERM, signalled, deadline_us))
        return;
    log_message("%s or its children are still running, and get SIGKILL", name);
    if (!wait_for_all(command, signals, SIGKILL, NULL, after_ms(NOTICE_MS)))
        log_message("%s or its children cannot be ended", name);
}

void traced_command_finish(struct traced_command *command, const struct signals *signals)
{
    if (!command->request.argv || command->is_held)
        return;
    let_it_run(command, signals);
    if (!command->pid && !signals->stop_count)
        return;
    if (signals->first_stop == SIGINT && !ignores_sigint())
        let_it_clean_up(command, signals);
    end_processes(command, signals);
}

void traced_command_clear(struct traced_command *command)
{
    if (command->is_held) {
        close(command->gate);
        if (command->pid && kill(command->pid, SIGKILL) == 0)
            waitpid(command->pid, NULL, 0);
    }
    g_clear_pointer(&command->strangers, g_hash_table_unref);
}
