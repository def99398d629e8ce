/* A property is tested once for each of some seeds, and gets its seed as `_i`. Check ends the name
 * of a failed test with it, after a crash too. */
#ifndef PROBESD_TESTS_PROPERTY_SEEDS_H
#define PROBESD_TESTS_PROPERTY_SEEDS_H

#include "support/test.h"

/* The seeds are 1 to `usual_count`, unless PROBESD_SEEDS is "SEED" or "FIRST-LAST". */
static inline void add_property(TCase *tests, const TTest *test, int usual_count)
{
    const char *range = g_getenv("PROBESD_SEEDS");
    char *end = NULL;
    const int first = range ? (int)strtol(range, &end, 10) : 1;
    const int last = !range ? usual_count : *end ? (int)strtol(end + 1, NULL, 10) : first;

    tcase_add_loop_test(tests, test, first, last + 1);
}

/* Unlike ck_assert, this costs nothing when it holds. */
#define require(seed, condition, format, ...)                           \
    do {                                                                \
        if (!(condition))                                               \
            ck_abort_msg("seed %d: " format, (int)(seed), __VA_ARGS__); \
    } while (0)

static inline uint32_t random_below(GRand *random, size_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (gint32)limit);
}

static inline bool one_in(GRand *random, uint32_t count)
{
    return random_below(random, count) == 0;
}

#define PICK(random, choices) ((choices)[random_below(random, G_N_ELEMENTS(choices))])

#endif
