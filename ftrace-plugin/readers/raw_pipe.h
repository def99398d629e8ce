/* One CPU's trace_pipe_raw. Nothing here waits for events. */
#ifndef PROBESD_FTRACE_READERS_RAW_PIPE_H
#define PROBESD_FTRACE_READERS_RAW_PIPE_H

#include "lib/error.h"

#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

struct raw_pipe {
    int fd;
    int page_count;
    size_t batch_size;
    struct iovec *slots; /* one for each page of a batch */
    uint8_t *pages;      /* what was last taken */
};

/* Call raw_pipe_close whatever this returns. */
bool raw_pipe_open(struct raw_pipe *pipe, int instance, int cpu, size_t page_size, GError **error);
void raw_pipe_close(struct raw_pipe *pipe);

/* Takes a batch of pages, up to and with the one that is being written. Returns their size, which
 * may be 0, or -1 with errno set. */
ssize_t raw_pipe_take(struct raw_pipe *pipe);

#endif
