/* Drives one plugin through its lifecycle, twice and in two sessions at once, and says what it does
 * wrong. */
#ifndef PROBESD_COMMANDS_CHECK_PLUGIN_H
#define PROBESD_COMMANDS_CHECK_PLUGIN_H

#include "host/plan.h"

/* Returns whether it found nothing. */
bool check_plugin(const struct plugin *plugin, const struct plan *plan);

#endif
