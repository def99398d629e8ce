/* Which file each descriptor of each process stands for, as far as a trace tells. What it does not
 * see opened it learns of when it is first used. */
#ifndef PROBESD_MODEL_DESCRIPTORS_H
#define PROBESD_MODEL_DESCRIPTORS_H

#include "model/threads.h"

/* What dup and fork share. */
struct open_file {
    uint32_t references;
    int32_t fd;       /* the first that it had */
    const char *path; /* NULL until a poll has seen it */
    /* For the user. */
    const char *opened_as; /* the argument of open, which may be relative */
    struct inode *inode;
    const struct file_name *name; /* once it is settled */
    GArray *waiting;
};

typedef void open_file_fn(void *data, struct open_file *file);

struct descriptors;

/* `on_close` is called when nothing more can be learnt of a file, just before it is freed. */
struct descriptors *descriptors_new(struct threads *threads, open_file_fn *on_close, void *data);
void descriptors_free(struct descriptors *descriptors);

struct open_file *descriptors_find(struct descriptors *descriptors, struct thread *thread,
                                   int32_t fd);
/* What a poll saw after `since`. Returns NULL if the descriptor may have changed from then on. */
struct open_file *descriptors_find_unchanged(struct descriptors *descriptors, struct thread *thread,
                                             int32_t fd, uint64_t since);

void descriptors_forget(struct descriptors *descriptors, struct thread *thread, uint32_t first,
                        uint32_t last, uint64_t time);
void descriptors_duplicate(struct descriptors *descriptors, struct thread *thread, int32_t fd,
                           int32_t new_fd, uint64_t time);
/* Gives a new process those of its creator. */
void descriptors_inherit(struct descriptors *descriptors, struct thread *child);
void descriptors_end_process(struct descriptors *descriptors, struct thread *thread);
/* After a gap, any may have changed. */
void descriptors_close_all(struct descriptors *descriptors, uint64_t time);

#endif
