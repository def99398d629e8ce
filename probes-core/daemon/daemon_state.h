/* What the files of the daemon share. */
#ifndef PROBESD_DAEMON_DAEMON_STATE_H
#define PROBESD_DAEMON_DAEMON_STATE_H

#include "daemon/plugin_cache.h"
#include "daemon/settings.h"
#include "lib/error.h"
#include "protocol/wire.h"

struct daemon {
    const struct registry *registry;
    struct plugin_cache plugin_cache;
    struct daemon_settings settings;
    struct listener *listener; /* NULL once it is shutting down */
    gid_t group;               /* if settings.group is set */
    GPtrArray *connections;
    GPtrArray *sessions; /* struct served_session, oldest first */
    uint64_t last_session_id;
};

#endif
