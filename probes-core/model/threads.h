/* The threads of a trace, as they are at the moment that a reader has reached. */
#ifndef PROBESD_MODEL_THREADS_H
#define PROBESD_MODEL_THREADS_H

#include "reader/facts.h"
#include "reader/raw_event.h"
#include "reports/printer.h"

enum {
    THREAD_NAME_ROOM = 32,
    RECENT_THREADS = 4096,
};

struct thread_identity {
    int32_t id;
    int32_t process;             /* 0 if it is not known */
    char name[THREAD_NAME_ROOM]; /* empty if it is not known */
};

struct thread {
    struct thread_identity identity;
    size_t name_size;
    struct label label; /* for a dump to fill; its size goes back to 0 when the name changes */
    void *data;         /* for a summary; freed with g_free */
};

struct threads {
    const struct trace_facts *facts;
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
struct thread *threads_note(struct threads *threads, const struct raw_event *event);

#endif
