#include "probes/functions.h"

#include <fnmatch.h>

#define COLD_SUFFIX ".cold"

enum {
    NAME_BLOCK_SIZE = 64 * 1024
};

struct function_list {
    struct probesd_source *source;
    ElfCode *code;
    GArray *all; /* struct named_function, by address */
    GStringChunk *names;
    GHashTable *cold_parts; /* an address by symbol; 0 where several have it */
    bool has_go;
};

static const struct named_function *function_at(const GArray *functions, guint index)
{
    return &g_array_index(functions, struct named_function, index);
}

static void add_function(void *data, const struct probesd_elf_function *function)
{
    FunctionList *list = data;
    struct named_function added = {.flags = function->flags};

    if (!elf_code_address(list->code, function->file_offset, &added.code.start))
        return;
    elf_code_add_symbol(list->code, added.code.start, function->code_size);
    added.symbol = g_string_chunk_insert(list->names, function->symbol);
    added.name = strcmp(function->name, function->symbol) == 0
                     ? added.symbol
                     : g_string_chunk_insert(list->names, function->name);
    list->has_go |= (function->flags & PROBESD_FUNCTION_IS_IN_GO_PROGRAM) != 0;
    if (g_str_has_suffix(added.symbol, COLD_SUFFIX))
        g_hash_table_insert(list->cold_parts, (void *)added.symbol,
                            g_hash_table_contains(list->cold_parts, added.symbol)
                                ? NULL
                                : g_memdup2(&added.code.start, sizeof added.code.start));
    g_array_append_val(list->all, added);
}

FunctionList *function_list_read(struct probesd_source *source, int fd, const char *path,
                                 ElfCode *code)
{
    FunctionList *list = g_new(FunctionList, 1);

    *list =
        (FunctionList){.source = source,
                       .code = code,
                       .all = g_array_new(false, false, sizeof(struct named_function)),
                       .names = g_string_chunk_new(NAME_BLOCK_SIZE),
                       .cold_parts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    probesd_elf_functions(source)->for_each(fd, path, add_function, list);
    return list;
}

void function_list_free(FunctionList *list)
{
    g_array_unref(list->all);
    g_hash_table_unref(list->cold_parts);
    g_string_chunk_free(list->names);
    g_free(list);
}

bool function_list_has_go(const FunctionList *list)
{
    return list->has_go;
}

/* Go's linker writes no .eh_frame, so code that has one came in through cgo. Assembly of the old
 * calling convention has no register for its goroutine. */
static struct function_code describe(const FunctionList *list, uint64_t start, const char *symbol)
{
    const struct code_range *range = elf_code_range(list->code, start);
    g_autofree char *cold_symbol = g_strconcat(symbol, COLD_SUFFIX, NULL);
    const uint64_t *cold_start = g_hash_table_lookup(list->cold_parts, cold_symbol);

    return (struct function_code){start, cold_start ? *cold_start : 0,
                                  list->has_go && !(range && range->has_unwind_rules) &&
                                      !g_str_has_suffix(symbol, ".abi0")};
}

static const char *symbol_at(const FunctionList *list, uint64_t start)
{
    for (guint i = 0; i < list->all->len; i++)
        if (function_at(list->all, i)->code.start == start)
            return function_at(list->all, i)->symbol;
    return NULL;
}

struct function_code function_list_describe(const FunctionList *list, uint64_t start)
{
    const char *symbol = symbol_at(list, start);

    return describe(list, start, symbol ? symbol : "");
}

static bool is_cold_part(const char *symbol)
{
    return symbol && (g_str_has_suffix(symbol, COLD_SUFFIX) || strstr(symbol, COLD_SUFFIX "."));
}

bool function_list_begins_at(const FunctionList *list, uint64_t address, uint64_t *start)
{
    const struct code_range *range = elf_code_range(list->code, address);
    const char *symbol = symbol_at(list, address);

    *start = range ? range->start : 0;
    return (symbol || (range && address == range->start)) && !is_cold_part(symbol) &&
           !elf_code_has_frame(list->code, address);
}

/* Whether what follows a name makes it a whole copy of the function: an instance of a template, or
 * one that the compiler has specialized or renamed. */
static bool is_copy_suffix(const char *suffix)
{
    static const char *const starts[] = {"<",          "[abi:",  ".isra.",  ".constprop.",
                                         ".lto_priv.", ".llvm.", ".__uniq."};

    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(suffix, starts[i]))
            return *suffix != '<' || (g_str_has_suffix(suffix, ">") && !strstr(suffix, ">::"));
    return !*suffix;
}

static bool has_name(const char *name, const char *pattern)
{
    return g_str_has_prefix(name, pattern) && is_copy_suffix(name + strlen(pattern));
}

static bool matches_glob(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, 0) == 0;
}

static void add_matches(const FunctionList *list, const char *pattern,
                        bool (*matches)(const char *name, const char *pattern), GArray *found)
{
    for (guint i = 0; i < list->all->len; i++) {
        struct named_function function = *function_at(list->all, i);
        const bool is_exact = strcmp(function.symbol, pattern) == 0;
        /* No call enters a cold part, and a call of a split function would count twice. */
        const bool is_part = is_cold_part(function.symbol) || strstr(function.symbol, ".part.");

        if (!is_exact &&
            (is_part || !(matches(function.name, pattern) || matches(function.symbol, pattern))))
            continue;
        if (found->len && function_at(found, found->len - 1)->code.start == function.code.start)
            continue;
        function.name = is_exact ? function.symbol : function.name;
        function.code = describe(list, function.code.start, function.symbol);
        g_array_append_val(found, function);
    }
}

static void explain_absence(const FunctionList *list, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < list->all->len; i++)
        g_ptr_array_add(names, (void *)function_at(list->all, i)->name);
    const char *nearest =
        list->source->host->nearest_name(pattern, (const char *const *)names->pdata, names->len);
    if (nearest)
        fail(error, EINVAL, "it defines no function \"%s\"; did you mean \"%s\"?", pattern,
             nearest);
    else
        fail(error, EINVAL,
             "it defines no function \"%s\"; if it is stripped, install its debug symbols or give "
             "a file offset as 0x...",
             pattern);
}

GArray *function_list_match(const FunctionList *list, const char *pattern, GError **error)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct named_function));
    const char *parameters = strrchr(pattern, '(');

    /* Go's names hold the characters of globs, so a name that is there as it stands wins. */
    add_matches(list, pattern, has_name, found);
    if (!found->len && parameters && parameters != pattern && !list->has_go) {
        g_autofree char *name = g_strndup(pattern, (gsize)(parameters - pattern));

        add_matches(list, name, has_name, found);
    }
    if (!found->len)
        add_matches(list, pattern, matches_glob, found);
    if (found->len)
        return g_steal_pointer(&found);
    explain_absence(list, pattern, error);
    return NULL;
}
