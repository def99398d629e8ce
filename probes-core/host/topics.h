/* Messages between a session's sources. See probesd/host.h. */
#ifndef PROBESD_HOST_TOPICS_H
#define PROBESD_HOST_TOPICS_H

#include <probesd/host.h>

void topic_subscribe(struct probesd_source *public, const char *topic, probesd_topic_fn *callback);
bool topic_has_subscribers(struct probesd_source *source, const char *topic);
void topic_publish(struct probesd_source *source, const char *topic, const void *message,
                   size_t size);

#endif
