/* Locks are pthread's, since ThreadSanitizer does not see GLib's. */
#ifndef PROBESD_LIB_LOCK_H
#define PROBESD_LIB_LOCK_H

#include <pthread.h>

static inline void unlock_at_end(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the enclosing block. */
#define LOCK_IN_BLOCK(mutex)                                                       \
    pthread_mutex_t *const held __attribute__((cleanup(unlock_at_end))) = (mutex); \
    pthread_mutex_lock(held)

#endif
