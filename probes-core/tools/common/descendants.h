/* The processes below this one. */
#ifndef PROBESD_TOOLS_COMMON_DESCENDANTS_H
#define PROBESD_TOOLS_COMMON_DESCENDANTS_H

#include <glib.h>

/* Returns a set of pids, without those in the set `excluded` and all below them. It is empty where
 * /proc is not that of this pid namespace. */
GHashTable *descendants_find(GHashTable *excluded);

#endif
