/* What a user of the daemon other than root may not ask for. Whether an event passes a condition
 * tells about each field that it tests, so a few dozen sessions would spell out a hidden one. */
#ifndef PROBESD_FTRACE_CONFIG_RESTRICTIONS_H
#define PROBESD_FTRACE_CONFIG_RESTRICTIONS_H

#include "lib/error.h"

#include <probesd/plugin.h>

/* These pass for root. */
bool may_set_up(const struct probesd_source *source, GError **error);
/* `text` is a filter or a field's name. */
bool may_test(const struct probesd_source *source, int tracefs, const char *event, const char *text,
              GError **error);

#endif
