#include "readers/placement.h"

#include "lib/cpus.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* Not real-time: a reader whose own work is being traced could then shut everything else out. */
#define HIGHEST_PRIORITY (-20)

void place_reader(int cpu)
{
    g_autoptr(GArray) isolated = cpus_isolated();
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
    char name[16];

    g_snprintf(name, sizeof name, "probesd-cpu%d", cpu);
    pthread_setname_np(pthread_self(), name);
    setpriority(PRIO_PROCESS, (id_t)gettid(), HIGHEST_PRIORITY);
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;
    for (guint i = 0; i < isolated->len; i++)
        CPU_CLR_S((size_t)g_array_index(isolated, int, i), sizeof allowed, allowed);
    /* On its own CPU, the pages that it reads are still in the cache. */
    if (CPU_ISSET_S((size_t)cpu, sizeof allowed, allowed)) {
        CPU_ZERO_S(sizeof allowed, allowed);
        CPU_SET_S((size_t)cpu, sizeof allowed, allowed);
    }
    sched_setaffinity(0, sizeof allowed, allowed);
}
