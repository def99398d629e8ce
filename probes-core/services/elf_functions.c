#include "services/elf_functions.h"

#include "services/elf/demangle.h"
#include "services/elf/symbol_table.h"

#include <errno.h>
#include <fcntl.h>

enum {
    PUBLIC_FLAGS = SYMBOL_IS_STUB - 1,
    /* How far back a symbol is looked for that two tables have. */
    MAX_ALIASES = 64,
};

static bool is_repeated(const struct elf_symbol *symbols, guint index)
{
    for (guint i = index;
         i-- && index - i < MAX_ALIASES && symbols[i].address == symbols[index].address;)
        if (strncmp(symbols[i].name, symbols[index].name, MAX_NAME_SIZE) == 0)
            return true;
    return false;
}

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

    for (guint i = 0; i < table->symbols->len; i++) {
        const struct elf_symbol *symbol = &symbols[i];
        struct demangled name;
        struct probesd_elf_function function = {
            .size = sizeof function,
            .flags =
                (symbol->flags & PUBLIC_FLAGS) | (is_go ? PROBESD_FUNCTION_IS_IN_GO_PROGRAM : 0U),
            .symbol = symbol->name,
            .code_size = symbol->flags & SYMBOL_MAY_EXTEND ? 0 : symbol->size};

        if (symbol->flags & (SYMBOL_IS_STUB | SYMBOL_IS_IMPLIED) || is_repeated(symbols, i) ||
            !layout_offset(&file->layout, symbol->address, &function.file_offset))
            continue;
        function.name = demangle(&name, symbol->name);
        visit(data, &function);
    }
    symbol_table_free(table);
    return 0;
}

const struct probesd_elf_function_service elf_function_service = {
    .size = sizeof elf_function_service,
    .for_each = for_each,
};
