#ifndef PROBESD_LIB_DESCRIPTOR_LIMIT_H
#define PROBESD_LIB_DESCRIPTOR_LIMIT_H

#include <sys/resource.h>

/* Sources may need a few descriptors for each of hundreds of CPUs. */
static inline void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

#endif
