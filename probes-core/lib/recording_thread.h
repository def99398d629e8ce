#ifndef PROBESD_LIB_RECORDING_THREAD_H
#define PROBESD_LIB_RECORDING_THREAD_H

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* Not real-time: a thread whose own work is being traced could then shut everything else out. */
#define RECORDING_PRIORITY (-20)

/* Names the calling thread, and puts it ahead of the workload if the user may. */
static inline void become_recording_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    setpriority(PRIO_PROCESS, (id_t)gettid(), RECORDING_PRIORITY);
}

#endif
