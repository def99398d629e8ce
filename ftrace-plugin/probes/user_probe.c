#include "probes/user_probe.h"

#include "lib/probe_name.h"
#include "probes/find_file.h"
#include "probes/functions.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    /* The kernel's time to add one grows with the number that it has. */
    MAX_FUNCTIONS = 2000,
    MAX_EXITS = 10000,
    MAX_WARNINGS = 5,
};

struct resolver {
    struct probe *probe;
    struct probesd_source *source;
    ElfCode *code;
    const FunctionList *list;
    bool uses_kernel_returns;
    GHashTable *starts;       /* of the functions that are probed */
    GHashTable *exit_indexes; /* one more than the index, by address */
    guint warnings;
};

static void warn(struct resolver *resolver, const char *name, const char *outcome,
                 const GError *reason)
{
    probesd_log(resolver->source,
                resolver->warnings++ < MAX_WARNINGS ? PROBESD_LOG_WARNING : PROBESD_LOG_INFO,
                "%s %s: %s", name, outcome, reason->message);
}

static struct probe_site site_at(const struct resolver *resolver, uint64_t address, bool is_go)
{
    struct probe_site site = {.address = address,
                              .is_go = is_go,
                              .ends = g_array_new(false, false, sizeof(struct site_end))};

    elf_code_offset(resolver->code, address, &site.offset);
    return site;
}

/* Functions that end in the same code share its probes. */
static struct probe_site *exit_at(struct resolver *resolver, uint64_t address, bool is_go)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(resolver->exit_indexes, &address));

    if (!number) {
        const struct probe_site site = site_at(resolver, address, is_go);

        number = g_array_append_val(resolver->probe->exits, site)->len;
        g_hash_table_insert(resolver->exit_indexes, g_memdup2(&address, sizeof address),
                            GUINT_TO_POINTER(number));
    }
    return probe_exit(resolver->probe, number - 1);
}

static void add_exits(struct resolver *resolver, guint index, const struct function_code *code)
{
    struct probed_function *function = probe_function(resolver->probe, index);
    g_autoptr(GArray) exits = g_array_new(false, false, sizeof(struct function_exit));
    g_autoptr(GError) reason = NULL;

    if (!find_exits(resolver->code, code, exits, function->ranges, &reason)) {
        warn(resolver, function->name, "gets only its entry recorded, with no duration or result",
             reason);
        return;
    }
    function->method = RETURN_BY_EXITS;
    for (guint i = 0; i < exits->len; i++) {
        const struct function_exit *exit = &g_array_index(exits, struct function_exit, i);
        /* The kernel promises no order among the probes of one instruction. */
        struct probe_site *site = exit->address == function->entry.address
                                      ? &function->entry
                                      : exit_at(resolver, exit->address, code->is_go);
        const GArray *ends = site->ends;

        if (*exit->target_fetch)
            memcpy(site->target_fetch, exit->target_fetch, sizeof site->target_fetch);
        if (!ends->len || g_array_index(ends, struct site_end, ends->len - 1).function != index)
            g_array_append_vals(site->ends, &(struct site_end){index, exit->kind}, 1);
    }
}

static guint add_entry(struct resolver *resolver, const char *name, uint64_t address, bool is_go)
{
    const struct probed_function function = {
        .name = g_strdup(name),
        .entry_event = probe_event_name(name, false),
        .return_event = probe_event_name(name, true),
        .entry = site_at(resolver, address, is_go),
        .ranges = g_array_new(false, false, sizeof(struct code_range))};

    return g_array_append_val(resolver->probe->functions, function)->len - 1;
}

static bool add_function(struct resolver *resolver, const char *name,
                         const struct function_code *code, GError **error)
{
    uint64_t entry;

    if (!g_hash_table_add(resolver->starts, g_memdup2(&code->start, sizeof code->start)))
        return true;
    if (!find_entry(resolver->code, code, &entry, error))
        return false;
    const guint index = add_entry(resolver, name, entry, code->is_go);
    if (resolver->probe->type == PROBE_AT_ENTRY)
        return true;
    if (resolver->uses_kernel_returns)
        probe_function(resolver->probe, index)->method = RETURN_BY_KERNEL;
    else
        add_exits(resolver, index, code);
    return true;
}

/* A place inside a function is no call, so it has no end. */
static bool add_place(struct resolver *resolver, const char *name, uint64_t address, GError **error)
{
    uint64_t start;

    if (function_list_begins_at(resolver->list, address, &start)) {
        const struct function_code code = function_list_describe(resolver->list, address);

        return add_function(resolver, name, &code, error);
    }
    if (!start)
        return fail(error, EINVAL,
                    "neither a symbol nor .eh_frame shows a function at %s, so it may be no "
                    "instruction",
                    name);
    const struct function_code code = function_list_describe(resolver->list, start);
    if (!check_instruction(resolver->code, &code, address, error))
        return false;
    add_entry(resolver, name, address, code.is_go);
    if (resolver->probe->type != PROBE_AT_ENTRY)
        probesd_log(resolver->source, PROBESD_LOG_WARNING,
                    "%s is inside a function, so only its entry is recorded, as an instant", name);
    return true;
}

static bool add_named(struct resolver *resolver, const struct named_function *function,
                      GError **error)
{
    g_autoptr(GArray) variants = g_array_new(false, false, sizeof(uint64_t));

    if (strstr(function->symbol, ".cold"))
        return add_place(resolver, function->name, function->code.start, error);
    if (!(function->flags & PROBESD_FUNCTION_IS_INDIRECT))
        return add_function(resolver, function->name, &function->code, error);
    bool ok = find_variants(resolver->code, &function->code, variants, error);
    for (guint i = 0; ok && i < variants->len; i++) {
        const struct function_code code =
            function_list_describe(resolver->list, g_array_index(variants, uint64_t, i));

        ok = add_function(resolver, function->name, &code, error);
    }
    return ok;
}

static bool add_matches(struct resolver *resolver, GError **error)
{
    struct probe *probe = resolver->probe;
    g_autoptr(GArray) matches = function_list_match(resolver->list, probe->pattern, error);

    if (!matches)
        return false;
    if (matches->len > MAX_FUNCTIONS)
        return fail(error, EINVAL, "\"%s\" matches %u functions, and one probe may have %d",
                    probe->pattern, matches->len, MAX_FUNCTIONS);
    for (guint i = 0; i < matches->len; i++) {
        const struct named_function *function = &g_array_index(matches, struct named_function, i);
        g_autoptr(GError) reason = NULL;

        if (!add_named(resolver, function, &reason) && matches->len == 1)
            return fail(error, EINVAL, "%s: %s", function->name, reason->message);
        if (reason)
            warn(resolver, function->name, "is not probed", reason);
        if (probe->exits->len > MAX_EXITS)
            return fail(error, EINVAL, "the functions of \"%s\" have over %d exits", probe->pattern,
                        MAX_EXITS);
    }
    if (resolver->warnings > MAX_WARNINGS)
        probesd_log(resolver->source, PROBESD_LOG_WARNING, "likewise for %u more, which -v names",
                    resolver->warnings - MAX_WARNINGS);
    return probe->functions->len ||
           fail(error, EINVAL, "no function of \"%s\" can be probed", probe->pattern);
}

static bool add_functions(struct resolver *resolver, GError **error)
{
    const char *pattern = resolver->probe->pattern;
    guint64 offset;
    uint64_t address;

    if (resolver->uses_kernel_returns && resolver->probe->has_go)
        return fail(error, EINVAL, "the kernel's return probes crash Go programs");
    if (!g_str_has_prefix(pattern, "0x") ||
        !g_ascii_string_to_unsigned(pattern + 2, 16, 0, G_MAXINT64, &offset, NULL))
        return add_matches(resolver, error);
    return elf_code_address(resolver->code, offset, &address)
               ? add_place(resolver, pattern, address, error)
               : fail(error, EINVAL, "it has no code at the file offset %s", pattern);
}

static bool resolve_in_file(struct probe *probe, struct probesd_source *source, const char *path,
                            bool uses_kernel_returns, GError **error)
{
    struct stat file;

    probe->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (probe->fd < 0 || fstat(probe->fd, &file) != 0)
        return fail(error, EINVAL, "%s", g_strerror(errno));
    if (!S_ISREG(file.st_mode))
        return fail(error, EINVAL, "it is not an ELF file");
    g_autoptr(ElfCode) code = elf_code_open(probe->fd, error);
    if (!code)
        return false;
    g_autoptr(FunctionList) list = function_list_read(source, probe->fd, path, code);
    g_autoptr(GHashTable) starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) exits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

    probe->architecture = elf_code_architecture(code);
    probe->has_go = function_list_has_go(list);
    return add_functions(&(struct resolver){.probe = probe,
                                            .source = source,
                                            .code = code,
                                            .list = list,
                                            .uses_kernel_returns = uses_kernel_returns,
                                            .starts = starts,
                                            .exit_indexes = exits},
                         error);
}

bool user_probe_resolve(struct probe *probe, struct probesd_source *source,
                        const struct probesd_value *entry, GError **error)
{
    g_autofree char *path = find_probed_file(probesd_get_string(entry, "path"));

    if (!resolve_in_file(probe, source, path, probesd_get_bool(entry, "kernel_return_probe"),
                         error)) {
        g_prefix_error(error, "cannot probe %s: ", path);
        return false;
    }
    probesd_log(source, PROBESD_LOG_INFO, "%s in %s: %u functions with %u exits", probe->pattern,
                path, probe->functions->len, probe->exits->len);
    return true;
}
