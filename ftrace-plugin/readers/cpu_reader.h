/* A thread that empties one CPU's buffer into the encoders of the sessions that share it. */
#ifndef PROBESD_FTRACE_READERS_CPU_READER_H
#define PROBESD_FTRACE_READERS_CPU_READER_H

#include "readers/pending_flush.h"
#include "readers/trace_clock.h"

#include <semaphore.h>

struct reader_settings {
    const struct probesd_host *host;
    int instance; /* its directory */
    struct page_layout layout;
    const struct trace_clock *clock;
    uint32_t drain_period_ms;
    bool has_history; /* it is borrowed, and its statistics count losses that are not ours */
};

enum order_kind {
    ORDER_ATTACH, /* the encoder gets every event that is recorded after this is posted */
    ORDER_FLUSH,  /* the encoder commits every event that was recorded before */
    ORDER_DETACH, /* flushes, and then forgets the encoder */
    ORDER_EXIT,
};

struct order {
    enum order_kind kind;
    struct encoder *encoder;
    struct receipt *receipt; /* signed when the order is done; may be NULL */
    sem_t *done;             /* posted after that; may be NULL */
};

struct cpu_reader;

/* `settings` must outlive the reader. It runs on its CPU unless that is isolated or forbidden. */
struct cpu_reader *cpu_reader_start(const struct reader_settings *settings, int cpu,
                                    GError **error);
/* Never waits for the reader. */
void cpu_reader_post(struct cpu_reader *reader, struct order order);
/* After ORDER_EXIT. */
void cpu_reader_join(struct cpu_reader *reader);
int cpu_reader_cpu(const struct cpu_reader *reader);

#endif
