/* Looks over the entries of .eh_frame before libdw does. */
#ifndef PROBESD_SERVICES_ELF_CFI_CHECK_H
#define PROBESD_SERVICES_ELF_CFI_CHECK_H

#include <elfutils/libdw.h>

/* An FDE and its CIE. */
struct cfi_entry {
    Dwarf_CIE cie;
    Dwarf_FDE fde;
    uint8_t encoding; /* of the FDE's addresses */
    uint64_t function;
};

/* `section` has the address `base`. Fails unless an FDE is at `offset`. */
bool cfi_entry_parse(const unsigned char *ident, Elf_Data *section, uint64_t base, uint64_t offset,
                     struct cfi_entry *entry);
/* Whether libdw can run its instructions in little memory. It allocates for every register up to
 * the highest that they name, and again for each state that they remember. The entry is also rid
 * of arm64's marks of signed return addresses, which older versions of libdw misread. */
bool cfi_entry_make_safe(const struct cfi_entry *entry);

#endif
