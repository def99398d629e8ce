#include "support/fake_ring.h"

enum {
    TYPE_BITS = 5,
    DELTA_BITS = 27,
    LARGEST_SMALL_RECORD = 112,
    WORD = 4,
};

FakeRing *fake_ring_new(uint32_t page_size, uint32_t long_size)
{
    FakeRing *ring = g_new(FakeRing, 1);

    *ring = (FakeRing){.pages = g_byte_array_new(), .page_size = page_size, .long_size = long_size};
    return ring;
}

void fake_ring_free(FakeRing *ring)
{
    g_byte_array_unref(ring->pages);
    g_free(ring);
}

char *fake_header_page(uint32_t page_size, uint32_t long_size)
{
    return g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                           "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
                           "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                           "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
                           long_size, 8 + long_size, page_size - 8 - long_size);
}

static uint32_t capacity(const FakeRing *ring)
{
    return ring->page_size - (uint32_t)sizeof ring->time - ring->long_size;
}

uint32_t fake_ring_largest_record(const FakeRing *ring)
{
    return capacity(ring) - 2 * WORD;
}

static uint8_t *last_page(const FakeRing *ring)
{
    return ring->pages->data + ring->pages->len - ring->page_size;
}

static uint8_t *end_of_data(const FakeRing *ring)
{
    return last_page(ring) + sizeof ring->time + ring->long_size + ring->used;
}

void fake_ring_set_commit(FakeRing *ring, uint64_t commit)
{
    memcpy(last_page(ring) + sizeof ring->time, &commit, ring->long_size);
}

void fake_ring_turn_page(FakeRing *ring, uint64_t time)
{
    g_byte_array_set_size(ring->pages, ring->pages->len + ring->page_size);
    memset(last_page(ring), 0, ring->page_size);
    memcpy(last_page(ring), &time, sizeof time);
    ring->time = time;
    ring->used = 0;
}

static uint32_t whole_words(size_t size)
{
    return (uint32_t)(size + WORD - 1) / WORD * WORD;
}

static void append(FakeRing *ring, const void *bytes, size_t size)
{
    g_assert(ring->used + size <= capacity(ring));
    memcpy(end_of_data(ring), bytes, size);
    ring->used += whole_words(size);
    fake_ring_set_commit(ring, ring->used);
}

void fake_ring_add_raw(FakeRing *ring, uint32_t type, uint32_t delta, uint32_t word)
{
    const uint32_t words[] = {delta << TYPE_BITS | type, word};

    append(ring, words, sizeof words);
}

void fake_ring_add(FakeRing *ring, uint64_t time, const void *bytes, size_t size)
{
    const uint32_t length = whole_words(size);
    const bool is_large = length > LARGEST_SMALL_RECORD;
    const uint32_t header_size = is_large ? 2 * WORD : WORD;
    const uint32_t extension_size = (time - ring->time) >> DELTA_BITS ? 2 * WORD : 0;

    if (!ring->pages->len || ring->used + extension_size + header_size + length > capacity(ring))
        fake_ring_turn_page(ring, time);
    uint64_t delta = time - ring->time;
    if (delta >> DELTA_BITS) {
        fake_ring_add_raw(ring, FAKE_TIME_EXTEND, (uint32_t)delta, (uint32_t)(delta >> DELTA_BITS));
        delta = 0;
    }
    const uint32_t header[] = {(uint32_t)delta << TYPE_BITS | (is_large ? 0 : length / WORD),
                               length + WORD};
    append(ring, header, header_size);
    append(ring, bytes, size);
    ring->time = time;
}

/* The kernel adds the first flag as a negative int. */
void fake_ring_flag_loss(FakeRing *ring, uint64_t count)
{
    fake_ring_set_commit(ring, ring->used + (uint64_t)INT32_MIN + (count ? UINT64_C(1) << 30 : 0));
    if (count) {
        g_assert(ring->used + ring->long_size <= capacity(ring));
        memcpy(end_of_data(ring), &count, ring->long_size);
    }
}
