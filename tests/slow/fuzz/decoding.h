/* What the targets of the decoder share. */
#ifndef PROBESD_TESTS_FUZZ_DECODING_H
#define PROBESD_TESTS_FUZZ_DECODING_H

#include "encode/encoder.h"
#include "slow/fuzz/target.h"

/* Bits of an input's first byte. */
enum decoding_choice {
    WITH_COLUMNS = 1 << 0,
    WITH_MARKER_RULES = 1 << 1,
    WITH_RAW_POINTERS = 1 << 2,
    TABLE_CHOICES = (1 << 3) - 1,
    WITH_REFUSALS = 1 << 3,
    WITH_WINDOW = 1 << 4,
};

/* An empty table with a fixed key. All share the symbols and strings of the fixture in ./snapshot.
 */
struct table *fuzz_table_new(uint32_t long_size, uint8_t choices);
void fuzz_table_free(struct table *table);

/* The copy has the slack that readers leave after a page, and no more. */
uint8_t *copy_with_slack(struct input input);

/* Encodes pages, each a GBytes, with every set of instructions that this CPU has. Aborts unless the
 * outputs are the same and can be read. */
void check_encoding(const struct table *table, const struct page_layout *layout,
                    const GPtrArray *pages, uint8_t choices);

#endif
