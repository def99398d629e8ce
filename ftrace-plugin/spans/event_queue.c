#include "spans/event_queue.h"

#include <pthread.h>
#include <stdatomic.h>

struct subscriber {
    queued_event_fn *callback;
    void *data;
};

struct subscription {
    uint32_t least_length;
    uint32_t pid_offset;
    GArray *subscribers;
};

/* A record's bytes follow, padded to a multiple of eight. */
struct entry {
    uint64_t time;
    uint64_t length;
};

/* The chosen events of one page. */
struct batch {
    uint64_t gap_until; /* 0 unless events are missing before it */
    size_t size;
    size_t delivered;
    uint8_t entries[];
};

struct cpu_queue {
    uint32_t cpu;
    /* Under the lock. */
    GQueue added;
    uint64_t gap_until; /* of a gap after those */
    /* For the thread that delivers. */
    GQueue batches;
    const struct entry *next;
};

struct event_queue {
    struct watcher watcher;
    struct subscription **subscriptions; /* by event id */
    GPtrArray *all_subscriptions;
    queue_gap_fn *on_gap;
    void *data;
    size_t max_bytes;
    atomic_size_t bytes;

    pthread_mutex_t lock;
    GPtrArray *cpus;
    uint64_t dropped;
};

static size_t entry_size(uint64_t length)
{
    return sizeof(struct entry) +
           (length + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static bool next_chosen(const struct event_queue *queue, struct page *page,
                        const struct page_origin *origin, struct record *record)
{
    while (page_next(page, record)) {
        const struct subscription *subscription = queue->subscriptions[load16(record->bytes)];

        if (subscription && record->length >= subscription->least_length &&
            record->time >= origin->begin && record->time <= origin->end)
            return true;
    }
    return false;
}

static struct batch *batch_new(size_t size)
{
    struct batch *batch = g_malloc(sizeof *batch + size + PAGE_SLACK);

    *batch = (struct batch){0};
    memset(batch->entries + size, 0, PAGE_SLACK);
    return batch;
}

static struct batch *copy_events(const struct event_queue *queue, struct page page,
                                 const struct page_origin *origin, size_t size)
{
    struct batch *batch = batch_new(size);
    struct record record;

    while (next_chosen(queue, &page, origin, &record)) {
        const struct entry entry = {record.time + origin->to_boot_time, record.length};

        memcpy(mempcpy(batch->entries + batch->size, &entry, sizeof entry), record.bytes,
               record.length);
        batch->size += entry_size(record.length);
    }
    return batch;
}

static struct cpu_queue *cpu_queue_of(struct event_queue *queue, guint cpu)
{
    while (queue->cpus->len <= cpu) {
        const struct cpu_queue empty = {.cpu = queue->cpus->len};

        g_ptr_array_add(queue->cpus, g_memdup2(&empty, sizeof empty));
    }
    return queue->cpus->pdata[cpu];
}

static void append(struct event_queue *queue, struct cpu_queue *cpu, struct batch *batch)
{
    batch->gap_until = cpu->gap_until;
    cpu->gap_until = 0;
    queue->bytes += batch->size;
    g_queue_push_tail(&cpu->added, batch);
}

static void add_page(struct watcher *watcher, struct page page, const struct page_origin *origin)
{
    struct event_queue *queue = (struct event_queue *)watcher;
    struct page rest = page;
    uint64_t count = 0;
    size_t size = 0;

    for (struct record record; next_chosen(queue, &rest, origin, &record); count++)
        size += entry_size(record.length);
    if (!count && !page.follows_loss)
        return;
    struct batch *batch = count && queue->bytes + size <= queue->max_bytes
                              ? copy_events(queue, page, origin, size)
                              : NULL;

    pthread_mutex_lock(&queue->lock);
    struct cpu_queue *cpu = cpu_queue_of(queue, (guint)origin->cpu);
    if (page.follows_loss)
        cpu->gap_until = page.time + origin->to_boot_time;
    if (batch) {
        append(queue, cpu, batch);
    } else if (count) {
        cpu->gap_until = rest.time + origin->to_boot_time + 1;
        queue->dropped += count;
    }
    pthread_mutex_unlock(&queue->lock);
}

static void cpu_queue_free(void *data)
{
    struct cpu_queue *cpu = data;

    g_queue_clear_full(&cpu->added, g_free);
    g_queue_clear_full(&cpu->batches, g_free);
    g_free(cpu);
}

static void subscription_free(void *data)
{
    g_array_unref(((struct subscription *)data)->subscribers);
    g_free(data);
}

struct event_queue *event_queue_new(size_t max_bytes, queue_gap_fn *on_gap, void *data)
{
    struct event_queue *queue = g_new(struct event_queue, 1);

    *queue = (struct event_queue){
        .watcher = {add_page},
        .subscriptions = g_new0(struct subscription *, UINT16_MAX + 1),
        .all_subscriptions = g_ptr_array_new_with_free_func(subscription_free),
        .on_gap = on_gap,
        .data = data,
        .max_bytes = max_bytes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .cpus = g_ptr_array_new_with_free_func(cpu_queue_free),
    };
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    g_free(queue->subscriptions);
    g_ptr_array_unref(queue->all_subscriptions);
    g_ptr_array_unref(queue->cpus);
    g_free(queue);
}

void event_queue_subscribe(struct event_queue *queue, const struct format *format,
                           queued_event_fn *callback, void *data)
{
    struct subscription *subscription = queue->subscriptions[format->id];

    if (!subscription) {
        subscription = queue->subscriptions[format->id] = g_new(struct subscription, 1);
        subscription->pid_offset = fields_find(format->common_fields, "common_pid")->offset;
        subscription->least_length = subscription->pid_offset + sizeof(int32_t);
        subscription->subscribers = g_array_new(false, false, sizeof(struct subscriber));
        g_ptr_array_add(queue->all_subscriptions, subscription);
    }
    for (guint i = 0; i < format->fields->len; i++) {
        const struct field *field = &g_array_index(format->fields, struct field, i);

        subscription->least_length = MAX(subscription->least_length, field->offset + field->size);
    }
    g_array_append_vals(subscription->subscribers, &(struct subscriber){callback, data}, 1);
}

struct watcher *event_queue_watcher(struct event_queue *queue)
{
    return &queue->watcher;
}

/* Sets `next`, and returns whether there is one. A gap begins just after its CPU's last event. */
static bool find_next(struct event_queue *queue, struct cpu_queue *cpu)
{
    for (struct batch *batch; (batch = g_queue_peek_head(&cpu->batches));) {
        if (batch->gap_until)
            queue->on_gap(queue->data, batch->gap_until);
        batch->gap_until = 0;
        cpu->next = (const struct entry *)(void *)(batch->entries + batch->delivered);
        if (batch->delivered < batch->size)
            return true;
        queue->bytes -= batch->size;
        g_free(g_queue_pop_head(&cpu->batches));
    }
    return false;
}

static void deliver_next(const struct event_queue *queue, struct cpu_queue *cpu)
{
    const uint8_t *bytes = (const uint8_t *)(cpu->next + 1);
    const struct subscription *subscription = queue->subscriptions[load16(bytes)];
    const struct queued_event event = {{bytes, (uint32_t)cpu->next->length, cpu->next->time},
                                       (int32_t)load32(bytes + subscription->pid_offset),
                                       cpu->cpu};

    for (guint i = 0; i < subscription->subscribers->len; i++) {
        const struct subscriber *subscriber =
            &g_array_index(subscription->subscribers, struct subscriber, i);

        subscriber->callback(subscriber->data, &event);
    }
    ((struct batch *)cpu->batches.head->data)->delivered += entry_size(event.record.length);
}

/* In a heap of CPUs by the time of their next event. */
static void sift_down(GPtrArray *heap, guint at)
{
    struct cpu_queue **cpus = (struct cpu_queue **)heap->pdata;

    for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
        struct cpu_queue *parent = cpus[at];

        child += child + 1 < heap->len && cpus[child + 1]->next->time < cpus[child]->next->time;
        if (parent->next->time <= cpus[child]->next->time)
            return;
        cpus[at] = cpus[child];
        cpus[child] = parent;
    }
}

uint64_t event_queue_deliver(struct event_queue *queue, uint64_t time)
{
    g_autoptr(GPtrArray) heap = g_ptr_array_new();

    pthread_mutex_lock(&queue->lock);
    const uint64_t dropped = queue->dropped;
    queue->dropped = 0;
    for (guint i = 0; i < queue->cpus->len; i++) {
        struct cpu_queue *cpu = queue->cpus->pdata[i];

        if (cpu->gap_until)
            append(queue, cpu, batch_new(0));
        while (cpu->added.length)
            g_queue_push_tail_link(&cpu->batches, g_queue_pop_head_link(&cpu->added));
        if (find_next(queue, cpu))
            g_ptr_array_add(heap, cpu);
    }
    pthread_mutex_unlock(&queue->lock);

    for (guint i = heap->len / 2; i-- > 0;)
        sift_down(heap, i);
    while (heap->len && ((struct cpu_queue *)heap->pdata[0])->next->time <= time) {
        deliver_next(queue, heap->pdata[0]);
        if (!find_next(queue, heap->pdata[0]))
            g_ptr_array_remove_index_fast(heap, 0);
        sift_down(heap, 0);
    }
    return dropped;
}
