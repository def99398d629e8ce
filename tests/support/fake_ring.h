/* Lays out records in pages as the kernel's ring buffer does. */
#ifndef PROBESD_TESTS_FAKE_RING_H
#define PROBESD_TESTS_FAKE_RING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    FAKE_PADDING = 29,
    FAKE_TIME_EXTEND = 30,
    FAKE_ABSOLUTE_TIME = 31,
};

typedef struct fake_ring {
    GByteArray *pages;
    uint32_t page_size;
    uint32_t long_size;
    uint32_t used; /* of the last page's data */
    uint64_t time;
} FakeRing;

FakeRing *fake_ring_new(uint32_t page_size, uint32_t long_size);
void fake_ring_free(FakeRing *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeRing, fake_ring_free)

/* The text of events/header_page. */
char *fake_header_page(uint32_t page_size, uint32_t long_size);
/* The largest record that fits a page. */
uint32_t fake_ring_largest_record(const FakeRing *ring);

void fake_ring_turn_page(FakeRing *ring, uint64_t time);
/* Turns the page, extends the time and takes the long form where needed. */
void fake_ring_add(FakeRing *ring, uint64_t time, const void *bytes, size_t size);
/* Appends a record's header and one more word, whatever they say. */
void fake_ring_add_raw(FakeRing *ring, uint32_t type, uint32_t delta, uint32_t word);
/* Flags the last page, which must be complete, as following a loss. 0 stores no count. */
void fake_ring_flag_loss(FakeRing *ring, uint64_t count);
/* Overwrites the last page's length and flags. */
void fake_ring_set_commit(FakeRing *ring, uint64_t commit);

#endif
