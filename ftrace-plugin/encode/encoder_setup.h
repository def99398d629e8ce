/* What an encoder is told of its session and its CPU. */
#ifndef PROBESD_FTRACE_ENCODE_ENCODER_SETUP_H
#define PROBESD_FTRACE_ENCODE_ENCODER_SETUP_H

#include "encode/page.h"
#include "encode/watcher.h"
#include "formats/table.h"
#include "lib/varint.h"

#include <probesd/plugin.h>
#include <stdatomic.h>

/* The times between which a session wants events. An instance may be recording for others too. */
struct window {
    atomic_uint_least64_t begin;
    atomic_uint_least64_t end;
};

/* Simultaneous readings, which Perfetto needs for any clock but boot. */
struct clock_link {
    uint32_t perfetto_id; /* 0 for boot */
    uint64_t trace_time;
    uint64_t boot_time;
    bool needs_pair; /* the host's clock snapshots lack it */
};

/* All that it points to must outlive the encoder. */
struct encoder_setup {
    struct probesd_source *source;
    const struct table *table;
    struct watcher *watcher; /* or NULL */
    bool only_watches;
    /* NULL unless a filter follows only some threads. Says whether a thread is certainly not among
     * them. Any reader thread calls it. */
    bool (*is_stranger)(void *filter_data, int32_t tid);
    void *filter_data;
    const struct window *window;
    struct clock_link clock;
    enum instructions instructions;
    int cpu;
};

#endif
