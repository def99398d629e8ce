/* The worker's small fsync waits behind another process's large one. */
#include "planted.h"

#include <fcntl.h>
#include <sys/wait.h>

static char block[1 << 20];
static int log_fd;

static int flood(void)
{
    const int fd = open("bulk", O_WRONLY | O_CREAT, 0600);

    be_named("writer");
    for (int i = 0; i < 384; i++)
        MUST(write(fd, block, sizeof block) == sizeof block);
    return fsync(fd);
}

NAMED void commit_log(void)
{
    MUST(pwrite(log_fd, block, 512, 0) == 512 && fdatasync(log_fd) == 0);
}

static void *worker(void *unused)
{
    be_named("worker");
    share_one_cpu(10);
    while (waitpid(-1, NULL, WNOHANG) == 0) {
        sleep_ms(5);
        commit_log();
    }
    return unused;
}

int main(void)
{
    log_fd = open("log", O_WRONLY | O_CREAT, 0600);
    MUST(write(log_fd, block, 4096) == 4096 && fsync(log_fd) == 0);
    return fork() == 0 ? flood() : pthread_join(start(worker), NULL);
}
