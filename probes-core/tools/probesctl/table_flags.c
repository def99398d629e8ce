#include "tools/probesctl/table_flags.h"

#include "lib/error.h"
#include "lib/nearest.h"

enum {
    LARGEST_TOP = 1000000
};

bool take_grouping(void *options, const struct flag *flag G_GNUC_UNUSED, const char *argument,
                   GError **error)
{
    static const char *const names[] = {
        [GROUP_EVERYBODY] = "none", [GROUP_BY_THREAD] = "thread", [GROUP_BY_PROCESS] = "process",
        [GROUP_BY_NAME] = "name",   [GROUP_BY_CGROUP] = "cgroup",
    };

    for (enum grouping grouping = GROUP_EVERYBODY; grouping < G_N_ELEMENTS(names); grouping++) {
        if (spells_name(argument, names[grouping])) {
            ((struct table_options *)options)->grouping = grouping;
            return true;
        }
    }
    return fail(error, EINVAL, "--by takes thread, process, name, cgroup or none, not \"%s\"",
                argument);
}

bool take_top(void *data, const struct flag *flag G_GNUC_UNUSED, const char *argument,
              GError **error)
{
    struct table_options *options = data;
    g_autofree char *digits = g_strstrip(g_strdup(argument));
    guint64 top;

    if (!g_ascii_string_to_unsigned(digits, 10, 1, LARGEST_TOP, &top, NULL))
        return fail(error, EINVAL, "--top takes a number from 1 to %d, not \"%s\"", LARGEST_TOP,
                    argument);
    options->row_limit = options->worst_limit = (size_t)top;
    return true;
}
