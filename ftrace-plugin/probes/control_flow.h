/* Follows a function's jumps to find its instructions, and those by which a call of it ends. A
 * probe overwrites a byte, so only what is shown to be code is offered for one. */
#ifndef PROBESD_FTRACE_PROBES_CONTROL_FLOW_H
#define PROBESD_FTRACE_PROBES_CONTROL_FLOW_H

#include "probes/elf_code.h"

enum exit_kind {
    EXIT_NONE,
    EXIT_RETURN,
    EXIT_TAIL_CALL, /* to code that is not followed */
    EXIT_INDIRECT,  /* a tail call, unless its target is in one of the function's ranges */
    EXIT_RESTART,   /* a jump back to the entry, which then begins no new call */
};

struct function_exit {
    uint64_t address;
    enum exit_kind kind;
    char target_fetch[sizeof((struct instruction *)0)->target_fetch]; /* may be empty */
};

struct function_code {
    uint64_t start;
    uint64_t cold_start; /* of the part that the compiler has moved away, if it is known; or 0 */
    bool is_go;
};

/* Finds the first instruction of the function that can take a probe. */
bool find_entry(ElfCode *code, const struct function_code *function, uint64_t *entry,
                GError **error);
/* Appends to `exits`, and to `ranges` the struct code_range that a call may run in. Direct tail
 * calls are followed, so that a call lasts until it returns to its caller. */
bool find_exits(ElfCode *code, const struct function_code *function, GArray *exits, GArray *ranges,
                GError **error);
/* Fails unless an instruction of the function begins at `address` and can take a probe. */
bool check_instruction(ElfCode *code, const struct function_code *function, uint64_t address,
                       GError **error);
/* Appends the addresses of the functions that an IFUNC's resolver chooses among. */
bool find_variants(ElfCode *code, const struct function_code *resolver, GArray *starts,
                   GError **error);

#endif
