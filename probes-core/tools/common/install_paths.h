/* Installed files, found from the running program so that an installation can be moved. */
#ifndef PROBESD_TOOLS_COMMON_INSTALL_PATHS_H
#define PROBESD_TOOLS_COMMON_INSTALL_PATHS_H

#include <glib.h>

char *beside_program(const char *relative_path);
char *default_plugin_directory(void);
char *find_preset(const char *name, GError **error);

#endif
