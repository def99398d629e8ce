#ifndef PROBESD_FTRACE_TRACEFS_LEFTOVERS_H
#define PROBESD_FTRACE_TRACEFS_LEFTOVERS_H

#include <glib.h>
#include <stdbool.h>

/* Removes the instances and probes, and undoes the settings, of any probesd that no longer runs.
 * Adds a line to `report` for each. Returns whether all of them went. */
bool remove_leftovers(int tracefs, GPtrArray *report);

#endif
