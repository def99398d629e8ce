#include "model/worst.h"

void worst_init(struct worst *worst, size_t case_size, size_t limit)
{
    *worst =
        (struct worst){g_array_new(false, false, (guint)case_size), limit, limit ? 0 : UINT64_MAX};
}

void worst_clear(struct worst *worst)
{
    g_array_unref(worst->cases);
}

static int compare_cases(const void *left, const void *right)
{
    const uint64_t first = *(const uint64_t *)left;
    const uint64_t second = *(const uint64_t *)right;

    return (first < second) - (first > second);
}

void worst_sort(struct worst *worst)
{
    GArray *cases = worst->cases;

    g_array_sort(cases, compare_cases);
    if (!cases->len || cases->len < worst->limit)
        return;
    g_array_set_size(cases, (guint)worst->limit);
    memcpy(&worst->least, cases->data + (size_t)(cases->len - 1) * g_array_get_element_size(cases),
           sizeof worst->least);
    worst->least++;
}

void worst_add(struct worst *worst, const void *new_case)
{
    if (worst->cases->len / 2 >= worst->limit)
        worst_sort(worst);
    g_array_append_vals(worst->cases, new_case, 1);
}
