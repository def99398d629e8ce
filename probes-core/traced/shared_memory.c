#include "traced/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 64 * 1024,
    PAGE_HEADER_SIZE = 8,
    /* A page's first word has its division, and two bits for each slot. */
    DIVISION_SHIFT = 28,
    SLOT_STATES = (1 << DIVISION_SHIFT) - 1,
    BEING_WRITTEN = 1,
    COMPLETE = 3,
};

struct shared_memory {
    uint8_t *start;
    size_t page_size;
    uint32_t page_count;
};

static struct shared_memory *map(int fd, size_t page_size, GError **error)
{
    struct stat file;

    if (page_size % SMALLEST_PAGE || page_size < SMALLEST_PAGE || page_size > LARGEST_PAGE ||
        fstat(fd, &file) != 0 || (uint64_t)file.st_size < page_size || file.st_size > INT32_MAX) {
        fail(error, EIO, "its shared memory has an impossible size");
        return NULL;
    }
    /* Otherwise it could shrink the memory, and crash us. */
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK)) {
        fail(error, EIO, "its shared memory is not sealed");
        return NULL;
    }
    const size_t count = (size_t)file.st_size / page_size;
    uint8_t *start = mmap(NULL, count * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED) {
        fail(error, EIO, "cannot map its shared memory: %s", g_strerror(errno));
        return NULL;
    }
    struct shared_memory *memory = g_new(struct shared_memory, 1);
    *memory = (struct shared_memory){start, page_size, (uint32_t)count};
    return memory;
}

struct shared_memory *shared_memory_map(int fd, size_t page_size, GError **error)
{
    struct shared_memory *memory = map(fd, page_size, error);

    close(fd);
    return memory;
}

void shared_memory_free(struct shared_memory *memory)
{
    munmap(memory->start, memory->page_count * memory->page_size);
    g_free(memory);
}

static _Atomic uint32_t *header_of(const struct shared_memory *memory, uint32_t page)
{
    return (_Atomic uint32_t *)(memory->start + page * memory->page_size);
}

static size_t slot_size(const struct shared_memory *memory, uint32_t division)
{
    static const size_t slots[] = {[1] = 1, 2, 4, 7, 14};

    return (memory->page_size - PAGE_HEADER_SIZE) / slots[division] & ~(size_t)3;
}

bool shared_memory_take(struct shared_memory *memory, size_t wanted, struct slot *slot)
{
    uint32_t division = 5;

    while (division > 1 && slot_size(memory, division) < wanted)
        division--;
    /* Always from the start, so that the far pages are touched only when the service is behind. */
    for (uint32_t page = 0; page < memory->page_count; page++) {
        _Atomic uint32_t *header = header_of(memory, page);
        uint32_t found = atomic_load_explicit(header, memory_order_relaxed);

        if (found & SLOT_STATES || !atomic_compare_exchange_strong(
                                       header, &found, division << DIVISION_SHIFT | BEING_WRITTEN))
            continue;
        *slot =
            (struct slot){(uint8_t *)header + PAGE_HEADER_SIZE, slot_size(memory, division), page};
        return true;
    }
    return false;
}

void shared_memory_complete(struct shared_memory *memory, const struct slot *slot)
{
    atomic_fetch_or(header_of(memory, slot->page), COMPLETE);
}
