/* Tracing the tracer. These calls are for any thread, and cost one load while no session has the
 * perfetto.metatrace source. Names must live as long as the process, as string literals do. */
#ifndef PROBESD_METATRACE_H
#define PROBESD_METATRACE_H

#include <probesd/host.h>

enum probesd_metatrace_tag {
    PROBESD_META_HOST = 1 << 0,
    PROBESD_META_FTRACE = 1 << 1,
    PROBESD_META_PLUGINS = 1 << 2 /* all the others */
};

static inline bool probesd_meta_is_on(const struct probesd_host *host,
                                      enum probesd_metatrace_tag tag)
{
    return (__atomic_load_n(&host->metatrace_tags, __ATOMIC_RELAXED) & (uint32_t)tag) != 0;
}

/* Pass the result to probesd_meta_end, on the same thread. */
static inline uint64_t probesd_meta_begin(const struct probesd_host *host,
                                          enum probesd_metatrace_tag tag)
{
    return probesd_meta_is_on(host, tag) ? host->now() : 0;
}

static inline void probesd_meta_end(const struct probesd_host *host, uint64_t begin,
                                    const char *name)
{
    if (begin)
        host->metatrace(name, begin, (int64_t)(host->now() - begin), false);
}

static inline void probesd_meta_counter(const struct probesd_host *host,
                                        enum probesd_metatrace_tag tag, const char *name,
                                        int64_t value)
{
    if (probesd_meta_is_on(host, tag))
        host->metatrace(name, host->now(), value, true);
}

#endif
