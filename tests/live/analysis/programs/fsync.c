/* The worker's small fsync waits behind another process's large one. */
#include "planted.h"

#include <fcntl.h>
#include <sys/wait.h>

static char block[1 << 20];

static int flood(void)
{
    const int fd = open("bulk", O_WRONLY | O_CREAT, 0600);

    be_named("writer");
    for (int i = 0; i < 384; i++)
        MUST(write(fd, block, sizeof block) == sizeof block);
    return fsync(fd);
}

NAMED void commit_log(int fd)
{
    MUST(pwrite(fd, block, 512, 0) == 512 && fdatasync(fd) == 0);
}

int main(void)
{
    const int fd = open("log", O_WRONLY | O_CREAT, 0600);

    MUST(write(fd, block, 4096) == 4096 && fsync(fd) == 0);
    if (fork() == 0)
        return flood();
    be_named("worker");
    share_one_cpu(10);
    while (waitpid(-1, NULL, WNOHANG) == 0) {
        sleep_ms(5);
        commit_log(fd);
    }
    return 0;
}
