#include "services/elf/cfi_check.h"

#include "services/elf/leb128.h"

#include <dwarf.h>
#include <glib.h>

enum {
    MAX_REGISTER = 255,
    MAX_REMEMBERED = 32,
    MAX_EXPRESSION_SIZE = 256,
    OPCODE_CLASS = 0xc0,
};

/* Operands: a register, a number in LEB128, an expression, or so many bytes. */
static const char *const operands[] = {
    [DW_CFA_nop] = "",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rr",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "rn",
    [DW_CFA_def_cfa_register] = "r",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "e",
    [DW_CFA_expression] = "re",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "rn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "re",
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
};

/* Returns 0 for the forms that no linker uses. */
static size_t encoded_size(uint8_t encoding)
{
    if ((encoding & 0x70) != DW_EH_PE_absptr && (encoding & 0x70) != DW_EH_PE_pcrel)
        return 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

static bool find_encoding(const Dwarf_CIE *cie, uint8_t *encoding)
{
    struct byte_cursor data = {cie->augmentation_data,
                               cie->augmentation_data + cie->augmentation_data_size};

    *encoding = DW_EH_PE_absptr;
    if (cie->augmentation[0] != 'z')
        return !cie->augmentation[0];
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (strchr("SBG", *letter))
            continue;
        if (!strchr("LPR", *letter) || !skip_bytes(&data, 1))
            return false;
        const uint8_t form = data.at[-1];
        if (*letter == 'R')
            *encoding = form;
        else if (*letter == 'P' && (!encoded_size(form) || !skip_bytes(&data, encoded_size(form))))
            return false;
    }
    return encoded_size(*encoding) && !(*encoding & DW_EH_PE_indirect);
}

bool cfi_entry_parse(const unsigned char *ident, Elf_Data *section, uint64_t base, uint64_t offset,
                     struct cfi_entry *entry)
{
    Dwarf_CFI_Entry fde;
    Dwarf_CFI_Entry cie;
    Dwarf_Off next;
    int32_t narrow;

    if (dwarf_next_cfi(ident, section, true, offset, &next, &fde) != 0 || dwarf_cfi_cie_p(&fde) ||
        dwarf_next_cfi(ident, section, true, fde.fde.CIE_pointer, &next, &cie) != 0 ||
        !dwarf_cfi_cie_p(&cie) || !find_encoding(&cie.cie, &entry->encoding) ||
        (size_t)(fde.fde.end - fde.fde.start) < 2 * encoded_size(entry->encoding))
        return false;
    entry->cie = cie.cie;
    entry->fde = fde.fde;
    memcpy(&narrow, fde.fde.start, sizeof narrow);
    entry->function = (uint64_t)narrow;
    if (encoded_size(entry->encoding) == sizeof entry->function)
        memcpy(&entry->function, fde.fde.start, sizeof entry->function);
    if (entry->encoding & DW_EH_PE_pcrel)
        entry->function += base + (uint64_t)(fde.fde.start - (const uint8_t *)section->d_buf);
    return true;
}

static bool skip_operand(struct byte_cursor *cursor, char kind)
{
    uint64_t value;

    if (g_ascii_isdigit(kind))
        return skip_bytes(cursor, (uint64_t)(kind - '0'));
    if (!take_leb128(cursor, &value))
        return false;
    if (kind == 'e')
        return value <= MAX_EXPRESSION_SIZE && skip_bytes(cursor, value);
    return kind == 'n' || value <= MAX_REGISTER;
}

static bool make_safe(struct byte_cursor cursor)
{
    int remembered = 0;

    while (cursor.at < cursor.end) {
        uint8_t *opcode = (uint8_t *)cursor.at++;

        if (*opcode == DW_CFA_AARCH64_negate_ra_state)
            *opcode = DW_CFA_nop;
        const char *kinds = (*opcode & OPCODE_CLASS) == DW_CFA_offset ? "n"
                            : *opcode & OPCODE_CLASS                  ? ""
                            : *opcode < G_N_ELEMENTS(operands)        ? operands[*opcode]
                                                                      : NULL;
        remembered += (*opcode == DW_CFA_remember_state) - (*opcode == DW_CFA_restore_state);
        if (!kinds || remembered > MAX_REMEMBERED)
            return false;
        for (; *kinds; kinds++)
            if (!skip_operand(&cursor, *kinds))
                return false;
    }
    return true;
}

bool cfi_entry_make_safe(const struct cfi_entry *entry)
{
    struct byte_cursor fde = {entry->fde.start + 2 * encoded_size(entry->encoding), entry->fde.end};

    return entry->cie.return_address_register <= MAX_REGISTER &&
           (!entry->cie.augmentation[0] || skip_operand(&fde, 'e')) &&
           make_safe((struct byte_cursor){entry->cie.initial_instructions,
                                          entry->cie.initial_instructions_end}) &&
           make_safe(fde);
}
