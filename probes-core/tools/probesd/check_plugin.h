/* Drives one plugin through its lifecycle, twice and in two sessions at once, and says what it does
 * wrong. */
#ifndef PROBESD_TOOLS_PROBESD_CHECK_PLUGIN_H
#define PROBESD_TOOLS_PROBESD_CHECK_PLUGIN_H

#include "host/session_config.h"

/* Returns whether it found nothing. */
bool check_plugin(const struct plugin *plugin, const struct session_config *config);

#endif
