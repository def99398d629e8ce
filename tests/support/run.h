/* Running the staged probesd, or any other program, with its output captured. */
#ifndef PROBESD_TESTS_RUN_H
#define PROBESD_TESTS_RUN_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif
/* ThreadSanitizer starts one of its own. */
#ifdef __SANITIZE_THREAD__
#define IDLE_THREADS 2
#else
#define IDLE_THREADS 1
#endif

typedef struct run {
    pid_t pid;  /* 0 once it has been waited for */
    int status; /* as a shell gives it: 128 plus the number for a signal */
    char *out;  /* terminated, though it may be binary */
    size_t out_size;
    char *err;
    int out_fd;
    int err_fd;
} Run;

struct run_setup {
    const char *program;    /* found in PATH; NULL for probesd in $PROBESD_BINDIR */
    const char *input;      /* NULL for none */
    void (*in_child)(void); /* just before exec; may be NULL */
};

/* `arguments` ends with NULL and leaves out the program's name. */
Run *run_start(const struct run_setup *setup, const char *const *arguments);
/* Waits for the end, sets status, out and err, and returns `run`. */
Run *run_wait(Run *run);
/* Sends the signal first. */
Run *run_stop(Run *run, int signal_number);
/* Waits until standard error has `text`. Fails the test if the program ends without it. */
void run_wait_for_message(Run *run, const char *text);
/* Likewise, until a file exists. */
void run_wait_for_file(Run *run, const char *path);
/* Kills the program if it still runs. */
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define START_PROBESD(...) run_start(&(struct run_setup){0}, ARGUMENTS(__VA_ARGS__))
#define RUN_PROBESD(...) run_wait(START_PROBESD(__VA_ARGS__))
#define RUN_PROGRAM(name, ...) \
    run_wait(run_start(&(struct run_setup){.program = (name)}, ARGUMENTS(__VA_ARGS__)))

#endif
