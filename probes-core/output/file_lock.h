/* A session locks the file that it is writing, so that no other takes its name or writes to it. The
 * lock goes with the descriptor, to the daemon too. */
#ifndef PROBESD_OUTPUT_FILE_LOCK_H
#define PROBESD_OUTPUT_FILE_LOCK_H

#include <errno.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>

#define FILE_IS_LOCKED "a running session is writing to it"

/* Fails only if it is a regular file and somebody else has the lock. */
static inline bool file_lock(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    /* NFS gives a descriptor that only reads no more than a shared lock. */
    return flock(fd, LOCK_EX | LOCK_NB) == 0 ||
           (errno != EWOULDBLOCK && (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK));
}

/* For a descriptor of which others may keep a copy. */
static inline void file_unlock(int fd)
{
    flock(fd, LOCK_UN);
}

#endif
