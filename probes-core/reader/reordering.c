#include "reader/reordering.h"

#include "reader/event_copy.h"
#include "reader/interned.h"

enum {
    MAX_HELD_SIZE = 16 << 20
};

struct held_event {
    uint64_t serial;
    size_t size;
    struct kernel_event event; /* and the bytes that it refers to */
};

struct reordering {
    struct clock_readings *clock;
    GTree *held; /* struct held_event, as keys */
    size_t held_size;
    uint64_t serial;
    uint64_t floor; /* no event to come is earlier */
    struct held_event *given;
};

static int compare_held(const void *left, const void *right)
{
    const struct held_event *first = left;
    const struct held_event *second = right;

    if (first->event.time != second->event.time)
        return first->event.time < second->event.time ? -1 : 1;
    return (first->serial > second->serial) - (first->serial < second->serial);
}

struct reordering *reordering_new(struct clock_readings *clock)
{
    struct reordering *reordering = g_new(struct reordering, 1);

    *reordering = (struct reordering){.clock = clock, .held = g_tree_new(compare_held)};
    return reordering;
}

void reordering_free(struct reordering *reordering)
{
    while (reordering_take(reordering, true))
        continue;
    g_tree_unref(reordering->held);
    g_free(reordering);
}

static struct held_event *copy_event(const struct kernel_event *original)
{
    const size_t size = offsetof(struct held_event, event) + event_copy_room(original);
    struct held_event *held = g_malloc(size);

    event_copy(&held->event, original);
    if (original->interned)
        interned_ref((struct interned *)original->interned);
    held->size = size;
    return held;
}

bool reordering_hold(struct reordering *reordering, const struct kernel_event *event)
{
    if (event->kind == RECORD_EVENT)
        reordering->floor = clock_earliest_from(reordering->clock, event->ftrace_time);
    if (!reordering->held_size && (event->kind != RECORD_EVENT || event->time <= reordering->floor))
        return false;
    struct held_event *held = copy_event(event);
    held->serial = reordering->serial++;
    reordering->held_size += held->size;
    g_tree_insert(reordering->held, held, NULL);
    return true;
}

const struct kernel_event *reordering_take(struct reordering *reordering, bool is_forced)
{
    if (reordering->given && reordering->given->event.interned)
        interned_unref((struct interned *)reordering->given->event.interned);
    g_clear_pointer(&reordering->given, g_free);
    if (!reordering->held_size)
        return NULL;
    struct held_event *first = g_tree_node_key(g_tree_node_first(reordering->held));
    if (!is_forced && first->event.time > reordering->floor &&
        reordering->held_size < MAX_HELD_SIZE)
        return NULL;
    g_tree_remove(reordering->held, first);
    reordering->held_size -= first->size;
    reordering->given = first;
    return &first->event;
}
