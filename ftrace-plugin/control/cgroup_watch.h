/* Notices that a cgroup was removed and made again, as when systemd restarts a service. */
#ifndef PROBESD_FTRACE_CONTROL_CGROUP_WATCH_H
#define PROBESD_FTRACE_CONTROL_CGROUP_WATCH_H

#include <glib.h>
#include <stdbool.h>

struct cgroup_watch;

/* `paths` must outlive it. */
struct cgroup_watch *cgroup_watch_new(const GPtrArray *paths);
void cgroup_watch_free(struct cgroup_watch *watch);
/* Readable when a cgroup is made beside one of them; or -1. Poll now and then as well. */
int cgroup_watch_fd(const struct cgroup_watch *watch);
/* Whether a path has come to name another cgroup since the last call. */
bool cgroup_watch_poll(struct cgroup_watch *watch);

/* Whether the one that changed last has had threads, as far as can be told. */
bool cgroup_watch_was_used(const struct cgroup_watch *watch);

#endif
