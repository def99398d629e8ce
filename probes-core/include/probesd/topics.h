/* The topics that the bundled plugins publish. A message is an array, and may repeat earlier ones.
 */
#ifndef PROBESD_TOPICS_H
#define PROBESD_TOPICS_H

#include <stdint.h>

/* int32_t: ids of threads that appear in the trace, as the first pid namespace knows them. A source
 * that will publish them begins with an empty message when it starts. */
#define PROBESD_TOPIC_THREADS "threads.1"

/* int32_t: ids of threads that are new or have a new name, so that what was known of them is stale.
 */
#define PROBESD_TOPIC_CHANGED_THREADS "changed-threads.1"

/* char: "ID GROUP/NAME FILTER" and a NUL, for one tracepoint whose events want user stacks. The
 * filter may be empty. It is published during start. */
#define PROBESD_TOPIC_STACK_EVENTS "stack-events.1"

/* struct probesd_inode: files that appear in the trace. */
#define PROBESD_TOPIC_INODES "inodes.1"

struct probesd_inode {
    uint64_t device; /* as in st_dev */
    uint64_t inode;
};

#endif
