/* The threads and files that one reader has seen, gathered for other plugins. Small tables filter
 * out most repeats. */
#ifndef PROBESD_FTRACE_ENCODE_SEEN_IDS_H
#define PROBESD_FTRACE_ENCODE_SEEN_IDS_H

#include "lib/hints.h"

#include <probesd/plugin.h>
#include <probesd/topics.h>

#include <glib.h>

enum {
    RECENT_THREADS = 1024,
    RECENT_INODES = 256,
    SIGHTINGS_BATCH = 256,
};

struct sightings {
    struct probesd_source *source;
    size_t thread_count;
    size_t changed_count;
    size_t inode_count;
    int32_t recent_threads[RECENT_THREADS];
    int32_t threads[SIGHTINGS_BATCH];
    int32_t changed_threads[SIGHTINGS_BATCH];
    struct probesd_inode recent_inodes[RECENT_INODES];
    struct probesd_inode inodes[SIGHTINGS_BATCH];
};

void sightings_publish(struct sightings *sightings);
/* So that everything is published again. */
void sightings_forget(struct sightings *sightings);

static inline void note_thread(struct sightings *sightings, int32_t tid)
{
    int32_t *recent = &sightings->recent_threads[(uint32_t)tid % RECENT_THREADS];

    if (LIKELY(*recent == tid) || tid <= 0)
        return;
    sightings->threads[sightings->thread_count++] = *recent = tid;
    if (sightings->thread_count == SIGHTINGS_BATCH)
        sightings_publish(sightings);
}

static inline void note_changed_thread(struct sightings *sightings, int32_t tid)
{
    sightings->changed_threads[sightings->changed_count++] = tid;
    if (sightings->changed_count == SIGHTINGS_BATCH)
        sightings_publish(sightings);
}

static inline void note_inode(struct sightings *sightings, struct probesd_inode file)
{
    struct probesd_inode *recent = &sightings->recent_inodes[file.inode % RECENT_INODES];

    if (LIKELY(recent->inode == file.inode && recent->device == file.device))
        return;
    sightings->inodes[sightings->inode_count++] = *recent = file;
    if (sightings->inode_count == SIGHTINGS_BATCH)
        sightings_publish(sightings);
}

#endif
