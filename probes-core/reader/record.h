/* What a reader yields. */
#ifndef PROBESD_READER_RECORD_H
#define PROBESD_READER_RECORD_H

#include "reader/event_type.h"
#include "reader/wire.h"
#include "trace.pb-c.h"

#define NO_TIME UINT64_MAX

enum {
    TRACE_UNKNOWN_PID = -1
};

/* A value. A list is a run of these with one name. */
struct trace_field {
    const char *name;
    const struct trace_field_type *type; /* NULL in a track's values */
    enum trace_value_kind kind;
    bool is_inferred; /* taken from the CPU's previous switch */
    uint64_t number;
    const char *text; /* not terminated; NULL in a number */
    size_t size;
};

/* What an event with a role says. */
struct task_change {
    int32_t pid; /* of the thread that is switched to, woken, made, renamed or freed */
    int32_t priority;
    struct wire name;
    uint64_t detail; /* prev_state, clone_flags, or a waking's target_cpu */
    int32_t previous_pid;
    int32_t previous_priority;
    struct wire previous_name;
};

enum record_kind {
    RECORD_EVENT,
    RECORD_GAP_START, /* of a stretch in which a CPU's events are missing */
    RECORD_GAP,       /* its end */
    RECORD_LOSS,      /* the host's count of what was lost in one or more gaps, or elsewhere */
    RECORD_POINT,
    RECORD_SAMPLE,
    RECORD_STATS, /* one poll of linux.sys_stats or linux.process_stats */
};

/* Of the kernel's common_flags. */
enum {
    EVENT_IN_HARDIRQ = 0x08,
    EVENT_IN_SOFTIRQ = 0x10,
    EVENT_IN_NMI = 0x40,
};

/* Its fields are not decoded, since most consumers need few of them: see fields.h. */
struct kernel_event {
    uint64_t time;
    uint64_t ftrace_time; /* by the clock that ftrace used */
    uint32_t cpu;
    int32_t pid;                         /* unknown in a compact event that no switch precedes */
    const struct trace_event_type *type; /* NULL in a gap */
    uint64_t gap_start;                  /* 0 if no event came before the gap */
    bool is_row;         /* of compact_sched, perhaps with an exact copy as its payload */
    bool has_flags;      /* as compact wakings do, and all events on request */
    uint32_t flags;      /* the kernel's common_flags */
    struct wire payload; /* absent in a row whose thread is inferred from the switch before */

    /* For the reader alone. */
    enum record_kind kind;
    struct wire supplement;
    const struct interned *interned;

    struct task_change task; /* if the type has a role; last, so that a copy can leave it out */
};

/* Frames, stacks and their strings last as long as the reader, and equal ones have one address,
 * whichever sequences wrote them. Indexes count from 0. A string that is not known is empty. */
struct trace_frame {
    uint32_t index;
    const char *function;
    const char *file;     /* the path of the mapping, or "kernel" */
    const char *build_id; /* in hexadecimal */
    const char *source;
    uint32_t line;
    uint64_t address; /* within the file; frames of one function differ in it */
    bool is_kernel;
    bool is_jit; /* or interpreted */
};

struct trace_stack {
    uint32_t index;
    uint32_t depth;
    const struct trace_frame *frames[]; /* the root comes first */
};

enum sample_kind {
    SAMPLE_CPU, /* where a thread was running */
    SAMPLE_BLOCK,
    SAMPLE_WAKING,
    SAMPLE_EVENT, /* the user frames of an ftrace event */
    SAMPLE_OTHER,
};

/* samples.proto explains these two. */
struct sample_block {
    uint64_t start;
    uint64_t duration;
    uint64_t left_out;
    char state;
    bool began_earlier;
    bool is_unfinished;
    bool has_waking;
};

struct sample_waking {
    uint64_t time;
    int32_t process; /* these three are the waker's */
    int32_t thread;
    const char *name;
    int32_t wakee;
    bool in_interrupt;
    const struct trace_stack *stack;
};

struct stack_sample {
    enum sample_kind kind;
    const char *source; /* the name of its timebase or its source, or "" */
    int32_t cpu;        /* negative if it is not known */
    int32_t process;    /* 0 if it is not known */
    int32_t thread;
    const char *name;                /* of the thread at that time, or NULL */
    uint64_t weight;                 /* the time that it stands for, or 0; 1 for an event */
    const struct trace_stack *stack; /* NULL if it has none */
    struct sample_block block;
    struct sample_waking waking; /* a waking's own, or that which ended a block with has_waking */
    struct wire event;           /* as group/name */
};

struct track {
    uint64_t uuid;
    uint32_t index; /* counts the tracks of a trace from 0 */
    const char *name;
    int32_t process; /* that it belongs to, itself or through its parents; 0 if there is none */
    int32_t thread;  /* likewise */
    bool has_losses;
};

enum point_type {
    POINT_BEGIN = TRACK_EVENT_TYPE_SLICE_BEGIN,
    POINT_END = TRACK_EVENT_TYPE_SLICE_END,
    POINT_INSTANT = TRACK_EVENT_TYPE_INSTANT,
    POINT_COUNTER = TRACK_EVENT_TYPE_COUNTER,
};

/* An end of a slice, an instant or a counter's value. A trigger is an instant on its own track. */
struct track_point {
    const struct track *track;
    enum point_type type;
    struct wire name;
    struct trace_field value;        /* of a counter */
    struct wire arguments;           /* for track_point_next_argument */
    const struct trace_stack *stack; /* may be NULL */
};

struct trace_loss {
    uint64_t time;
    const char *source; /* the strings last as long as the reader */
    const char *stage;
    int32_t cpu;    /* negative if it concerns none */
    uint64_t count; /* 0 if it is not known */
};

struct trace_record {
    enum record_kind kind;
    uint64_t time; /* by the boot clock, where the trace relates its own clock to that */
    const struct kernel_event *event; /* also for both ends of a gap */
    struct trace_loss loss;
    struct track_point point;
    struct stack_sample sample;
    const Pftrace__Packet *stats; /* with sys_stats or process_stats */
};

/* Takes the next from a copy of a point's `arguments`. */
bool track_point_next_argument(struct wire *arguments, struct wire *name,
                               struct trace_field *value);

#endif
