/* The functions of a program or a library, from all the tables that it has. */
#ifndef PROBESD_SERVICES_ELF_SYMBOL_TABLE_H
#define PROBESD_SERVICES_ELF_SYMBOL_TABLE_H

#include "services/elf/debug_file.h"
#include "services/elf/demangle.h"
#include "services/elf/go_table.h"

/* Beside those of probesd_elf_function_flag. */
enum {
    SYMBOL_IS_STUB = 1 << 8,     /* an entry of the PLT, which has the name of what it calls */
    SYMBOL_MAY_EXTEND = 1 << 9,  /* it has no size of its own, and reaches to the next */
    SYMBOL_IS_IMPLIED = 1 << 10, /* it is in no table, and has been read from the code */
    SYMBOL_NAME_IS_IN_FILE = 1 << 11,
};

/* Names are most of a table, and few are ever needed. So the file's own stay in it. */
struct elf_symbol {
    uint64_t address;
    union {
        const char *text;
        uint64_t offset;
    } name;
    uint32_t size;
    uint32_t flags;
};

struct symbol_name {
    bool is_old_version;
    char text[MAX_SYMBOL_SIZE]; /* without the version */
};

struct symbol_table {
    /* By address. Of one function's symbols, those that the file exports come first. */
    GArray *symbols;
    GPtrArray *strings;
    struct go_table *go; /* or NULL */
    size_t memory;
};

/* What is damaged or too large is left out. */
struct symbol_table *symbol_table_read(const ElfFile *file, const struct file_place *place);
void symbol_table_free(struct symbol_table *table);

/* In these, `fd` is the file that the table was read from. */

/* Fails if the name is empty, or cannot be read. */
bool symbol_read_name(const struct symbol_table *table, const struct elf_symbol *symbol, int fd,
                      struct symbol_name *name);
/* The function that holds `address`, or that begins at it; or NULL. Of its symbols, this is the one
 * that a programmer would use. */
const struct elf_symbol *symbol_table_find(const struct symbol_table *table, int fd,
                                           uint64_t address);

#endif
