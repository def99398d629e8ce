#ifndef PROBESD_LIB_SORT_H
#define PROBESD_LIB_SORT_H

#include <glib.h>

/* For g_ptr_array_sort. */
static inline int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

#endif
