/* What the collector takes from the kernel's buffers and hands to the encoder. */
#ifndef PROBESD_PERF_RECORD_H
#define PROBESD_PERF_RECORD_H

#include <glib.h>
#include <probesd/unwinder.h>

enum {
    COMM_SIZE = 16
};

/* Indexes among PROBESD_UNWIND_REGISTERS. */
enum {
#if defined(__aarch64__)
    FRAME_POINTER = 29,
    STACK_POINTER = 31,
    PROGRAM_COUNTER = 32,
#else
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    PROGRAM_COUNTER = 8,
#endif
    REGISTER_COUNT = __builtin_popcountll(PROBESD_UNWIND_REGISTERS),
    MAX_REGISTERS = 64,
};

enum record_type {
    /* These have a sample. */
    RECORD_CPU_SAMPLE,
    RECORD_EVENT_SAMPLE,
    RECORD_BLOCK_STACK,
    RECORD_SPARSE_BLOCK_STACK, /* taken at one of so many switches, whatever the thread */
    RECORD_SLEEPER_STACK,      /* read from /proc, while the thread is blocked */
    RECORD_WAKING,

    RECORD_MAPPING,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_COMM,
    RECORD_LOST,
    RECORD_THROTTLE,
    RECORD_UNTHROTTLE,
    RECORD_SLEEP, /* a thread leaves the CPU, and is not runnable */
    RECORD_RESUME,
    RECORD_BLOCK, /* made of the two above */
};

/* One allocation, with all that it points to. */
struct sample {
    size_t size;
    struct probesd_sample captured;
    const char *event; /* its name */
    uint64_t event_id;
    int32_t origin;  /* see struct event */
    uint32_t field;  /* of a tracepoint: the state of a thread that blocks, or the wakee */
    uint64_t weight; /* of a waking */
    bool is_in_kernel;
    const uint64_t *counts;
    uint64_t data[];
};

/* See StackSample.Block in samples.proto. */
struct block {
    uint64_t age;
    uint64_t duration;
    uint64_t weight;
    uint32_t left_out;
    char state;
    bool has_stack; /* the thread's latest RECORD_BLOCK_STACK */
    bool has_waking;
    bool began_earlier;
    bool is_unfinished;
};

struct record {
    uint64_t time; /* boot time */
    enum record_type type;
    int32_t cpu;
    int32_t pid;
    int32_t tid;
    union {
        struct sample *sample;
        struct probesd_mapping *mapping; /* one allocation with its path */
        struct {
            int32_t pid;
            int32_t tid;
        } parent;
        struct {
            char name[COMM_SIZE];
            bool is_exec;
        } comm;
        struct {
            uint64_t count; /* 0 if it is not known */
            bool is_by_hotplug;
        } lost;
        struct block block;
    };
};

static inline bool record_has_sample(const struct record *record)
{
    return record->type <= RECORD_WAKING;
}

static inline void record_clear(const struct record *record)
{
    if (record_has_sample(record))
        g_free(record->sample);
    else if (record->type == RECORD_MAPPING)
        g_free(record->mapping);
}

static inline GArray *records_new(void)
{
    return g_array_new(false, false, sizeof(struct record));
}

#endif
