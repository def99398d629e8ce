#include "encode/seen_ids.h"

void sightings_publish(struct sightings *sightings)
{
    struct probesd_source *source = sightings->source;

    if (sightings->changed_count)
        source->host->publish(source, PROBESD_TOPIC_CHANGED_THREADS, sightings->changed_threads,
                              sightings->changed_count * sizeof *sightings->changed_threads);
    if (sightings->thread_count)
        source->host->publish(source, PROBESD_TOPIC_THREADS, sightings->threads,
                              sightings->thread_count * sizeof *sightings->threads);
    if (sightings->inode_count)
        source->host->publish(source, PROBESD_TOPIC_INODES, sightings->inodes,
                              sightings->inode_count * sizeof *sightings->inodes);
    sightings->thread_count = 0;
    sightings->changed_count = 0;
    sightings->inode_count = 0;
}

void sightings_forget(struct sightings *sightings)
{
    memset(sightings->recent_threads, 0, sizeof sightings->recent_threads);
    memset(sightings->recent_inodes, 0, sizeof sightings->recent_inodes);
}
