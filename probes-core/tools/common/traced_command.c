#include "tools/common/traced_command.h"

#include "lib/error.h"
#include "lib/log.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNAL_STATUS_BASE = 128,
    GRACE_MS = 2000,
};

G_GNUC_NORETURN static void await_release(int gate, char *const *argv, bool keep_off_stdout)
{
    char go;

    if (read(gate, &go, 1) == 1) {
        if (keep_off_stdout)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[0], argv);
        send(gate, &(int){errno}, sizeof(int), MSG_NOSIGNAL);
    }
    _exit(STATUS_FAILED);
}

bool traced_command_hold(struct traced_command *command, char *const *argv, bool keep_off_stdout,
                         GError **error)
{
    int gate[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return fail(error, EIO, "cannot run %s: %s", argv[0], g_strerror(errno));
    /* A parent that ignored this signal would have the kernel discard the command's status. */
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    const int cause = errno;
    if (pid == 0) {
        close(gate[0]);
        await_release(gate[1], argv, keep_off_stdout);
    }
    close(gate[1]);
    if (pid < 0) {
        close(gate[0]);
        return fail(error, EIO, "cannot run %s: %s", argv[0], g_strerror(cause));
    }
    *command = (struct traced_command){.name = argv[0], .pid = pid, .gate = gate[0]};
    return true;
}

bool traced_command_release(struct traced_command *command, GError **error)
{
    int cause = 0;

    send(command->gate, "", 1, MSG_NOSIGNAL);
    const bool was_executed = read(command->gate, &cause, sizeof cause) != sizeof cause;
    close(command->gate);
    command->gate = -1;
    return was_executed || fail(error, EIO, "cannot run %s: %s", command->name, g_strerror(cause));
}

static bool reap(struct traced_command *command)
{
    int status;

    if (!command->pid || waitpid(command->pid, &status, WNOHANG) != command->pid)
        return false;
    command->pid = 0;
    /* Ctrl-C reaches the command too, and is no failure of it. */
    if (!command->was_interrupted)
        command->failure =
            WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
    return true;
}

bool traced_command_note_signal(struct traced_command *command, int signal_number)
{
    if (signal_number == SIGCHLD)
        return reap(command);
    command->was_interrupted = true;
    return true;
}

void traced_command_end(struct traced_command *command)
{
    if (!command->pid)
        return;
    if (command->gate >= 0)
        close(command->gate);
    command->was_interrupted = true;
    kill(command->pid, SIGTERM);
    for (int waited_ms = 0; waited_ms < GRACE_MS; waited_ms++) {
        if (reap(command))
            return;
        g_usleep(1000);
    }
    log_message("%s (pid %d) is still running after SIGTERM", command->name, command->pid);
    command->pid = 0;
}
