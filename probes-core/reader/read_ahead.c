#include "reader/read_ahead.h"

#include "lib/lock.h"
#include "reader/event_copy.h"

#include <sched.h>

enum {
    QUEUE_LENGTH = 4,
    LIST_SIZE = 512 << 10, /* exceeded only for an event that is larger */
};

struct event_list {
    struct queued_event *first;
    size_t room;
};

struct read_ahead {
    struct merge *merge;
    pthread_t thread;
    struct event_list lists[QUEUE_LENGTH];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t filled_count;
    uint64_t taken_count;
    uint64_t used_count; /* of those that were taken */
    bool is_user_waiting;
    bool has_ended;
    bool is_stopped;
};

/* Types, and what the user keeps for each, change only while the user waits for events. */
static void wait_for_idle_user(void *data)
{
    struct read_ahead *ahead = data;
    LOCK_IN_BLOCK(&ahead->lock);

    while (!ahead->is_stopped &&
           !(ahead->is_user_waiting && ahead->used_count == ahead->filled_count))
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    if (ahead->is_stopped)
        ahead->merge->index->types->wants = NULL;
}

/* Returns the first event that is left over, or NULL at the end. */
static const struct kernel_event *fill(struct event_list *list, struct merge *merge,
                                       const struct kernel_event *event)
{
    const size_t alignment = G_ALIGNOF(struct queued_event);
    const size_t overhead = offsetof(struct queued_event, event) + alignment;
    const size_t room = MAX(LIST_SIZE, overhead + event_copy_room(event));

    if (list->room != room)
        *list = (struct event_list){g_realloc(list->first, room + PREFETCH_DISTANCE), room};
    uint8_t *const start = (uint8_t *)list->first;
    for (struct queued_event *queued = list->first;;) {
        const size_t size = (size_t)(event_copy(&queued->event, event) - start);

        prefetch_after(queued);
        event = merge_next(merge, true);
        if (G_UNLIKELY(!event || size + alignment + overhead + event_copy_room(event) > room)) {
            queued->next = NULL;
            return event;
        }
        struct queued_event *next = (void *)(start + ((size + alignment - 1) & -alignment));
        queued->next = next;
        queued = next;
    }
}

/* Hands over the list that was filled, if any. Returns the next to fill, or NULL. */
static struct event_list *hand_over(struct read_ahead *ahead, bool has_filled, bool has_more)
{
    LOCK_IN_BLOCK(&ahead->lock);

    ahead->filled_count += has_filled;
    ahead->has_ended = !has_more;
    pthread_cond_signal(&ahead->changed);
    while (has_more && !ahead->is_stopped &&
           ahead->filled_count - ahead->used_count == QUEUE_LENGTH)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    return has_more && !ahead->is_stopped ? &ahead->lists[ahead->filled_count % QUEUE_LENGTH]
                                          : NULL;
}

static void *merge_ahead(void *data)
{
    struct read_ahead *ahead = data;
    const struct kernel_event *event = merge_next(ahead->merge, true);

    for (struct event_list *list = NULL; (list = hand_over(ahead, list, event));)
        event = fill(list, ahead->merge, event);
    return NULL;
}

static void free_ahead(struct read_ahead *ahead)
{
    ahead->merge->index->types->before_change = NULL;
    for (size_t i = 0; i < QUEUE_LENGTH; i++)
        g_free(ahead->lists[i].first);
    pthread_mutex_destroy(&ahead->lock);
    pthread_cond_destroy(&ahead->changed);
    g_free(ahead);
}

struct read_ahead *read_ahead_start(struct merge *merge)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) < 2)
        return NULL;
    struct read_ahead *ahead = g_new(struct read_ahead, 1);
    *ahead = (struct read_ahead){
        .merge = merge, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    merge->index->types->before_change = wait_for_idle_user;
    merge->index->types->before_change_data = ahead;
    if (pthread_create(&ahead->thread, NULL, merge_ahead, ahead) == 0)
        return ahead;
    free_ahead(ahead);
    return NULL;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->is_stopped = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    pthread_join(ahead->thread, NULL);
    free_ahead(ahead);
}

const struct queued_event *read_ahead_take(struct read_ahead *ahead)
{
    LOCK_IN_BLOCK(&ahead->lock);

    ahead->used_count = ahead->taken_count;
    ahead->is_user_waiting = true;
    pthread_cond_signal(&ahead->changed);
    while (ahead->taken_count == ahead->filled_count && !ahead->has_ended)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    ahead->is_user_waiting = false;
    return ahead->taken_count == ahead->filled_count
               ? NULL
               : ahead->lists[ahead->taken_count++ % QUEUE_LENGTH].first;
}
