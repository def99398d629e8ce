/* The kernel follows a sched_switch with a record of its own for each side that is in the cgroup. A
 * first pass over all CPUs' buffers learns the members from those, since a thread may go to sleep
 * on one CPU and be woken from another. The second pass, by each CPU's reader, makes the pages. */
#include "readers/cgroup_pipe.h"

#include "lib/clock.h"
#include "lib/perf_buffer.h"
#include "readers/cgroup_members.h"
#include "readers/page_builder.h"

#include <pthread.h>

enum {
    PAGE_COUNT = 2,
    /* A switch's records are all written within this time. */
    SWITCH_NS = 50000,
    EXITED_STATES = 0x30,
};

struct sample {
    const struct sample_start *start;
    const uint64_t *frames;
    const uint8_t *record;
    uint32_t size;
    const struct cgroup_tracepoint *tracepoint;
    bool is_32_bit;
};

/* A sched_switch whose records may be yet to come. */
struct open_switch {
    uint64_t position;
    uint64_t time; /* 0 if there is none */
    int32_t prev, next;
    bool prev_has_exited, prev_is_member;
};

struct cgroup_pipe {
    struct page_source source;
    struct cgroup_pipes *pipes;
    struct cgroup_events events;
    struct perf_buffer buffer;
    uint64_t scanned;
    struct open_switch last_switch;
    int32_t last_member;
    uint64_t lost;
};

struct cgroup_pipes {
    struct cgroup_settings settings;
    struct cgroup_layout layout;
    clockid_t clock;
    const struct cgroup_tracepoint **by_id;
    bool needs_members;
    bool hides_switch;
    bool is_enabled;

    pthread_mutex_t lock;
    GPtrArray *list;
    struct cgroup_members *members;
    uint64_t clock_offset;
};

static struct sample parse_sample(const struct cgroup_pipes *pipes,
                                  const struct perf_event_header *header)
{
    struct sample sample = {.start = (const void *)header};

    sample.frames = (const uint64_t *)(sample.start + 1);
    const uint8_t *raw = (const uint8_t *)(sample.frames + sample.start->frame_count);
    sample.size = load32(raw);
    sample.record = raw + sizeof sample.size;
    sample.tracepoint = pipes->by_id[load16(sample.record)];
    sample.is_32_bit = sample.tracepoint->skips_32_bit &&
                       load64(sample.record + sample.size) == PERF_SAMPLE_REGS_ABI_32;
    return sample;
}

static int32_t pid_at(const struct sample *sample, uint32_t offset)
{
    return (int32_t)load32(sample->record + offset);
}

/* A thread counts from a little earlier, for the sake of other samples of the same switch. */
static void note_member(struct cgroup_members *members, int32_t tid, uint64_t time)
{
    cgroup_members_note(members, tid, time - SWITCH_NS, true);
    cgroup_members_note(members, tid, time, true);
}

static void end_switch(struct cgroup_pipe *pipe, bool next_is_member)
{
    struct cgroup_members *members = pipe->pipes->members;
    const struct open_switch *last = &pipe->last_switch;

    if (!last->time)
        return;
    if (last->prev_is_member)
        note_member(members, last->prev, last->time);
    if (!last->prev_is_member || last->prev_has_exited)
        cgroup_members_note(members, last->prev,
                            last->time + (last->prev_is_member ? SWITCH_NS : 0), false);
    if (next_is_member)
        note_member(members, last->next, last->time);
    else
        cgroup_members_note(members, last->next, last->time, false);
    pipe->last_switch.time = 0;
}

static void scan_sample(struct cgroup_pipe *pipe, const struct sample *sample)
{
    const struct cgroup_layout *layout = &pipe->pipes->layout;
    const int32_t running = pid_at(sample, layout->common_pid);

    if (sample->start->event == pipe->events.switch_id) {
        end_switch(pipe, false);
        pipe->last_switch = (struct open_switch){
            .position = pipe->scanned,
            .time = sample->start->time,
            .prev = running,
            .next = pid_at(sample, layout->next_pid),
            .prev_has_exited = sample->record[layout->prev_state] & EXITED_STATES};
    } else if (!sample->tracepoint->subject_offset && running != pipe->last_member) {
        cgroup_members_note(pipe->pipes->members, running, sample->start->time, true);
        pipe->last_member = running;
    }
}

/* `now` is from before the head is read. */
static void scan(struct cgroup_pipe *pipe, uint64_t now)
{
    for (const uint64_t head = perf_buffer_head(&pipe->buffer); pipe->scanned < head;) {
        const struct perf_event_header *header = perf_buffer_record(&pipe->buffer, pipe->scanned);

        if (header->type == PERF_RECORD_SAMPLE) {
            const struct sample sample = parse_sample(pipe->pipes, header);

            scan_sample(pipe, &sample);
        } else if (header->type == PERF_RECORD_LOST) {
            pipe->last_switch.time = 0;
        } else if (header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
            if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
                pipe->last_switch.prev_is_member = true;
            else
                end_switch(pipe, true);
        }
        pipe->scanned += header->size;
    }
    /* Where a member leaves the CPU, its waking may be read before anything follows here. */
    if (pipe->last_switch.time && pipe->last_switch.prev_is_member)
        note_member(pipe->pipes->members, pipe->last_switch.prev, pipe->last_switch.time);
    if (pipe->last_switch.time + 1000 * (uint64_t)SWITCH_NS < now)
        end_switch(pipe, false);
}

static void scan_others(struct cgroup_pipes *pipes, const struct cgroup_pipe *own)
{
    const uint64_t now = kernel_clock_ns(pipes->settings.clock);

    for (guint i = 0; i < pipes->list->len; i++)
        if (pipes->list->pdata[i] != own)
            scan(pipes->list->pdata[i], now);
}

/* Returns the position up to which it is known whose the samples are. */
static uint64_t learn_members(struct cgroup_pipe *pipe)
{
    if (!pipe->pipes->needs_members)
        return perf_buffer_head(&pipe->buffer);
    scan(pipe, kernel_clock_ns(pipe->pipes->settings.clock));
    scan_others(pipe->pipes, pipe);
    return pipe->last_switch.time && !pipe->last_switch.prev_is_member ? pipe->last_switch.position
                                                                       : pipe->scanned;
}

static bool is_wanted(const struct cgroup_pipe *pipe, const struct sample *sample)
{
    const struct cgroup_pipes *pipes = pipe->pipes;
    const uint32_t subject = sample->tracepoint->subject_offset;
    const uint64_t time = sample->start->time;

    if (!subject)
        return !sample->is_32_bit;
    return !(pipes->hides_switch && sample->start->event == pipe->events.switch_id) &&
           (cgroup_members_contain(pipes->members, pid_at(sample, subject), time) ||
            cgroup_members_contain(pipes->members, pid_at(sample, pipes->layout.common_pid), time));
}

/* As the stacktrace trigger would have written it. */
static void add_stack(struct page_builder *builder, const struct cgroup_layout *layout,
                      const struct sample *sample)
{
    const uint32_t width = layout->page.long_size;
    /* The first is PERF_CONTEXT_KERNEL. */
    const uint32_t count = (uint32_t)sample->start->frame_count - 1;
    uint8_t *record =
        page_builder_add(builder, builder->time, layout->stack_callers + count * width);

    memcpy(record, sample->record, layout->stack_size);
    memcpy(record, &layout->stack_id, sizeof layout->stack_id);
    memcpy(record + layout->stack_size, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        memcpy(record + layout->stack_callers + i * width, &sample->frames[i + 1], width);
}

/* Returns false if the record is for the next page. */
static bool convert(struct cgroup_pipe *pipe, struct page_builder *builder,
                    const struct perf_event_header *header)
{
    const struct cgroup_pipes *pipes = pipe->pipes;

    if (header->type == PERF_RECORD_LOST && page_builder_is_empty(builder)) {
        /* The header, the event's id, the count. */
        pipe->lost += ((const uint64_t *)(const void *)header)[2];
        builder->follows_loss = true;
    }
    if (header->type != PERF_RECORD_SAMPLE)
        return header->type != PERF_RECORD_LOST || page_builder_is_empty(builder);
    const struct sample sample = parse_sample(pipes, header);
    if (!is_wanted(pipe, &sample))
        return true;
    if (page_builder_room(builder) < (size_t)header->size + (size_t)2 * RECORD_OVERHEAD)
        return false;
    memcpy(page_builder_add(builder, sample.start->time + pipes->clock_offset, sample.size),
           sample.record, sample.size);
    if (sample.start->frame_count > 1)
        add_stack(builder, &pipes->layout, &sample);
    return true;
}

static ssize_t take(struct page_source *source)
{
    struct cgroup_pipe *pipe = (struct cgroup_pipe *)source;
    uint64_t tail = perf_buffer_tail(&pipe->buffer);
    size_t size = 0;

    pthread_mutex_lock(&pipe->pipes->lock);
    /* perf cannot stamp tracepoints with the boot clock. */
    if (pipe->pipes->clock != pipe->pipes->settings.clock)
        update_suspended_time(&pipe->pipes->clock_offset);
    for (const uint64_t end = learn_members(pipe); tail < end && size < source->batch_size;) {
        struct page_builder builder = page_builder_begin(&source->layout, source->pages + size);
        const struct perf_event_header *header;

        builder.time = kernel_clock_ns(pipe->pipes->clock);
        while (tail < end &&
               convert(pipe, &builder, header = perf_buffer_record(&pipe->buffer, tail)))
            tail += header->size;
        page_builder_end(&builder);
        if (builder.follows_loss || !page_builder_is_empty(&builder))
            size += source->layout.size;
    }
    pthread_mutex_unlock(&pipe->pipes->lock);
    perf_buffer_release(&pipe->buffer, tail);
    return (ssize_t)size;
}

/* A loss gets its record only with the next sample, so the last may have none. */
static bool count_lost(struct page_source *source, uint64_t *count)
{
    const struct cgroup_pipe *pipe = (const struct cgroup_pipe *)source;

    pthread_mutex_lock(&pipe->pipes->lock);
    const uint64_t counted = cgroup_events_lost(&pipe->events);
    pthread_mutex_unlock(&pipe->pipes->lock);
    *count = MAX(pipe->lost, counted);
    return true;
}

static void close_pipe(struct page_source *source)
{
    struct cgroup_pipe *pipe = (struct cgroup_pipe *)source;

    pthread_mutex_lock(&pipe->pipes->lock);
    g_ptr_array_remove(pipe->pipes->list, pipe);
    pthread_mutex_unlock(&pipe->pipes->lock);
    perf_buffer_unmap(&pipe->buffer);
    cgroup_events_close(&pipe->events);
    g_aligned_free(source->pages);
    g_free(pipe);
}

struct page_source *cgroup_pipe_open(struct cgroup_pipes *pipes, int cpu, GError **error)
{
    struct cgroup_pipe *pipe = g_new0(struct cgroup_pipe, 1);

    pipe->pipes = pipes;
    if (!cgroup_events_open(&pipe->events, &pipes->settings, cpu, error) ||
        (!perf_buffer_map(&pipe->buffer, pipe->events.output, pipes->settings.buffer_size) &&
         !fail(error, EIO, "cannot map perf's buffer for CPU %d: %s; try a smaller -b", cpu,
               g_strerror(errno))) ||
        !cgroup_events_attach(&pipe->events, error)) {
        close_pipe(&pipe->source);
        return NULL;
    }
    pipe->source =
        (struct page_source){.cpu = cpu,
                             .fd = pipe->events.output,
                             .layout = pipes->layout.page,
                             .batch_size = PAGE_BATCH_SIZE,
                             .pages = g_aligned_alloc(1, PAGE_BATCH_SIZE + PAGE_SLACK, 4096),
                             .take = take,
                             .count_lost = count_lost,
                             .close = close_pipe};
    cgroup_events_enable(&pipe->events, pipes->is_enabled);
    pthread_mutex_lock(&pipes->lock);
    g_ptr_array_add(pipes->list, pipe);
    pthread_mutex_unlock(&pipes->lock);
    return &pipe->source;
}

struct cgroup_pipes *cgroup_pipes_new(const struct cgroup_settings *settings,
                                      const struct cgroup_layout *layout, clockid_t clock,
                                      const GArray *members)
{
    struct cgroup_pipes *pipes = g_new(struct cgroup_pipes, 1);

    *pipes =
        (struct cgroup_pipes){.settings = *settings,
                              .layout = *layout,
                              .clock = clock,
                              .by_id = g_new0(const struct cgroup_tracepoint *, UINT16_MAX + 1),
                              .list = g_ptr_array_new(),
                              .members = cgroup_members_new()};
    pipes->layout.page.size = PAGE_BATCH_SIZE / PAGE_COUNT;
    pthread_mutex_init(&pipes->lock, NULL);
    for (guint i = 0; i < settings->tracepoints->len; i++) {
        const struct cgroup_tracepoint *tracepoint =
            &g_array_index(settings->tracepoints, struct cgroup_tracepoint, i);

        pipes->by_id[tracepoint->id] = tracepoint;
        pipes->needs_members |= tracepoint->finds_members;
        pipes->hides_switch |= tracepoint->is_hidden;
    }
    for (guint i = 0; i < members->len; i++)
        cgroup_members_note(pipes->members, g_array_index(members, int32_t, i), 0, true);
    return pipes;
}

void cgroup_pipes_free(struct cgroup_pipes *pipes)
{
    pthread_mutex_destroy(&pipes->lock);
    cgroup_members_free(pipes->members);
    g_ptr_array_unref(pipes->list);
    g_array_unref(pipes->settings.tracepoints);
    g_free((void *)pipes->by_id);
    g_free(pipes);
}

void cgroup_pipes_enable(struct cgroup_pipes *pipes, bool is_enabled)
{
    pipes->is_enabled = is_enabled;
    for (guint i = 0; i < pipes->list->len; i++)
        cgroup_events_enable(&((struct cgroup_pipe *)pipes->list->pdata[i])->events, is_enabled);
}

bool cgroup_pipes_reattach(struct cgroup_pipes *pipes, GError **error)
{
    bool ok = true;

    pthread_mutex_lock(&pipes->lock);
    for (guint i = 0; ok && i < pipes->list->len; i++)
        ok = cgroup_events_attach(&((struct cgroup_pipe *)pipes->list->pdata[i])->events, error);
    pthread_mutex_unlock(&pipes->lock);
    return ok;
}

GArray *cgroup_pipes_members(struct cgroup_pipes *pipes, bool only_new)
{
    pthread_mutex_lock(&pipes->lock);
    if (pipes->needs_members)
        scan_others(pipes, NULL);
    GArray *members = cgroup_members_list(pipes->members, only_new);
    pthread_mutex_unlock(&pipes->lock);
    return members;
}

bool cgroup_pipes_know(struct cgroup_pipes *pipes, int32_t tid)
{
    pthread_mutex_lock(&pipes->lock);
    const bool is_known = cgroup_members_know(pipes->members, tid);
    pthread_mutex_unlock(&pipes->lock);
    return is_known;
}
