#include "reports/why/history.h"

#include "model/time_search.h"

/* A thread's tag is its state, and above that a CPU or what ended a block. A CPU's tag is 1 more
 * than the index of its thread. */
enum {
    STATE_BITS = 2,
    CAUSE_BITS = 3,
    UNINTERRUPTIBLE_BIT = 1 << CAUSE_BITS,
    WAKER_SHIFT = CAUSE_BITS + 1,
    SECTOR_SIZE = 512,
    /* A thread's requests within this are kept as one. */
    REQUEST_BATCH_NS = 100000,
    /* Only some of the blocks that are shorter than this have a sample. */
    LONGEST_UNSAMPLED_NS = 5000000,
    /* Up to this length, a block is no likelier to have a sample than a shorter one. */
    LONGEST_FAIRLY_SAMPLED_NS = 3000000,
    NEARBY_SAMPLES = 16,
};

G_STATIC_ASSERT(CAUSE_TRACE_END < 1 << CAUSE_BITS);

struct block_sample {
    uint64_t end;
    uint64_t start;
    const struct trace_stack *stack;
    const struct trace_stack *waker_stack;
    uint64_t tag; /* these two are of its stretch, once that has been looked up */
    uint64_t length;
};

struct thread_history {
    struct timeline states;
    GArray *samples; /* these two may be NULL */
    GArray *blocks;
};

static void free_thread(void *data)
{
    struct thread_history *thread = data;

    if (!thread)
        return;
    timeline_clear(&thread->states);
    g_clear_pointer(&thread->samples, g_array_unref);
    g_clear_pointer(&thread->blocks, g_array_unref);
    g_free(thread);
}

static void free_cpu(void *timeline)
{
    if (timeline)
        timeline_clear(timeline);
    g_free(timeline);
}

static inline void *find_or_add(GPtrArray *array, uint32_t index, size_t size)
{
    if (G_UNLIKELY(index >= array->len))
        g_ptr_array_set_size(array, (gint)index + 1);
    if (G_UNLIKELY(!array->pdata[index]))
        array->pdata[index] = g_malloc0(size);
    return array->pdata[index];
}

static inline void *find(const GPtrArray *array, uint32_t index)
{
    return index < array->len ? array->pdata[index] : NULL;
}

static inline uint64_t describe_block(const History *history, const struct stretch *block)
{
    const struct wake_source source =
        block->is_woken ? wake_source_of(history->sources, &block->waking, block->end)
                        : (struct wake_source){CAUSE_TRACE_END, NULL};

    return source.cause | (block->is_uninterruptible ? UNINTERRUPTIBLE_BIT : 0) |
           (source.thread ? (uint64_t)source.thread->index << WAKER_SHIFT : 0);
}

static void add_stretch(void *data, const struct stretch *stretch)
{
    History *history = data;
    const struct thread *thread = stretch->thread;

    if (stretch->state == STATE_RUNNING)
        timeline_add(find_or_add(history->cpus, stretch->cpu, sizeof(struct timeline)),
                     stretch->start, stretch->end, (uint64_t)thread->index + 1);
    if (thread->identity.id == 0)
        return;
    struct thread_history *own = find_or_add(history->threads, thread->index, sizeof *own);
    const uint64_t detail = stretch->state == STATE_BLOCKED    ? describe_block(history, stretch)
                            : stretch->state == STATE_RUNNABLE ? stretch->cpu
                                                               : 0;
    timeline_add(&own->states, stretch->start, stretch->end, detail << STATE_BITS | stretch->state);
}

static void append(GArray **array, const void *element, size_t size)
{
    if (!*array)
        *array = g_array_new(false, false, (guint)size);
    g_array_append_vals(*array, element, 1);
}

static void add_sample(void *data, const struct trace_record *record)
{
    History *history = data;
    const struct stack_sample *sample = &record->sample;

    history->has_cpu_samples |= sample->kind == SAMPLE_CPU;
    history->has_block_samples |= sample->kind == SAMPLE_BLOCK;
    if (!sample->stack || sample->thread <= 0)
        return;
    struct thread_history *own =
        find_or_add(history->threads,
                    threads_find(history->analysis->threads, sample->thread)->index, sizeof *own);
    if (sample->kind == SAMPLE_CPU)
        append(&own->samples, &(struct cpu_sample){record->time, sample->stack},
               sizeof(struct cpu_sample));
    if (sample->kind == SAMPLE_BLOCK && sample->block.duration)
        append(&own->blocks,
               &(struct block_sample){sample->block.start + sample->block.duration,
                                      sample->block.start, sample->stack,
                                      sample->block.has_waking ? sample->waking.stack : NULL, 0, 0},
               sizeof(struct block_sample));
}

static void add_disk_request(void *data, const struct event_match *match)
{
    GArray *requests = ((History *)data)->disk_requests;
    const struct disk_request request = {match->event->time, match_number(match, 0) * SECTOR_SIZE,
                                         match->thread};
    struct disk_request *last =
        requests->len ? &g_array_index(requests, struct disk_request, requests->len - 1) : NULL;

    if (last && last->thread == request.thread && request.time - last->time < REQUEST_BATCH_NS)
        last->bytes += request.bytes;
    else
        g_array_append_val(requests, request);
}

static void add_slow_wait(void *data, const struct trace_record *record)
{
    History *history = data;
    struct slow_wait wait = {.time = {record->time, record->time}};
    struct wire arguments = record->point.arguments;
    struct trace_field value;
    struct wire name;

    if (g_strcmp0(record->point.track->name, "Slow waits") != 0)
        return;
    wait.trigger = analysis_intern_bytes(history->analysis, record->point.name);
    while (track_point_next_argument(&arguments, &name, &value)) {
        const char *key = analysis_intern_bytes(history->analysis, name);

        if (strcmp(key, "wait_ns") == 0)
            wait.time.start -= MIN(value.number, wait.time.start);
        else if (strcmp(key, "key") == 0)
            wait.key = (int32_t)value.number;
        else if (strcmp(key, "thread") == 0)
            wait.thread = (int32_t)value.number;
    }
    g_array_append_val(history->slow_waits, wait);
}

History *history_new(Analysis *analysis)
{
    History *history = g_new0(History, 1);

    history->analysis = analysis;
    history->sources = wake_sources_new(analysis);
    history->threads = g_ptr_array_new_with_free_func(free_thread);
    history->cpus = g_ptr_array_new_with_free_func(free_cpu);
    history->stacks = g_ptr_array_new_with_free_func(g_free);
    history->disk_requests = g_array_new(false, false, sizeof(struct disk_request));
    history->slow_waits = g_array_new(false, false, sizeof(struct slow_wait));
    analysis_on_stretches(analysis, add_stretch, history);
    analysis_on_records(analysis, RECORD_SAMPLE, add_sample, history);
    analysis_on_records(analysis, RECORD_POINT, add_slow_wait, history);
    analysis_on_events(analysis, "block/block_bio_queue", "nr_sector", add_disk_request, history);
    return history;
}

void history_free(History *history)
{
    wake_sources_free(history->sources);
    g_ptr_array_unref(history->threads);
    g_ptr_array_unref(history->cpus);
    g_ptr_array_unref(history->stacks);
    g_array_unref(history->disk_requests);
    g_array_unref(history->slow_waits);
    g_free(history);
}

struct interval history_life(const History *history, const struct thread *thread)
{
    const struct thread_history *own = find(history->threads, thread->index);

    return own ? (struct interval){own->states.start, own->states.end} : (struct interval){0, 0};
}

const struct stack_facts *history_stack(History *history, const struct trace_stack *stack)
{
    static const struct stack_facts none;

    if (!stack)
        return &none;
    const struct stack_facts *known = find(history->stacks, stack->index);
    if (known)
        return known;
    struct stack_facts *facts = find_or_add(history->stacks, stack->index, sizeof *facts);
    facts->site = call_site_of(stack);
    facts->is_cached_write = stack_calls_any(stack, "perform_write buffered_write");
    facts->is_page_fault = stack_calls_any(stack, "handle_mm_fault");
    facts->is_contended = stack_calls_any(
        stack, "mutex Mutex rwlock RwLock lock_wait lock_pi rwsem flock setlk pipe_write "
               "sk_stream_wait_memory sock_alloc_send");
    facts->is_polling = stack_calls_any(stack, "ep_poll do_select do_sys_poll accept");
    return facts;
}

/* A sample begins just after its switch, by when a brief block may have been woken already. */
static void look_up_stretch(History *history, const struct thread_history *own,
                            struct block_sample *block)
{
    struct timeline_entry entry = timeline_at(&own->states, &history->cache, block->start);

    if (entry.tag % (1 << STATE_BITS) == STATE_RUNNABLE && entry.start)
        entry = timeline_at(&own->states, &history->cache, entry.start - 1);
    block->tag = entry.tag;
    block->length = entry.end - entry.start;
}

/* Samples and switches have times of their own, a little apart. A short block without a sample is
 * stood for by a nearby one that ended in the same way, and was not sampled for being long. */
static const struct block_sample *find_block(History *history, const struct thread_history *own,
                                             const struct timeline_entry *entry)
{
    struct block_sample *blocks =
        own->blocks ? (struct block_sample *)(void *)own->blocks->data : NULL;
    const uint64_t length = entry->end - entry->start;
    const uint64_t middle = entry->start + length / 2;

    if (!blocks)
        return NULL;
    const guint next = history->latest_block =
        first_near(own->blocks, middle, history->latest_block);
    if (next < own->blocks->len && blocks[next].start <= middle)
        return &blocks[next];
    for (guint i = 0; i < NEARBY_SAMPLES && length < LONGEST_UNSAMPLED_NS; i++) {
        const guint index = i % 2 ? next - 1 - i / 2 : next + i / 2;
        struct block_sample *block = index < own->blocks->len ? &blocks[index] : NULL;

        if (block && !block->tag)
            look_up_stretch(history, own, block);
        if (block && block->tag == entry->tag &&
            block->length <= MAX(2 * length, LONGEST_FAIRLY_SAMPLED_NS))
            return block;
    }
    return NULL;
}

static struct past_stretch explain_block(History *history, const struct thread_history *own,
                                         const struct timeline_entry *entry, struct interval time)
{
    const struct block_sample *block = find_block(history, own, entry);
    const struct stack_facts *stack = history_stack(history, block ? block->stack : NULL);
    const uint64_t detail = entry->tag >> STATE_BITS;
    enum cause cause = detail % (1 << CAUSE_BITS);

    if (block && cause == CAUSE_INTERRUPT)
        cause = cause_by_stacks(block->stack, block->waker_stack);
    /* A fault that waits for a lock has the lock's holder for its cause. */
    if (stack->is_page_fault && !stack->is_contended)
        cause = CAUSE_PAGE_FAULT;
    const bool has_waker = cause == CAUSE_THREAD || cause == CAUSE_LOCAL_PEER;
    return (struct past_stretch){
        .time = time,
        .state = STATE_BLOCKED,
        .is_uninterruptible = detail & UNINTERRUPTIBLE_BIT,
        .cause = cause,
        .waker = has_waker ? history->analysis->threads->all->pdata[detail >> WAKER_SHIFT] : NULL,
        .stack = stack};
}

struct past_stretch history_at(History *history, const struct thread *thread, uint64_t time)
{
    const struct thread_history *own = find(history->threads, thread->index);
    const struct stack_facts *no_stack = history_stack(history, NULL);

    if (time < thread->born_at)
        return (struct past_stretch){.time = {0, thread->born_at},
                                     .state = STATE_BLOCKED,
                                     .cause = CAUSE_NOT_STARTED,
                                     .waker = thread->creator,
                                     .stack = no_stack};
    if (!own)
        return (struct past_stretch){.time = {0, NO_TIME}, .stack = no_stack};
    const struct timeline_entry entry = timeline_at(&own->states, &history->cache, time);
    const struct interval when = {MAX(entry.start, thread->born_at), entry.end};
    const enum thread_state state = entry.tag % (1 << STATE_BITS);
    if (state == STATE_BLOCKED)
        return explain_block(history, own, &entry, when);
    return (struct past_stretch){.time = when,
                                 .state = state,
                                 .cpu = (uint32_t)(entry.tag >> STATE_BITS),
                                 .stack = no_stack};
}

struct thread *history_running(History *history, uint32_t cpu, uint64_t time, uint64_t *until)
{
    const struct timeline *timeline = find(history->cpus, cpu);
    const struct timeline_entry entry = timeline ? timeline_at(timeline, &history->cache, time)
                                                 : (struct timeline_entry){0, NO_TIME, 0};

    *until = entry.end;
    return entry.tag ? history->analysis->threads->all->pdata[entry.tag - 1] : NULL;
}

GArray *history_samples(const History *history, const struct thread *thread)
{
    const struct thread_history *own = find(history->threads, thread->index);

    return own ? own->samples : NULL;
}
