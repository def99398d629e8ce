#ifndef PROBESD_DAEMON_SETTINGS_H
#define PROBESD_DAEMON_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

struct daemon_settings {
    const char *socket_path;
    const char *group;     /* whose members may connect, or NULL */
    int64_t max_sessions;  /* 0 for the default */
    int64_t max_memory_kb; /* likewise */
    bool verbose;
};

#endif
