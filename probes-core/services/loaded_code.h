/* The running kernel's modules and BPF programs, which come and go. One thread at a time may use
 * it. */
#ifndef PROBESD_SERVICES_LOADED_CODE_H
#define PROBESD_SERVICES_LOADED_CODE_H

#include "services/kallsyms.h"

struct loaded_code;

/* Changes whenever a module is loaded or unloaded. */
uint64_t modules_digest(void);

/* `table` was read when modules_digest returned `digest`. */
struct loaded_code *loaded_code_new(struct kallsyms *table, uint64_t digest);
void loaded_code_free(struct loaded_code *code);

/* Returns a number that changes whenever an earlier answer may no longer hold. */
uint32_t loaded_code_refresh(struct loaded_code *code);
/* Gives no id. The name lives until the next call. */
bool loaded_code_find(struct loaded_code *code, uint64_t address,
                      struct probesd_kernel_symbol *symbol);

#endif
