/* The threads of a trace, as they are at the moment that a reader has reached. */
#ifndef PROBESD_MODEL_THREADS_H
#define PROBESD_MODEL_THREADS_H

#include "reader/trace_facts.h"

enum {
    THREAD_NAME_ROOM = 32,
    RECENT_THREADS = 4096,
};

struct thread_identity {
    int32_t id;
    int32_t process;             /* 0 if it is not known */
    char name[THREAD_NAME_ROOM]; /* empty if it is not known */
};

/* It lasts as long as its `struct threads`. An id that is used again is another thread. */
struct thread {
    struct thread_identity identity;
    uint32_t index; /* in threads.all */
    uint32_t name_size;
    uint64_t born_at;            /* 0 if the trace does not show it */
    struct thread *creator;      /* or NULL */
    struct thread *origin;       /* the first of its creators, or itself */
    struct thread *last_sibling; /* the latest thread that it made in its own process, or NULL */
    uint64_t is_64_bit_until;    /* for syscalls.c; 0 while nothing shows that its program is */
    struct life *life;           /* for scheduling.c; freed with g_free */
    /* The latest search among its creators, which may be a long chain. */
    int32_t sought_id;
    struct thread *found;
};

struct threads {
    const struct trace_facts *facts;
    GPtrArray *all;
    GHashTable *by_id;
    struct thread *recent[RECENT_THREADS];
};

struct threads *threads_new(const struct trace_facts *facts);
void threads_free(struct threads *threads);
struct thread *threads_find_slowly(struct threads *threads, int32_t id);

/* Adds the thread if it is new. */
static inline struct thread *threads_find(struct threads *threads, int32_t id)
{
    struct thread *thread = threads->recent[(uint32_t)id % RECENT_THREADS];

    return G_LIKELY(thread && thread->identity.id == id) ? thread
                                                         : threads_find_slowly(threads, id);
}

/* Learns names and processes from an event that has a role. Returns the thread that it is about. */
struct thread *threads_note(struct threads *threads, const struct kernel_event *event);

/* Likewise from a sample, for traces without events. */
void threads_note_sample(struct threads *threads, const struct stack_sample *sample);

/* The first thread of its process, or itself if that is not known. */
struct thread *threads_leader(struct threads *threads, struct thread *thread);

/* The description that has its process's cgroup at `time`, or NULL. */
const struct described_process *threads_own_cgroup(const struct threads *threads,
                                                   const struct thread *thread, uint64_t time);
/* The same, but a process that was too brief to be looked at is in its creator's. */
const struct described_process *threads_cgroup(const struct threads *threads,
                                               const struct thread *thread, uint64_t time);

bool thread_is_kernels(const struct threads *threads, const struct thread *thread);

/* The element for a thread in an array that clears new elements. It moves when the array grows. */
static inline void *thread_entry(GArray *by_index, const struct thread *thread, size_t size)
{
    if (G_UNLIKELY(thread->index >= by_index->len))
        g_array_set_size(by_index, thread->index + 1);
    return by_index->data + thread->index * size;
}

#endif
