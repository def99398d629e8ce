/* A directory in which traces are made, and the rights with which that is done. */
#ifndef PROBESD_OUTPUT_DIRECTORY_H
#define PROBESD_OUTPUT_DIRECTORY_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define TRACE_EXTENSION ".pftrace"

enum {
    MAX_GROUPS = 256
};

struct credentials {
    uid_t uid;
    gid_t gid;
    size_t group_count;
    gid_t groups[MAX_GROUPS];
};

struct directory {
    int fd;
    bool is_for_client; /* so that `client` applies, and not this process's rights */
    struct credentials client;
    uid_t owner; /* of new files; these two are -1 to leave them to their maker */
    gid_t owning_group;
};

typedef struct {
    bool has_changed;
    struct credentials previous;
} DirectoryRights;

/* Gives this thread the directory's rights over files. Keep the result in a g_auto variable, which
 * gives them up again and leaves errno alone. */
DirectoryRights directory_take_rights(const struct directory *directory);
void directory_drop_rights(DirectoryRights *rights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DirectoryRights, directory_drop_rights)

/* Whether the entry is still the file that has this inode. */
bool directory_has_file(const struct directory *directory, const char *name, ino_t inode,
                        off_t *size);
/* The name without TRACE_EXTENSION. */
char *trace_name_stem(const char *name);

#endif
