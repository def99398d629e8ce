/* A trace's samples of one kind, added up by thread name and stack. */
#ifndef PROBESD_REPORTS_FLAME_PROFILE_H
#define PROBESD_REPORTS_FLAME_PROFILE_H

#include "reports/analysis.h"

enum profile_kind {
    PROFILE_CPU,
    PROFILE_OFF_CPU,
    PROFILE_WAKERS, /* off the CPU, with the waker's stack on top of each */
    PROFILE_EVENTS, /* the user stacks of -T */
};

/* One step of a path. */
struct profile_frame {
    const char *name;
    const struct trace_frame *frame; /* NULL for a thread's name or a remark */
};

struct profile_entry {
    const char *thread;
    const struct trace_stack *stack; /* may be NULL */
    const char *remark;              /* in place of a stack, or an event's name; may be NULL */
    const char *waker;               /* its name, or NULL */
    const struct trace_stack *waker_stack;
    uint64_t count;
    uint64_t value;
};

typedef struct profile {
    Analysis *analysis;
    enum profile_kind kind;
    GPtrArray *entries;
    GHashTable *index;
    GPtrArray *names;
    bool has_samples; /* before the filter */
    bool is_time;     /* values are nanoseconds, and not counts */
    const char *source;
    uint64_t sample_time; /* what a whole CPU sample stands for */
    uint64_t left_out_blocks;
} Profile;

/* Runs the analysis, which must outlive it. Fails if it finds nothing. */
Profile *profile_new(Analysis *analysis, enum profile_kind kind, GError **error);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Replaces `path` with the entry's struct profile_frame, from the thread's name to the leaf. */
void profile_path(const Profile *profile, const struct profile_entry *entry, GArray *path);
/* What the values of `before` are multiplied by, as if its trace were as long as this one. */
double profile_scale(const Profile *profile, const Profile *before);

#endif
