/* What the encoder knows of threads and processes. It keeps the unwinder informed. */
#ifndef PROBESD_PERF_TASKS_H
#define PROBESD_PERF_TASKS_H

#include "perf/record.h"

/* Perfetto wants a sequence for each. */
enum stream {
    STREAM_CPU,
    STREAM_BLOCKS,
    STREAM_WAKINGS,
    STREAM_EVENTS,
    STREAM_COUNT,
};

struct task {
    int32_t pid;
    int32_t tid;
    /* As the trace has them, which differs in a pid namespace. */
    int32_t kernel_pid;
    int32_t kernel_tid;
    char name[COMM_SIZE];
    uint32_t named_in[STREAM_COUNT]; /* the writer's epoch in which the name was last written */
    int32_t origins[STREAM_COUNT];
    bool is_published;
    uint64_t exit_time;
    const struct probesd_stack *block_stack; /* kept by the unwinder */
    uint64_t frame_distance; /* from the stack pointer to the frame pointer, in that block; or 0 */
};

struct settings;
struct tasks;

struct tasks *tasks_new(const struct settings *settings, struct probesd_unwinder *unwinder);
void tasks_free(struct tasks *tasks);

/* Takes a fork, an exit or a new name. */
void tasks_note(struct tasks *tasks, const struct record *record);
/* Lives until the next tasks_note. */
struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid);
/* `stack` may be NULL. */
void tasks_set_block_stack(struct tasks *tasks, struct task *task,
                           const struct probesd_stack *stack);

/* A thread that was made while its process's events were being opened can have two sets of them.
 * Returns whether a sample is from the second. */
bool tasks_is_twin(struct task *task, enum stream stream, const struct sample *sample);
/* By callstack_sampling.scope. */
bool tasks_is_in_scope(struct tasks *tasks, const struct task *task);
/* A member of the daemon's group gets the user frames of their own processes only. */
bool tasks_may_unwind(struct tasks *tasks, const struct task *task, const struct sample *sample);

#endif
