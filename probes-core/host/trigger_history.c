#include "host/trigger_history.h"

#include "lib/clock.h"

#include <glib.h>

#define NS_PER_DAY (86400 * NS_PER_SECOND)

enum {
    MAX_FIRINGS_PER_USER = 100000
};

struct firing {
    uint64_t time;
    char *digest; /* of the name, which may be long */
};

static GQueue *firings_of(uid_t uid)
{
    static GHashTable *by_user;

    if (!by_user)
        by_user = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_user, GUINT_TO_POINTER(uid)))
        g_hash_table_insert(by_user, GUINT_TO_POINTER(uid), g_queue_new());
    return g_hash_table_lookup(by_user, GUINT_TO_POINTER(uid));
}

static char *digest_of(const char *name)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
}

void trigger_history_add(uid_t uid, const char *name, uint64_t time)
{
    GQueue *firings = firings_of(uid);
    const struct firing *last = g_queue_peek_tail(firings);
    struct firing *oldest;

    if (last && last->time == time)
        return;
    g_queue_push_tail(firings, g_memdup2(&(struct firing){time, digest_of(name)}, sizeof *last));
    while (oldest = g_queue_peek_head(firings),
           firings->length > MAX_FIRINGS_PER_USER || oldest->time + NS_PER_DAY <= time) {
        g_free(oldest->digest);
        g_free(g_queue_pop_head(firings));
    }
}

uint64_t trigger_history_count(uid_t uid, const char *name, uint64_t time)
{
    g_autofree char *digest = digest_of(name);
    uint64_t count = 0;

    for (const GList *link = firings_of(uid)->head; link; link = link->next) {
        const struct firing *firing = link->data;

        count += firing->time != time && firing->time + NS_PER_DAY > time &&
                 strcmp(firing->digest, digest) == 0;
    }
    return count;
}
