#include "daemon/peer.h"

#include "lib/files.h"
#include "lib/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static gid_t *supplementary_groups(int socket, size_t *count)
{
    socklen_t size = 0;

    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
    gid_t *groups = g_malloc(size);
    *count =
        getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size) ? 0 : size / sizeof *groups;
    return groups;
}

static bool has_supplementary_group(int socket, gid_t group)
{
    size_t count;
    g_autofree gid_t *groups = supplementary_groups(socket, &count);

    for (size_t i = 0; i < count; i++)
        if (groups[i] == group)
            return true;
    return false;
}

bool peer_admit(const struct daemon *daemon, int socket, struct peer *peer, GError **error)
{
    struct ucred who;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) != 0)
        return fail(error, EACCES, "cannot tell who you are: %s", g_strerror(errno));
    *peer = (struct peer){who.pid, who.uid, who.gid, who.uid == 0 || who.uid == geteuid()};
    if (peer->is_root)
        return true;
    if (!daemon->settings.group)
        return fail(error, EACCES, "only root may use this daemon, which has no --group");
    return who.gid == daemon->group || has_supplementary_group(socket, daemon->group) ||
           fail(error, EACCES, "only root and the members of the group %s may use this daemon",
                daemon->settings.group);
}

bool peer_is_parent_of(const struct peer *peer, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *line = g_strdup_printf("\nPPid:\t%d\n", peer->pid);
    g_autofree char *status = file_read(AT_FDCWD, path);

    return peer->pid > 0 && status && strstr(status, line);
}

static void find_sudo_user_of(const struct peer *peer, uid_t *uid, gid_t *gid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", peer->pid);
    g_autoptr(GPtrArray) environment = g_ptr_array_new();
    g_autofree char *settings = NULL;
    gsize size;

    if (peer->uid != 0 || !g_file_get_contents(path, &settings, &size, NULL))
        return;
    for (char *setting = settings; setting < settings + size; setting += strlen(setting) + 1)
        g_ptr_array_add(environment, setting);
    g_ptr_array_add(environment, NULL);
    find_sudo_user_in((char **)environment->pdata, uid, gid);
}

struct directory peer_directory(const struct peer *peer, int socket, int fd)
{
    struct directory directory = {.fd = fd,
                                  .is_for_client = peer->uid != geteuid() || peer->gid != getegid(),
                                  .client = {.uid = peer->uid, .gid = peer->gid},
                                  .owner = (uid_t)-1,
                                  .owning_group = (gid_t)-1};
    size_t count;
    g_autofree gid_t *groups = supplementary_groups(socket, &count);

    for (size_t i = 0; i < MIN(count, MAX_GROUPS); i++)
        directory.client.groups[directory.client.group_count++] = groups[i];
    find_sudo_user_of(peer, &directory.owner, &directory.owning_group);
    return directory;
}
