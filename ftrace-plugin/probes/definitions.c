#include "probes/definitions.h"

#include <inttypes.h>

#define NOTHING "\\0"

enum {
    /* Where Go's runtime has stack.hi in a goroutine. */
    GO_STACK_TOP_OFFSET = 8
};

/* The kernel knows $retval only in return probes, and $argN only in kprobes. */
static void replace_variables(GString *fetch, const struct instruction_set *architecture,
                              bool is_go, bool is_at_return)
{
    const char *const *registers = is_go ? architecture->go_arguments : architecture->arguments;

    if (is_at_return)
        g_string_replace(fetch, "$retval", architecture->result, 0);
    for (int i = 0; !is_at_return && registers[i]; i++) {
        const char variable[] = {'$', 'a', 'r', 'g', (char)('1' + i), '\0'};
        const char *found = strstr(fetch->str, variable);

        if (found && !g_ascii_isdigit(found[strlen(variable)]))
            g_string_replace(fetch, variable, registers[i], 1);
    }
}

/* They get the names that the kernel would give them, whatever comes before. */
static void add_user_arguments(GString *text, const struct probe *probe,
                               const struct probe_site *site, const char *prefix, bool is_at_return)
{
    g_auto(GStrv) words =
        g_strsplit(is_at_return ? probe->return_arguments : probe->arguments, " ", -1);
    int count = 0;

    for (char **word = words; *word; word++) {
        g_autoptr(GString) fetch = g_string_new(*word);

        if (!**word)
            continue;
        if (probe->architecture)
            replace_variables(fetch, probe->architecture, site->is_go, is_at_return);
        /* The kernel's default is hexadecimal, which suits no size or count. */
        if (!strpbrk(*word, ":\"") && !strstr(*word, "$comm"))
            g_string_append(fetch, ":u64");
        count++;
        if (strchr(*word, '='))
            g_string_append_printf(text, " %s%s", prefix, fetch->str);
        else
            g_string_append_printf(text, " %sarg%d=%s", prefix, count, fetch->str);
    }
}

static bool any_site(const struct probe *probe, bool at_entries, bool needs_target)
{
    for (guint i = 0; i < (at_entries ? probe->functions : probe->exits)->len; i++) {
        const struct probe_site *site =
            at_entries ? &probe_function(probe, i)->entry : probe_exit(probe, i);

        if (site->ends->len && (!needs_target || *site->target_fetch))
            return true;
    }
    return false;
}

/* The file goes by its descriptor, because the kernel's syntax has no way to quote a path. All
 * places of one event must have the same fields. */
static GString *define_site(const struct probe *probe, const struct probe_site *site, guint index,
                            bool has_targets, bool is_at_return)
{
    const struct instruction_set *architecture = probe->architecture;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "/proc/self/fd/%d:0x%" PRIx64, probe->fd, site->offset);
    add_user_arguments(text, probe, site, "", is_at_return);
    g_string_append_printf(text, " " SITE_FIELD "=\\%u:u32", index);
    if (!architecture || probe->type == PROBE_AT_ENTRY)
        return text;
    g_string_append(text, " " STACK_FIELD "=$stack:u64");
    if (!has_kernel_returns(probe))
        g_string_append_printf(text, " " CALLER_FIELD "=%s:u64", architecture->return_address);
    if (has_targets)
        g_string_append_printf(text, " " TARGET_FIELD "=%s:u64",
                               *site->target_fetch ? site->target_fetch : NOTHING);
    if (site->is_go)
        g_string_append_printf(
            text, " " GOROUTINE_FIELD "=%s:u64 " GO_STACK_TOP_FIELD "=+%d(%s):u64",
            architecture->goroutine, GO_STACK_TOP_OFFSET, architecture->goroutine);
    else if (probe->has_go)
        g_string_append(text, " " GOROUTINE_FIELD "=" NOTHING ":u64 " GO_STACK_TOP_FIELD "=" NOTHING
                              ":u64");
    return text;
}

GPtrArray *define_entries(const struct probe *probe)
{
    GPtrArray *definitions = g_ptr_array_new_with_free_func(g_free);

    if (probe->family == KERNEL_PROBES) {
        if (probe->type != PROBE_AT_RETURN)
            g_ptr_array_add(definitions, g_strconcat(probe->pattern, " ", probe->arguments, NULL));
        return definitions;
    }
    const bool has_exits = any_site(probe, true, false);
    const bool has_targets = any_site(probe, true, true);
    for (guint i = 0; i < probe->functions->len; i++) {
        const struct probe_site *site = &probe_function(probe, i)->entry;
        GString *text = define_site(probe, site, i, has_targets, false);

        if (has_exits)
            add_user_arguments(text, probe, site, RESULT_FIELD_PREFIX, true);
        g_ptr_array_add(definitions, g_string_free(text, false));
    }
    return definitions;
}

GPtrArray *define_returns(const struct probe *probe)
{
    GPtrArray *definitions = g_ptr_array_new_with_free_func(g_free);
    const bool has_targets = any_site(probe, false, true);

    for (guint i = 0; i < probe->exits->len; i++)
        g_ptr_array_add(
            definitions,
            g_string_free(define_site(probe, probe_exit(probe, i), i, has_targets, true), false));
    for (guint i = 0; i < probe->functions->len; i++) {
        const struct probed_function *function = probe_function(probe, i);

        if (function->method == RETURN_BY_KERNEL)
            g_ptr_array_add(
                definitions,
                probe->family == KERNEL_PROBES
                    ? g_strconcat(probe->pattern, " ", probe->return_arguments, NULL)
                    : g_string_free(define_site(probe, &function->entry, i, false, true), false));
    }
    return definitions;
}

bool has_kernel_returns(const struct probe *probe)
{
    return probe_function(probe, 0)->method == RETURN_BY_KERNEL;
}
