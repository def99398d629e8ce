/* One CPU's trace_pipe_raw. Nothing here blocks. */
#ifndef PROBESD_FTRACE_RAW_PIPE_H
#define PROBESD_FTRACE_RAW_PIPE_H

#include "failure.h"

#include <stdint.h>
#include <sys/types.h>

struct raw_pipe {
    int fd;
    int relay[2]; /* the pipe that splice needs */
    size_t page_size;
    size_t batch_size;
    uint8_t *pages; /* what was last taken */
};

/* Call raw_pipe_close whatever this returns. */
bool raw_pipe_open(struct raw_pipe *pipe, int instance, int cpu, size_t page_size, GError **error);
void raw_pipe_close(struct raw_pipe *pipe);

/* These return the size of what they took, which may be 0, or -1 with errno set. */
ssize_t raw_pipe_splice(struct raw_pipe *pipe);
ssize_t raw_pipe_read(struct raw_pipe *pipe);

#endif
