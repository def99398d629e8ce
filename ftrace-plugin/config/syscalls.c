#include "config/syscalls.h"

#include <fnmatch.h>
#include <sys/syscall.h>

static const char *const names[] = {
#define SYSCALL(name) #name,
#include "syscall-names.inc"
#undef SYSCALL
};

static const long numbers[] = {
#define SYSCALL(name) __NR_##name,
#include "syscall-names.inc"
#undef SYSCALL
};

static int compare_numbers(const void *left, const void *right)
{
    return (int)(*(const long *)left - *(const long *)right);
}

static bool add_matches(struct probesd_source *source, GArray *wanted, const char *pattern,
                        GError **error)
{
    const char *glob = g_str_has_prefix(pattern, "sys_") ? pattern + strlen("sys_") : pattern;
    const guint before = wanted->len;
    guint64 number;

    /* For calls that are newer than the headers of the build. */
    if (g_ascii_string_to_unsigned(glob, 10, 0, UINT16_MAX, &number, NULL))
        g_array_append_vals(wanted, &(long){(long)number}, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (fnmatch(glob, names[i], 0) == 0)
            g_array_append_vals(wanted, &numbers[i], 1);
    if (wanted->len > before)
        return true;
    const char *nearest = source->host->nearest_name(glob, names, G_N_ELEMENTS(names));
    return nearest ? fail(error, EINVAL, "no system call \"%s\"; did you mean \"%s\"?", pattern,
                          nearest)
                   : fail(error, EINVAL, "no system call \"%s\"; give a very new one by its number",
                          pattern);
}

char *syscall_filter(struct probesd_source *source, const struct probesd_value *patterns,
                     GError **error)
{
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(long));

    for (size_t i = 0; i < patterns->count; i++)
        if (!add_matches(source, wanted, patterns->items[i]->string, error))
            return NULL;
    g_array_sort(wanted, compare_numbers);

    /* As ranges, because a filter's length is limited and each term costs every call. */
    GString *filter = g_string_new(NULL);
    const long *sorted = (const long *)(void *)wanted->data;
    for (guint i = 0; i < wanted->len; i++) {
        const long first = sorted[i];

        while (i + 1 < wanted->len && sorted[i + 1] - sorted[i] <= 1)
            i++;
        g_string_append(filter, filter->len ? " || " : "");
        if (sorted[i] == first)
            g_string_append_printf(filter, "id == %ld", first);
        else
            g_string_append_printf(filter, "(id >= %ld && id <= %ld)", first, sorted[i]);
    }
    return g_string_free(filter, false);
}
