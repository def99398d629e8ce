/* One argument of a print fmt, as libtraceevent parses it. */
#ifndef PROBESD_FTRACE_FORMATS_PRINT_ARGUMENT_H
#define PROBESD_FTRACE_FORMATS_PRINT_ARGUMENT_H

#include "formats/c_tokens.h"
#include "formats/format.h"
#include "formats/kernel_enums.h"

#include <traceevent/event-parse.h>

/* The atoms of its tree are numbers, and names that the functions below explain. */
struct print_argument {
    const struct format *format;
    const struct token *tokens;
    GString *text; /* as the library gets it */
    struct tep_handle *parser;
};

/* Takes the tokens up to the next TOKEN_END. Fails if they are no C expression, or too deep a one.
 * Call print_argument_clear either way. `enums` may be NULL. */
bool print_argument_init(struct print_argument *argument, const struct format *format,
                         const struct token *tokens, KernelEnums *enums);
void print_argument_clear(struct print_argument *argument);

/* The field that it is, but for casts and parentheses; or NULL. */
struct field *print_argument_field(const struct print_argument *argument);
/* Call it once at most. Returns NULL if the library fails. */
const struct tep_print_arg *print_argument_parse(struct print_argument *argument);

/* These return NULL or false for an atom of another kind. */
struct field *atom_field(const struct print_argument *argument, const char *atom);
const char *atom_string(const struct print_argument *argument, const char *atom);
bool atom_number(const char *atom, uint64_t *number);

#endif
