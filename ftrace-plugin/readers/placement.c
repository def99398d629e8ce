#include "readers/placement.h"

#include "lib/cpus.h"
#include "lib/recording_thread.h"

#include <sched.h>

void place_reader(int cpu)
{
    g_autoptr(GArray) isolated = cpus_isolated();
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];
    char name[16];

    g_snprintf(name, sizeof name, "probesd-cpu%d", cpu);
    become_recording_thread(name);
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
