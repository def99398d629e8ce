/* The worker reads a mapped file that is not in memory, a page at a time. */
#include "planted.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    PAGES = 3000,
};

static const volatile char *pages;

NAMED void scan_index(void)
{
    for (size_t i = 0; i < PAGES; i++)
        (void)pages[i * 7 % PAGES * PAGE];
}

static void *worker(void *unused)
{
    be_named("worker");
    for (int round = 0; round < ROUNDS; round++) {
        sleep_ms(10);
        if (round == BAD_ROUND)
            scan_index();
    }
    return unused;
}

int main(void)
{
    static const char page[PAGE] = {1};
    const int fd = open("index", O_RDWR | O_CREAT, 0600);

    for (int i = 0; i < PAGES; i++)
        MUST(write(fd, page, PAGE) == PAGE);
    MUST(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    void *mapped = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ, MAP_SHARED, fd, 0);
    MUST(mapped != MAP_FAILED && madvise(mapped, (size_t)PAGES * PAGE, MADV_RANDOM) == 0);
    pages = mapped;
    return pthread_join(start(worker), NULL);
}
