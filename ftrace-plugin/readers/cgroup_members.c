#include "readers/cgroup_members.h"

#include "lib/clock.h"

/* Longer than an event can wait in its buffer. */
#define MEMORY_NS (120 * NS_PER_SECOND)

struct member {
    uint64_t since;
    uint64_t last_seen;
    uint64_t until;
};

struct cgroup_members {
    GHashTable *by_id;
    GArray *new_ids;
    uint64_t pruned_at;
};

struct cgroup_members *cgroup_members_new(void)
{
    struct cgroup_members *members = g_new0(struct cgroup_members, 1);

    members->by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    members->new_ids = g_array_new(false, false, sizeof(int32_t));
    return members;
}

void cgroup_members_free(struct cgroup_members *members)
{
    g_hash_table_unref(members->by_id);
    g_array_unref(members->new_ids);
    g_free(members);
}

static struct member *find(const struct cgroup_members *members, int32_t tid)
{
    return g_hash_table_lookup(members->by_id, GINT_TO_POINTER(tid));
}

static gboolean left_before(void *tid G_GNUC_UNUSED, void *member, void *time)
{
    return ((const struct member *)member)->until < *(const uint64_t *)time;
}

static struct member *add(struct cgroup_members *members, int32_t tid, uint64_t time)
{
    struct member *member = g_new(struct member, 1);

    if (time > members->pruned_at + MEMORY_NS) {
        g_hash_table_foreach_remove(members->by_id, left_before, &members->pruned_at);
        members->pruned_at = time;
    }
    *member = (struct member){time, time, UINT64_MAX};
    g_hash_table_insert(members->by_id, GINT_TO_POINTER(tid), member);
    g_array_append_val(members->new_ids, tid);
    return member;
}

void cgroup_members_note(struct cgroup_members *members, int32_t tid, uint64_t time, bool is_member)
{
    /* The idle threads are in the root cgroup, and belong to nobody. */
    struct member *member = tid ? find(members, tid) : NULL;

    if (!member && is_member && tid)
        member = add(members, tid, time);
    if (!member)
        return;
    if (!is_member) {
        if (time >= member->last_seen)
            member->until = MIN(member->until, time);
        return;
    }
    member->since = MIN(member->since, time);
    member->last_seen = MAX(member->last_seen, time);
    if (time > member->until)
        member->until = UINT64_MAX;
}

bool cgroup_members_contain(const struct cgroup_members *members, int32_t tid, uint64_t time)
{
    const struct member *member = find(members, tid);

    return member && time >= member->since && time < member->until;
}

bool cgroup_members_know(const struct cgroup_members *members, int32_t tid)
{
    return find(members, tid) != NULL;
}

static void append_id(void *tid, void *member G_GNUC_UNUSED, void *ids)
{
    g_array_append_vals(ids, &(int32_t){GPOINTER_TO_INT(tid)}, 1);
}

GArray *cgroup_members_list(struct cgroup_members *members, bool only_new)
{
    GArray *ids = members->new_ids;

    members->new_ids = g_array_new(false, false, sizeof(int32_t));
    if (!only_new)
        g_hash_table_foreach(members->by_id, append_id, g_array_set_size(ids, 0));
    return ids;
}
