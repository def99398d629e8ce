/* The kernel's events name threads by their ids in its first pid namespace. */
#ifndef PROBESD_LIB_PID_NAMESPACE_H
#define PROBESD_LIB_PID_NAMESPACE_H

#include <stdbool.h>
#include <sys/stat.h>

/* The kernel gives that namespace this number. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static inline bool is_in_inner_pid_namespace(void)
{
    struct stat space;

    return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != FIRST_PID_NAMESPACE;
}

#endif
