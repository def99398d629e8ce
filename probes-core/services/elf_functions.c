#include "services/elf_functions.h"

#include "services/elf/symbol_table.h"

#include <errno.h>
#include <fcntl.h>

#define PUBLIC_FLAGS (SYMBOL_IS_STUB - 1U)

static int for_each(int fd, const char *path, probesd_elf_function_fn *visit, void *data)
{
    g_autoptr(ElfFile) file = elf_file_new(fcntl(fd, F_DUPFD_CLOEXEC, 0));

    if (!file)
        return -ENOEXEC;
    g_autofree char *real_path = realpath(path, NULL);
    struct symbol_table *table =
        symbol_table_read(file, &(struct file_place){"", real_path ? real_path : path});
    const struct elf_symbol *symbols = (const void *)table->symbols->data;
    GElf_Shdr header;
    const bool is_go = table->go || elf_file_section(file, ".go.buildinfo", &header) ||
                       elf_file_section(file, ".note.go.buildid", &header);
    /* Those of one address, which two tables may both have. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < table->symbols->len; i++) {
        const struct elf_symbol *symbol = &symbols[i];
        struct symbol_name raw;
        struct demangled name;
        struct probesd_elf_function function = {
            .size = sizeof function,
            .symbol = raw.text,
            .code_size = symbol->flags & SYMBOL_MAY_EXTEND ? 0 : symbol->size};

        if (i && symbol[-1].address != symbol->address)
            g_hash_table_remove_all(seen);
        if (symbol->flags & (SYMBOL_IS_STUB | SYMBOL_IS_IMPLIED) ||
            !layout_offset(&file->layout, symbol->address, &function.file_offset) ||
            !symbol_read_name(table, symbol, fd, &raw) ||
            !g_hash_table_add(seen, g_strdup(raw.text)))
            continue;
        function.flags = (symbol->flags & PUBLIC_FLAGS) |
                         (raw.is_old_version ? PROBESD_FUNCTION_IS_OLD_VERSION : 0U) |
                         (is_go ? PROBESD_FUNCTION_IS_IN_GO_PROGRAM : 0U);
        function.name = demangle(&name, raw.text);
        visit(data, &function);
    }
    symbol_table_free(table);
    return 0;
}

const struct probesd_elf_function_service elf_function_service = {
    .size = sizeof elf_function_service,
    .for_each = for_each,
};
