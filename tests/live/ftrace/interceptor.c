#include "live/ftrace/interceptor.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LISTENER_FD = 900
};

#define HAND_OVER(call)                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static bool install_filter(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        HAND_OVER(SYS_openat),
        HAND_OVER(SYS_write),
        HAND_OVER(SYS_mkdirat),
        HAND_OVER(SYS_unlinkat),
        HAND_OVER(SYS_readv),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                &(struct sock_fprog){G_N_ELEMENTS(code), code});

    return listener >= 0 && dup2((int)listener, LISTENER_FD) == LISTENER_FD;
}

static void filter_child(void)
{
    if (!install_filter())
        _exit(EXIT_FAILURE);
}

bool can_intercept_or_skip(void)
{
    const pid_t child = fork();
    int status = -1;

    if (child == 0)
        _exit(!install_filter());
    waitpid(child, &status, 0);
    if (status)
        say_skipped("failing single calls needs seccomp's user notification");
    return !status;
}

static char *path_of(const struct seccomp_notif *call)
{
    const int directory = (int)call->data.args[0];
    g_autofree char *link = directory == AT_FDCWD
                                ? g_strdup_printf("/proc/%u/cwd", call->pid)
                                : g_strdup_printf("/proc/%u/fd/%d", call->pid, directory);
    g_autofree char *base = g_file_read_link(link, NULL);
    g_autofree char *memory_path = g_strdup_printf("/proc/%u/mem", call->pid);
    char name[PATH_MAX] = "";

    if (call->data.nr != SYS_write && call->data.nr != SYS_readv) {
        const int memory = open(memory_path, O_RDONLY | O_CLOEXEC);

        if (pread(memory, name, sizeof name - 1, (off_t)call->data.args[1]) < 0)
            *name = '\0';
        close(memory);
    }
    return *name == '/' || !base ? g_strdup(name) : g_build_filename(base, name, NULL);
}

static void answer(int listener, call_judge *judge, void *data)
{
    struct seccomp_notif call = {0};

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return;
    g_autofree char *path = path_of(&call);
    const enum call_kind kind = call.data.nr == SYS_openat  ? CALL_OPENS
                                : call.data.nr == SYS_readv ? CALL_TAKES_PAGES
                                                            : CALL_CHANGES;
    const bool is_tracefs = g_str_has_prefix(path, TRACEFS) || strstr(path, "/fake/") ||
                            g_str_has_prefix(path, "/run/probesd");
    const int error = is_tracefs ? judge(kind, path, data) : 0;

    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){
              .id = call.id,
              .error = -error,
              .flags = error ? 0U : (unsigned)SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

Run *run_intercepted(const char *const *arguments, call_judge *judge, void *data)
{
    Run *run = run_start(&(struct run_setup){.in_child = filter_child}, arguments);
    const int process = (int)syscall(SYS_pidfd_open, run->pid, 0);
    int listener;

    ck_assert_int_ge(process, 0);
    WAIT_UNTIL((listener = (int)syscall(SYS_pidfd_getfd, process, LISTENER_FD, 0)) >= 0);
    struct pollfd watched[] = {{.fd = process, .events = POLLIN},
                               {.fd = listener, .events = POLLIN}};
    while (poll(watched, G_N_ELEMENTS(watched), -1) > 0 && !watched[0].revents)
        if (watched[1].revents & POLLIN)
            answer(listener, judge, data);
    close(listener);
    close(process);
    return run_wait(run);
}
