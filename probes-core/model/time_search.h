#ifndef PROBESD_MODEL_TIME_SEARCH_H
#define PROBESD_MODEL_TIME_SEARCH_H

#include <glib.h>
#include <stdint.h>

static inline uint64_t time_at(const GArray *array, size_t element_size, guint index)
{
    return *(const uint64_t *)(const void *)(array->data + index * element_size);
}

/* For an array whose elements begin with a uint64_t time, in rising order: the index of the first
 * that is not before `time`, or the length. `array` may be NULL. */
static inline guint first_at_or_after(GArray *array, uint64_t time)
{
    const size_t size = array ? g_array_get_element_size(array) : 0;
    guint first = 0;

    for (guint beyond = array ? array->len : 0; first < beyond;) {
        const guint middle = first + (beyond - first) / 2;

        if (time_at(array, size, middle) < time)
            first = middle + 1;
        else
            beyond = middle;
    }
    return first;
}

/* The same, and quicker if the answer is `guess`. */
static inline guint first_near(GArray *array, uint64_t time, guint guess)
{
    const size_t size = g_array_get_element_size(array);

    return guess && guess < array->len && time_at(array, size, guess - 1) < time &&
                   time_at(array, size, guess) >= time
               ? guess
               : first_at_or_after(array, time);
}

#endif
