#include "probes/elf_symbol.h"

#include <gelf.h>

/* In a version table, marks the versions that only old programs are bound to. */
#define VERSION_IS_HIDDEN 0x8000

static Elf_Data *find_versions(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_GNU_versym)
            return elf_getdata(section, NULL);
    return NULL;
}

static bool find_in_table(Elf *elf, Elf_Scn *table, const char *name, GElf_Sym *symbol)
{
    GElf_Shdr header;
    GElf_Versym version;

    if (!gelf_getshdr(table, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return false;
    Elf_Data *symbols = elf_getdata(table, NULL);
    Elf_Data *versions = header.sh_type == SHT_DYNSYM ? find_versions(elf) : NULL;
    for (int i = 0; gelf_getsym(symbols, i, symbol); i++)
        if (symbol->st_shndx != SHN_UNDEF &&
            g_strcmp0(elf_strptr(elf, header.sh_link, symbol->st_name), name) == 0 &&
            !(gelf_getversym(versions, i, &version) && version & VERSION_IS_HIDDEN))
            return true;
    return false;
}

static bool find_offset(Elf *elf, const char *name, guint64 *offset, GError **error)
{
    GElf_Sym symbol;
    GElf_Shdr code;
    Elf_Scn *table = NULL;

    if (elf_kind(elf) != ELF_K_ELF)
        return fail(error, EINVAL, "it is not an ELF file");
    while ((table = elf_nextscn(elf, table)) && !find_in_table(elf, table, name, &symbol))
        continue;
    if (!table)
        return fail(error, EINVAL,
                    "it defines no function \"%s\"; see nm -D, or give a file offset as 0x...",
                    name);
    if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
        return fail(
            error, EINVAL,
            "\"%s\" only picks one of several functions when a program starts; probe that one",
            name);
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
        !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &code))
        return fail(error, EINVAL, "\"%s\" is not a function", name);
    *offset = symbol.st_value - code.sh_addr + code.sh_offset;
    return true;
}

bool elf_function_offset(int fd, const char *name, guint64 *offset, GError **error)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const bool is_found = find_offset(elf, name, offset, error);

    elf_end(elf);
    return is_found;
}
