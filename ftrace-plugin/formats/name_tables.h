/* The names that a print fmt gives to the values of fields. */
#ifndef PROBESD_FTRACE_FORMATS_NAME_TABLES_H
#define PROBESD_FTRACE_FORMATS_NAME_TABLES_H

#include "formats/expression.h"

/* Adds to the tables of each field that chooses the text of the argument `tree`. `label` is the
 * word that the format puts before it. */
void name_tables_add(const struct evaluator *evaluator, const struct tep_print_arg *tree,
                     const char *label);

/* The field owns the table. */
Pftrace__NameTable *name_table_new(struct field *field, uint64_t mask, bool are_flags);
void name_table_add(Pftrace__NameTable *table, uint64_t value, const char *name);

#endif
