#include "reports/flame/call_tree.h"

/* A node while the tree is being built. */
struct branch {
    struct call_node node;
    GPtrArray *children; /* NULL without any */
};

static guint hash_node(const void *data)
{
    const struct call_node *node = data;

    return g_str_hash(node->name) * 31 + g_direct_hash(node->parent);
}

static gboolean equal_nodes(const void *a, const void *b)
{
    const struct call_node *first = a;
    const struct call_node *second = b;

    return first->parent == second->parent && first->kind == second->kind &&
           strcmp(first->name, second->name) == 0;
}

static enum node_kind kind_of(const struct trace_frame *frame)
{
    if (!frame)
        return NODE_REMARK;
    if (frame->is_kernel)
        return NODE_KERNEL;
    return frame->is_jit ? NODE_JIT : NODE_USER;
}

static struct branch *find_child(GHashTable *branches, struct branch *parent,
                                 const struct profile_frame *step)
{
    const struct branch key = {.node = {.name = step->name,
                                        .kind = kind_of(step->frame),
                                        .depth = parent->node.depth + 1,
                                        .parent = &parent->node}};
    struct branch *child = g_hash_table_lookup(branches, &key);

    if (!child) {
        child = g_memdup2(&key, sizeof key);
        g_hash_table_add(branches, child);
        if (!parent->children)
            parent->children = g_ptr_array_new();
        g_ptr_array_add(parent->children, child);
    }
    return child;
}

static void add_profile(GHashTable *branches, struct branch *root, const Profile *profile,
                        enum side side, double scale)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct profile_frame));

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry = profile->entries->pdata[i];
        struct branch *leaf = root;

        profile_path(profile, entry, path);
        for (guint depth = 0; depth < path->len; depth++)
            leaf = find_child(branches, leaf, &g_array_index(path, struct profile_frame, depth));
        leaf->node.own[side] += (double)entry->value * scale;
        leaf->node.samples[side] += entry->count;
    }
}

static int compare_backwards(const void *a, const void *b)
{
    return strcmp((*(struct call_node *const *)b)->name, (*(struct call_node *const *)a)->name);
}

/* Without recursion, since a stack in a trace may be of any depth. */
static GPtrArray *list_depth_first(struct branch *root)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    for (g_ptr_array_add(pending, root); pending->len;) {
        struct branch *branch = g_ptr_array_steal_index(pending, pending->len - 1);

        g_ptr_array_add(nodes, branch);
        if (branch->children) {
            g_ptr_array_sort(branch->children, compare_backwards);
            g_ptr_array_extend_and_steal(pending, g_steal_pointer(&branch->children));
        }
    }
    return nodes;
}

static void lay_out(const GPtrArray *nodes)
{
    double left = 0;

    for (guint i = nodes->len; i-- > 0;) {
        struct call_node *node = nodes->pdata[i];

        node->width += MAX(node->own[SIDE_AFTER], node->own[SIDE_BEFORE]);
        for (int side = 0; side < SIDE_COUNT; side++)
            node->total[side] += node->own[side];
        if (!node->parent)
            continue;
        node->parent->width += node->width;
        for (int side = 0; side < SIDE_COUNT; side++) {
            node->parent->total[side] += node->total[side];
            node->parent->samples[side] += node->samples[side];
        }
    }
    /* A function's own time lies to the left of its callees. */
    for (guint i = 0; i < nodes->len; i++) {
        struct call_node *node = nodes->pdata[i];

        node->left = left;
        left += MAX(node->own[SIDE_AFTER], node->own[SIDE_BEFORE]);
    }
}

GPtrArray *call_tree_new(const Profile *profile, const Profile *before)
{
    g_autoptr(GHashTable) branches = g_hash_table_new(hash_node, equal_nodes);
    struct branch *root = g_new(struct branch, 1);

    *root = (struct branch){.node = {.name = "all", .kind = NODE_REMARK}};
    add_profile(branches, root, profile, SIDE_AFTER, 1);
    if (before)
        add_profile(branches, root, before, SIDE_BEFORE, profile_scale(profile, before));
    GPtrArray *nodes = list_depth_first(root);
    lay_out(nodes);
    return nodes;
}
