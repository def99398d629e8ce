#include "config/describe.h"

#include "lib/log.h"

#include <inttypes.h>

static void append_type(GString *line, const struct probesd_option *option)
{
    static const char *const names[] = {
        [PROBESD_BOOL] = "bool",     [PROBESD_INT] = "integer", [PROBESD_DOUBLE] = "number",
        [PROBESD_STRING] = "string", [PROBESD_ENUM] = "one of", [PROBESD_OBJECT] = "object",
    };

    g_string_append_printf(line, "%s%s", option->flags & PROBESD_REPEATED ? "list of " : "",
                           names[option->type]);
    for (const struct probesd_choice *choice = option->choices; choice && choice->name; choice++)
        g_string_append_printf(line, " %s", choice->name);
    if (option->min || option->max)
        g_string_append_printf(line, " from %" PRId64 " to %" PRId64, option->min, option->max);
}

void describe_options(option_list options, int indent)
{
    for (; options && *options; options++) {
        const struct probesd_option *option = *options;
        g_autoptr(GString) line = g_string_new(NULL);

        if (option->flags & PROBESD_UNSUPPORTED)
            continue;
        append_type(line, option);
        if (option->default_value)
            g_string_append_printf(line, ", default %s", option->default_value);
        if (option->flags & PROBESD_REQUIRED)
            g_string_append(line, ", required");
        if (option->flags & PROBESD_ROOT_ONLY)
            g_string_append(line, ", root only");
        log_result("%*s%s (%s)", indent, "", option->name, line->str);
        if (option->help)
            log_result("%*s%s", indent + 4, "", option->help);
        describe_options(option->members, indent + 4);
    }
}
