#include "encode/seen_ids.h"

void seen_ids_publish(struct seen_ids *seen)
{
    struct probesd_source *source = seen->source;

    /* First, since they save a subscriber from looking the threads up. */
    if (seen->task_events && seen->task_events->len) {
        seen->source->host->publish(seen->source, TOPIC_TASK_EVENTS, seen->task_events->data,
                                    seen->task_events->len);
        g_byte_array_set_size(seen->task_events, 0);
    }
    if (seen->changed_count)
        source->host->publish(source, PROBESD_TOPIC_CHANGED_THREADS, seen->changed_threads,
                              seen->changed_count * sizeof *seen->changed_threads);
    if (seen->thread_count)
        source->host->publish(source, PROBESD_TOPIC_THREADS, seen->threads,
                              seen->thread_count * sizeof *seen->threads);
    if (seen->inode_count)
        source->host->publish(source, PROBESD_TOPIC_INODES, seen->inodes,
                              seen->inode_count * sizeof *seen->inodes);
    seen->thread_count = 0;
    seen->changed_count = 0;
    seen->inode_count = 0;
}

void seen_ids_forget(struct seen_ids *seen)
{
    memset(seen->recent_threads, 0, sizeof seen->recent_threads);
    memset(seen->recent_inodes, 0, sizeof seen->recent_inodes);
}

void seen_ids_clear(struct seen_ids *seen)
{
    g_clear_pointer(&seen->task_events, g_byte_array_unref);
}

void note_task_event(struct seen_ids *seen, const struct task_event *event, const uint8_t *path)
{
    const size_t size = task_event_size(event->path_size);

    if (!seen->task_events)
        seen->task_events = g_byte_array_new();
    GByteArray *events =
        g_byte_array_set_size(seen->task_events, seen->task_events->len + (guint)size);
    uint8_t *at = memset(events->data + events->len - size, 0, size);
    memcpy(mempcpy(at, event, sizeof *event), path, event->path_size);
    if (events->len >= SEEN_IDS_BATCH * sizeof *event)
        seen_ids_publish(seen);
}

void note_task_end(struct seen_ids *seen, uint64_t time, int32_t tid)
{
    note_task_event(seen, &(struct task_event){.time = time, .tid = tid, .kind = TASK_END},
                    (const uint8_t *)"");
}
