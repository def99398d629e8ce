/* A thread that empties one CPU's buffer into the encoders of the sessions that share it. */
#ifndef PROBESD_FTRACE_READERS_CPU_READER_H
#define PROBESD_FTRACE_READERS_CPU_READER_H

#include "readers/page_source.h"
#include "readers/pending_flush.h"
#include "readers/trace_clock.h"

#include <semaphore.h>

struct reader_settings {
    const struct probesd_host *host;
    int instance; /* its directory */
    const struct trace_clock *clock;
    uint32_t drain_period_ms;
    bool has_history; /* it is borrowed, and its statistics count losses that are not ours */
};

enum command_kind {
    COMMAND_ATTACH, /* the encoder gets every event that is recorded after this is posted */
    COMMAND_FLUSH,  /* the encoder commits every event that was recorded before */
    COMMAND_DETACH, /* flushes, and then forgets the encoder */
    COMMAND_EXIT,
};

struct reader_command {
    enum command_kind kind;
    struct encoder *encoder;
    struct pending_flush *flush; /* released when the command is done; may be NULL */
    sem_t *done;                 /* posted after that; may be NULL */
};

struct cpu_reader;

/* Takes `source`. `settings` must outlive the reader. It runs on its CPU unless that is isolated or
 * forbidden. */
struct cpu_reader *cpu_reader_start(const struct reader_settings *settings,
                                    struct page_source *source, GError **error);
/* Never waits for the reader. */
void cpu_reader_post(struct cpu_reader *reader, struct reader_command command);
/* After COMMAND_EXIT. */
void cpu_reader_join(struct cpu_reader *reader);
int cpu_reader_cpu(const struct cpu_reader *reader);

#endif
