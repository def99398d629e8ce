/* A file, a stream or a trace in memory, as runs of whole frames. */
#ifndef PROBESD_READER_INPUT_H
#define PROBESD_READER_INPUT_H

#include "reader/reading.h"

struct trace_input {
    char *name;
    int fd;
    struct wire memory;
    bool is_stream; /* it cannot be read twice */
    bool has_ended;
    struct reading_status *status;
    size_t loaded_size; /* of its blocks */

    GByteArray *buffer;
    size_t taken;    /* from the buffer */
    struct wire run; /* the latest */
    uint64_t run_offset;
};

/* It must be cleared even if this fails. */
bool trace_input_init(struct trace_input *input, const struct reader_input *source,
                      struct reading_status *status, GError **error);
void trace_input_clear(struct trace_input *input);

/* Sets `run`, which lasts until the next call. It is empty at the end, and if a stream has no whole
 * frame ready and `waits` is false. Fails if the input cannot be read or is no trace. */
bool trace_input_read(struct trace_input *input, bool waits, GError **error);
/* Reads a part of a file again. */
GBytes *trace_input_reread(const struct trace_input *input, uint64_t offset, size_t size,
                           GError **error);

#endif
