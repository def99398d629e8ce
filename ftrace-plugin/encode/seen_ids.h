/* The threads and files that one reader has seen, gathered for other plugins. Small tables filter
 * out most repeats. */
#ifndef PROBESD_FTRACE_ENCODE_SEEN_IDS_H
#define PROBESD_FTRACE_ENCODE_SEEN_IDS_H

#include "lib/hints.h"
#include "lib/task_events.h"

#include <probesd/plugin.h>
#include <probesd/topics.h>

#include <glib.h>

enum {
    RECENT_THREADS = 1024,
    RECENT_INODES = 256,
    SEEN_IDS_BATCH = 256,
};

struct seen_ids {
    struct probesd_source *source;
    size_t thread_count;
    size_t changed_count;
    size_t inode_count;
    GByteArray *task_events; /* NULL until there is one */
    int32_t recent_threads[RECENT_THREADS];
    int32_t threads[SEEN_IDS_BATCH];
    int32_t changed_threads[SEEN_IDS_BATCH];
    struct probesd_inode recent_inodes[RECENT_INODES];
    struct probesd_inode inodes[SEEN_IDS_BATCH];
};

void seen_ids_publish(struct seen_ids *seen);
/* So that everything is published again. */
void seen_ids_forget(struct seen_ids *seen);
void seen_ids_clear(struct seen_ids *seen);

void note_task_event(struct seen_ids *seen, const struct task_event *event, const uint8_t *path);
void note_task_end(struct seen_ids *seen, uint64_t time, int32_t tid);

static inline void note_thread(struct seen_ids *seen, int32_t tid)
{
    int32_t *recent = &seen->recent_threads[(uint32_t)tid % RECENT_THREADS];

    if (LIKELY(*recent == tid) || tid <= 0)
        return;
    seen->threads[seen->thread_count++] = *recent = tid;
    if (seen->thread_count == SEEN_IDS_BATCH)
        seen_ids_publish(seen);
}

static inline void note_changed_thread(struct seen_ids *seen, int32_t tid)
{
    seen->changed_threads[seen->changed_count++] = tid;
    if (seen->changed_count == SEEN_IDS_BATCH)
        seen_ids_publish(seen);
}

static inline void note_inode(struct seen_ids *seen, struct probesd_inode file)
{
    struct probesd_inode *recent = &seen->recent_inodes[file.inode % RECENT_INODES];

    if (LIKELY(recent->inode == file.inode && recent->device == file.device))
        return;
    seen->inodes[seen->inode_count++] = *recent = file;
    if (seen->inode_count == SEEN_IDS_BATCH)
        seen_ids_publish(seen);
}

#endif
