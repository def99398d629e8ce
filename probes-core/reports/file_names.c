#include "reports/file_names.h"

#include "lib/subvolume.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

/* As in INODE_FIELDS. */
enum field {
    INODE,
    DEVICE,
    FSID,
    ROOT,
};

struct file_names {
    Analysis *analysis;
    GHashTable *inodes; /* struct inode, by key: the present use of each number */
    GHashTable *paths;  /* struct file_name, by text */
    GPtrArray *all;     /* owns both */
    bool has_paths;
};

static guint hash_key(const void *data)
{
    const struct inode_key *key = data;

    return (guint)(key->number * 31 + key->device);
}

static gboolean is_same_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct inode_key)) == 0;
}

/* The trace has the fsid in hexadecimal digits. */
static uint64_t device_of_subvolume(struct wire digits, uint64_t root)
{
    uint8_t fsid[4];

    if (wire_size(digits) < 2 * sizeof fsid)
        return 0;
    for (size_t i = 0; i < sizeof fsid; i++)
        fsid[i] = (uint8_t)(g_ascii_xdigit_value((char)digits.at[2 * i]) * 16 +
                            g_ascii_xdigit_value((char)digits.at[2 * i + 1]));
    return subvolume_device(fsid, root);
}

struct inode_key inode_key_of(const struct event_match *match)
{
    const uint64_t device = match->fields[ROOT]
                                ? device_of_subvolume(field_text(match->event, match->fields[FSID]),
                                                      match_number(match, ROOT))
                                : match_number(match, DEVICE);

    return (struct inode_key){device, match_number(match, INODE)};
}

/* Filesystems that have no one disk, btrfs among them, have devices with the major number 0. */
bool inode_key_is_unique(struct inode_key key)
{
    return major(key.device) != 0;
}

bool file_names_has_paths(const struct file_names *names)
{
    return names->has_paths;
}

struct inode *file_names_inode(struct file_names *names, struct inode_key key)
{
    struct inode *inode = g_hash_table_lookup(names->inodes, &key);

    if (inode)
        return inode;
    const char *text = key.device >> 63
                           ? analysis_format(names->analysis, "(inode %" PRIu64 " in subvolume %u)",
                                             key.number, (uint32_t)key.device)
                           : analysis_format(names->analysis, "(inode %" PRIu64 " on %u,%u)",
                                             key.number, major(key.device), minor(key.device));
    inode = g_new(struct inode, 1);
    *inode = (struct inode){.key = key, .name = {.text = text, .is_stored = true}};
    g_ptr_array_add(names->all, inode);
    g_hash_table_insert(names->inodes, &inode->key, inode);
    return inode;
}

static const struct file_name *find_name(struct file_names *names, struct file_name wanted)
{
    struct file_name *name = g_hash_table_lookup(names->paths, wanted.text);

    if (!name) {
        name = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(names->all, name);
        g_hash_table_insert(names->paths, (void *)name->text, name);
    }
    return name;
}

const struct file_name *file_names_path(struct file_names *names, const char *path)
{
    const bool is_device = g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/");
    const bool is_anonymous = *path != '/' && (strstr(path, ":[") || strstr(path, "anon_inode:"));

    return find_name(names, (struct file_name){path, !is_device && !is_anonymous});
}

const struct file_name *file_names_descriptor(struct file_names *names, int32_t fd)
{
    return find_name(names,
                     (struct file_name){.text = analysis_format(names->analysis, "(fd %d)", fd)});
}

/* The next file with that number is another, and a path that is found from now on is its. */
static void note_deleted(void *data, const struct event_match *match)
{
    const struct file_names *names = data;
    const struct inode_key key = inode_key_of(match);
    struct inode *inode = g_hash_table_lookup(names->inodes, &key);

    if (inode && inode->source == NAMED_BY_NUMBER)
        inode->name.text = "(deleted files)";
    g_hash_table_remove(names->inodes, &key);
}

/* The instants of linux.inode_file_map have the time at which each path was right. */
static void note_path(void *data, const struct trace_record *record)
{
    struct file_names *names = data;
    struct wire arguments = record->point.arguments;
    struct inode_key key = {0};
    struct trace_field value;
    struct wire argument;

    if (record->point.type != POINT_INSTANT || g_strcmp0(record->point.track->name, "Files") != 0)
        return;
    while (track_point_next_argument(&arguments, &argument, &value))
        *(wire_size(argument) && *argument.at == 'd' ? &key.device : &key.number) = value.number;
    names->has_paths = true;
    inode_offer_name(file_names_inode(names, key),
                     analysis_intern_bytes(names->analysis, record->point.name), NAMED_BY_SEARCH);
}

struct file_names *file_names_new(Analysis *analysis)
{
    struct file_names *names = g_new(struct file_names, 1);

    *names = (struct file_names){analysis, g_hash_table_new(hash_key, is_same_key),
                                 g_hash_table_new(g_str_hash, g_str_equal),
                                 g_ptr_array_new_with_free_func(g_free), false};
    analysis_on_events(analysis,
                       "ext4/ext4_free_inode xfs/xfs_inode_set_need_inactive f2fs/f2fs_new_inode",
                       INODE_FIELDS, note_deleted, names);
    analysis_on_records(analysis, RECORD_POINT, note_path, names);
    return names;
}

void file_names_free(struct file_names *names)
{
    g_hash_table_unref(names->inodes);
    g_hash_table_unref(names->paths);
    g_ptr_array_unref(names->all);
    g_free(names);
}
