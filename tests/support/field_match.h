/* Whether a field of a trace says what the kernel's record does. Where probesd may choose among
 * renderings, any that keeps the value is accepted; the replay tests pin down the choice. */
#ifndef PROBESD_TESTS_FIELD_MATCH_H
#define PROBESD_TESTS_FIELD_MATCH_H

#include "support/oracle.h"
#include "support/trace_visitor.h"

/* `count` is how many elements of a list start at `actual`. Pointers must be raw. */
bool field_matches(const Oracle *oracle, struct tep_record *record, struct tep_format_field *field,
                   const struct trace_field *actual, size_t count);

#endif
