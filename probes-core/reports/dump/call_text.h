/* The text of a system call. */
#ifndef PROBESD_REPORTS_DUMP_CALL_TEXT_H
#define PROBESD_REPORTS_DUMP_CALL_TEXT_H

#include "model/signatures.h"

struct call_parts {
    const struct trace_facts *facts;
    const struct signature *signature;
    const struct syscall *call;
    bool has_entry;
    bool has_exit;
    /* Pairs of an argument's name and its string, each terminated; may be NULL. */
    const GString *strings;
};

void call_text_set(GString *text, const struct call_parts *parts);

#endif
