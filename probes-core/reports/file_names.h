/* The names of files, by their inodes and by their paths. */
#ifndef PROBESD_REPORTS_FILE_NAMES_H
#define PROBESD_REPORTS_FILE_NAMES_H

#include "reports/analysis.h"

/* Its address stands for the file, and it lasts as long as the `struct file_names`. */
struct file_name {
    const char *text; /* a better one may replace it until the trace ends */
    bool is_stored;   /* known to be in a filesystem, unlike a pipe, a socket or a terminal */
};

struct inode_key {
    uint64_t device; /* 0 for none */
    uint64_t number;
};

/* The later, the better. */
enum name_source {
    NAMED_BY_NUMBER,
    NAMED_BY_OPEN,
    NAMED_BY_SEARCH,
    NAMED_BY_DESCRIPTOR, /* which gives the path as the process sees it */
};

/* One use of an inode number, until its file is deleted. */
struct inode {
    struct inode_key key;
    struct file_name name;
    enum name_source source;
};

/* Unless it has a name that is as good. `path` may be NULL. */
static inline void inode_offer_name(struct inode *inode, const char *path, enum name_source source)
{
    if (path && source > inode->source) {
        inode->name.text = path;
        inode->source = source;
    }
}

struct file_names;

/* Subscribes to the analysis, for the paths that linux.inode_file_map has found. */
struct file_names *file_names_new(Analysis *analysis);
void file_names_free(struct file_names *names);

/* From an event with the fields INODE_FIELDS. */
#define INODE_FIELDS "ino|i_ino dev|s_dev fsid root_objectid"
struct inode_key inode_key_of(const struct event_match *match);
/* Whether no other file can have that key at the same time, as one in another subvolume can. */
bool inode_key_is_unique(struct inode_key key);

/* Whether the path of any inode has come. */
bool file_names_has_paths(const struct file_names *names);
struct inode *file_names_inode(struct file_names *names, struct inode_key key);
/* `path` is as /proc shows it or as open was given it, and must outlive the names. */
const struct file_name *file_names_path(struct file_names *names, const char *path);
const struct file_name *file_names_descriptor(struct file_names *names, int32_t fd);

#endif
