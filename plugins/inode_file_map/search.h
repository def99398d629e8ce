/* Finds the paths of inodes. */
#ifndef PROBESD_INODE_FILE_MAP_SEARCH_H
#define PROBESD_INODE_FILE_MAP_SEARCH_H

#include <glib.h>
#include <probesd/options.h>
#include <probesd/topics.h>

struct search {
    GHashTable *wanted; /* a set of struct probesd_inode; those that are settled are taken out */
    const struct probesd_value *mount_points; /* the only ones to look in, unless there are none */
    bool may_walk;
    bool (*has_time)(void *data);
    void (*found)(void *data, struct probesd_inode file, const char *path, bool is_directory);
    void *data;
};

/* Returns false if its time ran out first. */
bool search_run(const struct search *search);

GHashTable *inode_set_new(void);
/* Returns whether it is new. */
bool inode_set_add(GHashTable *set, struct probesd_inode file);

#endif
