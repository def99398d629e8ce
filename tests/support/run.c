#include "support/run.h"

#include <check.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_EXECUTE = 127,
    SIGNAL_STATUS = 128,
    POLL_MICROSECONDS = 2000,
};

/* Unlike a pipe, this never blocks the program. */
static int memory_file(const char *text)
{
    const int fd = memfd_create("capture", MFD_CLOEXEC);

    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(pwrite(fd, text, strlen(text), 0), (ssize_t)strlen(text));
    return fd;
}

static char *read_memory_file(int fd, size_t *size)
{
    struct stat status;

    ck_assert_int_eq(fstat(fd, &status), 0);
    char *bytes = g_malloc0((size_t)status.st_size + 1);
    ck_assert_int_eq(pread(fd, bytes, (size_t)status.st_size, 0), status.st_size);
    if (size)
        *size = (size_t)status.st_size;
    return bytes;
}

static char *staged_probesd(void)
{
    const char *directory = g_getenv("PROBESD_BINDIR");

    ck_assert_msg(directory, "PROBESD_BINDIR is not set; run the tests with make check");
    return g_build_filename(directory, "probesd", NULL);
}

G_GNUC_NORETURN static void become(const struct run_setup *setup, const Run *run, int input,
                                   char **argv)
{
    dup2(input, STDIN_FILENO);
    dup2(run->out_fd, STDOUT_FILENO);
    dup2(run->err_fd, STDERR_FILENO);
    /* A shell starts its background jobs with these ignored. */
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    if (setup->in_child)
        setup->in_child();
    execvp(argv[0], argv);
    perror(argv[0]);
    _exit(CANNOT_EXECUTE);
}

Run *run_start(const struct run_setup *setup, const char *const *arguments)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    const int input = memory_file(setup->input ? setup->input : "");
    Run *run = g_new0(Run, 1);

    g_ptr_array_add(argv, setup->program ? g_strdup(setup->program) : staged_probesd());
    for (; *arguments; arguments++)
        g_ptr_array_add(argv, g_strdup(*arguments));
    g_ptr_array_add(argv, NULL);
    run->out_fd = memory_file("");
    run->err_fd = memory_file("");
    run->pid = fork();
    if (run->pid == 0)
        become(setup, run, input, (char **)argv->pdata);
    ck_assert_int_gt(run->pid, 0);
    close(input);
    return run;
}

static void collect_output(Run *run)
{
    g_free(run->out);
    g_free(run->err);
    run->out = read_memory_file(run->out_fd, &run->out_size);
    run->err = read_memory_file(run->err_fd, NULL);
}

static void reap(Run *run, int flags)
{
    int status = 0;

    if (run->pid && TEMP_FAILURE_RETRY(waitpid(run->pid, &status, flags)) == run->pid) {
        run->pid = 0;
        run->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
    }
    collect_output(run);
    /* A sanitizer exits with the same status as a failure that a test may expect. */
    if (strstr(run->err, "Sanitizer") || strstr(run->err, "runtime error:")) {
        fputs(run->err, stderr);
        ck_abort_msg("a sanitizer found a fault in the program");
    }
}

Run *run_wait(Run *run)
{
    reap(run, 0);
    return run;
}

Run *run_stop(Run *run, int signal_number)
{
    if (run->pid)
        kill(run->pid, signal_number);
    return run_wait(run);
}

static void wait_until(Run *run, bool (*has_come)(const Run *, const char *), const char *awaited)
{
    for (reap(run, WNOHANG); !has_come(run, awaited); reap(run, WNOHANG)) {
        ck_assert_msg(run->pid, "status %d before \"%s\"; stderr: %.1500s", run->status, awaited,
                      run->err);
        g_usleep(POLL_MICROSECONDS);
    }
}

static bool has_said(const Run *run, const char *text)
{
    return strstr(run->err, text) != NULL;
}

static bool has_made(const Run *run G_GNUC_UNUSED, const char *path)
{
    return access(path, F_OK) == 0;
}

void run_wait_for_message(Run *run, const char *text)
{
    wait_until(run, has_said, text);
}

void run_wait_for_file(Run *run, const char *path)
{
    wait_until(run, has_made, path);
}

void run_free(Run *run)
{
    if (run->pid)
        run_stop(run, SIGKILL);
    close(run->out_fd);
    close(run->err_fd);
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}
