/* The machine code of an ELF file, and where its functions begin and end. Addresses are those of
 * the file's program headers. */
#ifndef PROBESD_FTRACE_PROBES_ELF_CODE_H
#define PROBESD_FTRACE_PROBES_ELF_CODE_H

#include "lib/error.h"
#include "probes/instruction.h"

/* A function, or a part of one that the compiler has moved away. */
struct code_range {
    uint64_t start;
    uint64_t end;
    bool has_unwind_rules;
    bool has_landing_pads; /* code that only an exception leads to */
};

typedef struct elf_code ElfCode;

/* `fd` must outlive it. */
ElfCode *elf_code_open(int fd, GError **error);
void elf_code_free(ElfCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfCode, elf_code_free)

/* NULL if the code cannot be decoded. */
const struct instruction_set *elf_code_architecture(const ElfCode *code);
/* Both fail outside the executable segments. */
bool elf_code_address(const ElfCode *code, uint64_t file_offset, uint64_t *address);
bool elf_code_offset(const ElfCode *code, uint64_t address, uint64_t *file_offset);

/* Adds to the ranges that .eh_frame gives, all before the first look-up. */
void elf_code_add_symbol(ElfCode *code, uint64_t address, uint64_t size);
/* Returns NULL if no known function holds the address. The PLT's stubs are none. */
const struct code_range *elf_code_range(ElfCode *code, uint64_t address);
/* Whether .eh_frame says that the function has something on the stack at this address. */
bool elf_code_has_frame(const ElfCode *code, uint64_t address);

/* Decodes an instruction of `range`, or of no known function for NULL. */
bool elf_code_decode(ElfCode *code, const struct code_range *range, uint64_t address,
                     struct instruction *instruction);

#endif
