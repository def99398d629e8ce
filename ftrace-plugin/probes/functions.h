/* Finds the functions of a file that a user means by a name or a glob. */
#ifndef PROBESD_FTRACE_PROBES_FUNCTIONS_H
#define PROBESD_FTRACE_PROBES_FUNCTIONS_H

#include "probes/control_flow.h"

#include <probesd/elf_functions.h>

struct named_function {
    const char *name;
    const char *symbol;
    uint32_t flags; /* enum probesd_elf_function_flag */
    struct function_code code;
};

typedef struct function_list FunctionList;

/* Tells `code` where the functions are, too. */
FunctionList *function_list_read(struct probesd_source *source, int fd, const char *path,
                                 ElfCode *code);
void function_list_free(FunctionList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionList, function_list_free)

/* Returns an array of struct named_function, one for each address, or NULL. Its names last as long
 * as the list and `pattern`. */
GArray *function_list_match(const FunctionList *list, const char *pattern, GError **error);
/* Of the function that begins at `start`, which need have no symbol. */
struct function_code function_list_describe(const FunctionList *list, uint64_t start);
/* Whether a function begins there. Else sets `start` to the beginning of the one that holds it, or
 * to 0. */
bool function_list_begins_at(const FunctionList *list, uint64_t address, uint64_t *start);
bool function_list_has_go(const FunctionList *list);

#endif
