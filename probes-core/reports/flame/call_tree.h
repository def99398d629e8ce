/* One or two profiles as a tree of functions, matched by name. */
#ifndef PROBESD_REPORTS_FLAME_CALL_TREE_H
#define PROBESD_REPORTS_FLAME_CALL_TREE_H

#include "reports/flame/profile.h"

enum side {
    SIDE_AFTER, /* or the only profile */
    SIDE_BEFORE,
    SIDE_COUNT,
};

enum node_kind {
    NODE_USER,
    NODE_KERNEL,
    NODE_JIT,
    NODE_REMARK,
};

struct call_node {
    const char *name;
    enum node_kind kind;
    uint32_t depth;
    struct call_node *parent;
    double own[SIDE_COUNT];
    double total[SIDE_COUNT];
    uint64_t samples[SIDE_COUNT];
    /* Where a flame graph has it. Each path is as wide as on its wider side. */
    double left;
    double width;
};

/* Returns the nodes depth first, from the root, with siblings by name. `before` may be NULL. */
GPtrArray *call_tree_new(const Profile *profile, const Profile *before);

#endif
