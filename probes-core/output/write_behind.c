#include "output/write_behind.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define STRETCH ((off_t)2 << 20)

struct write_behind {
    int fd;
    uint64_t stretches_posted;
    bool has_thread;
    pthread_t thread;
    sem_t stretches;
    atomic_bool is_ending;
};

/* All of this is advice: where the kernel declines it, the file is written as any other. */
static void *run(void *data)
{
    struct write_behind *behind = data;
    struct stat status;

    pthread_setname_np(pthread_self(), "probesd-behind");
    for (off_t at = 0; sem_wait(&behind->stretches) == 0 && !atomic_load(&behind->is_ending);
         at += STRETCH) {
        /* Blocks that are set aside in bulk need no bookkeeping one by one. */
        fallocate(behind->fd, FALLOC_FL_KEEP_SIZE, at + STRETCH, 2 * STRETCH);
        sync_file_range(behind->fd, at, STRETCH, SYNC_FILE_RANGE_WRITE);
        /* Only what has reached the disk goes, so each stretch gets several chances. */
        if (at)
            posix_fadvise(behind->fd, MAX(at - 8 * STRETCH, 0), MIN(at, 8 * STRETCH),
                          POSIX_FADV_DONTNEED);
    }
    /* Gives back what was set aside and not used. */
    if (fstat(behind->fd, &status) == 0 && ftruncate(behind->fd, status.st_size) != 0)
        errno = 0;
    return NULL;
}

struct write_behind *write_behind_new(int fd)
{
    struct write_behind *behind = g_new0(struct write_behind, 1);

    behind->fd = fd;
    sem_init(&behind->stretches, 0, 0);
    return behind;
}

void write_behind_free(struct write_behind *behind)
{
    atomic_store(&behind->is_ending, true);
    sem_post(&behind->stretches);
    if (behind->has_thread)
        pthread_join(behind->thread, NULL);
    sem_destroy(&behind->stretches);
    g_free(behind);
}

void write_behind_advance(struct write_behind *behind, uint64_t size)
{
    for (; behind->stretches_posted < size / STRETCH; behind->stretches_posted++) {
        if (behind->stretches_posted == 0)
            behind->has_thread = pthread_create(&behind->thread, NULL, run, behind) == 0;
        sem_post(&behind->stretches);
    }
}
