/* The cases with the largest values, out of any number. A case is a struct that begins with its
 * value, a uint64_t. */
#ifndef PROBESD_MODEL_WORST_H
#define PROBESD_MODEL_WORST_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct worst {
    GArray *cases; /* the worst first, after worst_sort */
    size_t limit;
    uint64_t least; /* below which a case is sure not to stay */
};

void worst_init(struct worst *worst, size_t case_size, size_t limit);
void worst_clear(struct worst *worst);

static inline bool worst_wants(const struct worst *worst, uint64_t value)
{
    return value >= worst->least;
}

/* It is then the last of `cases`. */
void worst_add(struct worst *worst, const void *new_case);
void worst_sort(struct worst *worst);

#endif
