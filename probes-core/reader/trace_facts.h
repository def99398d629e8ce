/* What a trace says apart from its records. A file's facts are whole from the start. A stream's
 * grow, and hold at least what was written before the latest record. */
#ifndef PROBESD_READER_TRACE_FACTS_H
#define PROBESD_READER_TRACE_FACTS_H

#include "reader/record.h"

/* The first description of a thread holds, since the events tell of later changes. */
struct described_thread {
    int32_t process;      /* 0 if it is not known */
    const char *name;     /* may be NULL */
    bool is_program_name; /* which stands in until the thread's own turns up */
    GArray *renames;      /* for facts_thread_name */
};

struct described_process {
    uint64_t time; /* of the description, or 0 */
    int32_t parent;
    int32_t uid; /* negative if it is not known */
    bool is_kernel_thread;
    const char *program;      /* the first word of its command line, or NULL */
    const char *cmdline;      /* all the words, with spaces between, or NULL */
    const char *cgroup;       /* may be NULL */
    const char *quota_cgroup; /* that which sets the tightest limit on its CPU time, or NULL */
    uint64_t cpu_quota_us;
    uint64_t cpu_period_us;
    struct described_process *later; /* the next that differs, after an exec or a reuse of the id */
};

/* Bits of a switch's prev_state in this recording. A state with no bit but `preempted` is runnable.
 */
struct thread_states {
    uint64_t preempted;
    uint64_t interruptible;
    uint64_t uninterruptible;
    uint64_t idle; /* a kernel thread with nothing to do */
    uint64_t dead; /* any of these */
};

struct trace_trigger {
    uint64_t time;
    const char *name;
};

/* The first two are for tracks that no trace describes. */
enum {
    TRIGGER_TRACK_INDEX,
    UNKNOWN_TRACK_INDEX,
    FIRST_TRACK_INDEX,
};

struct trace_facts {
    const char *kernel_release; /* these two may be NULL */
    const char *machine;
    const Pftrace__FtraceScope *scope; /* the first, with the threads of all; may be NULL */
    struct thread_states states;
    GHashTable *threads;   /* struct described_thread, by id */
    GHashTable *processes; /* struct described_process, by id */
    GHashTable *tracks;    /* struct track, by uuid */
    GArray *triggers;      /* struct trace_trigger, as they were written */
    /* Counts without a time, for a trace that has no marks of its losses: struct trace_loss. On a
     * stream they are there after the last record. */
    GArray *untimed_losses;
    uint64_t started_at;    /* 0 if it is not known, or if the kernel's history was kept */
    uint64_t first_time;    /* of the first record, wanted or not; NO_TIME while there is none */
    uint64_t all_cpus_from; /* before this, a ring has overwritten some CPU's events */

    struct facts_state *state; /* for the reader alone */
};

/* Each of these returns NULL if the trace does not tell. */
const char *facts_syscall_name(const struct trace_facts *facts, uint64_t number);
/* By the name that the call's events have. */
const Pftrace__SyscallSignature *facts_syscall_signature(const struct trace_facts *facts,
                                                         const char *name);
/* "ENOENT" for 2. */
const char *facts_error_name(const struct trace_facts *facts, uint64_t number);
/* `device` is as st_dev has it. */
const char *facts_file_path(const struct trace_facts *facts, uint64_t device, uint64_t inode);
/* As the renames of samples say, or else as it is described. */
const char *facts_thread_name(const struct trace_facts *facts, int32_t id, uint64_t time);
/* The last description by `time`, or else the first. */
const struct described_process *facts_process(const struct trace_facts *facts, int32_t id,
                                              uint64_t time);

#endif
