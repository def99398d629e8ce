/* Which ends of a system call the kernel was asked to record. */
#ifndef PROBESD_REPORTS_DUMP_CALL_SCOPE_H
#define PROBESD_REPORTS_DUMP_CALL_SCOPE_H

#include "scope.pb-c.h"

#include <stdbool.h>

struct call_scope {
    bool has_pairs;       /* both ends are recorded, once, and can be matched */
    bool filters_entries; /* some entries are left out whose exits are not */
    bool filters_exits;
};

/* Either may be NULL. */
struct call_scope call_scope_of(const Pftrace__FtraceScope *scope, const char *call);

#endif
