/* --by and --top, for the commands that show tables. */
#ifndef PROBESD_TOOLS_PROBESCTL_TABLE_FLAGS_H
#define PROBESD_TOOLS_PROBESCTL_TABLE_FLAGS_H

#include "reports/table.h"
#include "tools/common/flag.h"

/* Their target is a struct table_options, in which --top sets both limits. */
bool take_grouping(void *options, const struct flag *flag, const char *argument, GError **error);
bool take_top(void *options, const struct flag *flag, const char *argument, GError **error);

#endif
