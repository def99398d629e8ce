/* Paths that other users may have tampered with. Root, this user and the user behind sudo are
 * trusted. */
#ifndef PROBESD_LIB_TRUST_H
#define PROBESD_LIB_TRUST_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Finds who ran sudo, if this process is root by way of it. */
bool find_sudo_user(uid_t *uid, gid_t *gid);
/* The same for the environment of another of root's processes. */
bool find_sudo_user_in(char **environment, uid_t *uid, gid_t *gid);

bool is_trusted_user(uid_t uid);

/* Links in /proc are the kernel's own, and only it can follow them. */
bool is_in_proc(int directory);

/* Follows `path` through trusted users' symbolic links only. Returns an O_PATH descriptor of the
 * directory that it ends in, or -1, and sets `name` to the entry there, which need not exist. The
 * entry is a link only if it is one of /proc's, such as a process's standard output. */
int open_parent_safely(const char *path, char **name, GError **error);

/* Fails unless only trusted users can change or replace the file at a path that has no links. */
bool check_tamper_proof(const char *real_path, GError **error);

#endif
